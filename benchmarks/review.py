"""Times `bot runners`, `bot report` and `bot failures` over 180 days of a fleet's history.

Usage: python -m benchmarks.review [--watches 1000] [--jobs 3] [--throwaway] [--keep FOLDER]

Each watch runs every night, on 64 runners. A red night is followed by another two times in three,
and every fifth watch has 50 failing tests. The commands run as processes, so their start counts.
`bot status` reads next to nothing, and shows how long that start takes.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.core.clock import Clock
from bot.core.runs import Job, Run, RunRef, Step
from bot.failures.evidence import Evidence
from bot.failures.records import Failure, Leg, Symptom
from bot.health import job_store as job_rows
from bot.health import store as run_rows
from bot.health.records import Coverage, Result, State
from bot.reconcile.store import Store

NIGHTS = 180
STEPS = tuple(Step(f"Step {number} of the job", "success") for number in range(10))
COMMANDS = (
    "status",
    "runners",
    "runners --since 180d",
    "report",
    "report --since 180d",
    "failures",
)


def nights(watch: int, jobs: int, throwaway: bool, dice: random.Random) -> list[Run]:
    runs, red, today = [], False, datetime.now(UTC)
    for night in range(NIGHTS):
        red = dice.random() < (2 / 3 if red else 0.05)
        at, run_id = today - timedelta(days=NIGHTS - night - 0.5), night * 100_000 + watch
        url, end = (
            f"https://github.com/acme/r{watch}/actions/runs/{run_id}",
            at + timedelta(hours=1),
        )
        ran = tuple(
            Job(
                *(run_id * 100 + n, f"test (leg {n})", "completed"),
                *("failure" if red and n == 0 else "success", f"{url}/job/{run_id * 100 + n}"),
                *(at, at + timedelta(seconds=dice.randrange(600)), end),
                f"pod-{run_id}-{n}" if throwaway else f"node-{dice.randrange(64)}",
                *(("self-hosted", "gpu"), STEPS),
            )
            for n in range(jobs)
        )
        how = ("schedule", "main", f"{run_id:040x}", "completed", "failure" if red else "success")
        runs.append(Run(run_id, watch, night + 1, 1, *how, url, at, at, end, jobs=ran))
    return runs


def failing_tests(runs: list[Run]) -> Evidence:
    good, first, latest = (RunRef.of(runs[n]) for n in (-6, -5, -1))
    one = Leg("test (leg 0)", "", Symptom(), "known", first, latest, good, marks="P" * 25 + "F" * 5)
    tests = (f"tests/test_ops.py::test_op[{n}]" for n in range(50))
    legs = (replace(one, key=test, symptom=Symptom(test, "assert 1 == 2")) for test in tests)
    return Evidence(failures=tuple(Failure(leg.key, leg.key, (leg,), leg.marks) for leg in legs))


def fill(folder: Path, watches: int, jobs: int, throwaway: bool) -> None:
    url, dice = f"sqlite:///{folder}/bot.db", random.Random(0)
    store = database = Store(url, Clock())
    for watch in range(watches):
        name, runs = f"w{watch}", nights(watch, jobs, throwaway, dice)
        store.runs.save_coverage(name, Coverage())
        store.runs.put(name, runs)
        rows = [
            {"run_id": run.id, "attempt": 1, "position": n} | job_rows.job_row(job, run)
            for run in runs
            for n, job in enumerate(run.jobs)
        ]
        database.upsert(job_rows.jobs, rows)
        states = {"success": State.PASSING, "failure": State.FAILING}
        store.runs.put_results(name, {run.id: Result(states[run.conclusion]) for run in runs})
        if watch % 5 == 0:
            store.evidence.put(name, failing_tests(runs), Evidence())
    with store.transaction() as connection:
        connection.execute(run_rows.runs.update().values(opened=True))
    store.close()
    listed = [{"name": f"w{n}", "repo": f"acme/r{n}", "workflow": "n.yml"} for n in range(watches)]
    (folder / "bot.yml").write_text(json.dumps({"watches": listed}, indent=1))


def measure(folder: Path, command: str) -> None:
    env = os.environ | {
        "BOT_CONFIG": f"{folder}/bot.yml",
        "BOT_DATABASE_URL": f"sqlite:///{folder}/bot.db",
    }
    arguments, start = [sys.executable, "-m", "bot", *command.split()], time.perf_counter()
    process = subprocess.Popen(arguments, env=env, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"bot {command} failed")
    figures = f"{used.ru_utime + used.ru_stime:.1f} s | {time.perf_counter() - start:.1f} s"
    print(f"| `bot {command}` | {figures} | {used.ru_maxrss / 1024:.0f} MiB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=3, help="in each run")
    parser.add_argument("--throwaway", action="store_true", help="each runner takes one job")
    parser.add_argument("--keep", type=Path, help="fill this folder once, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        if not (folder / "bot.yml").exists():
            fill(folder, options.watches, options.jobs, options.throwaway)
        print(f"{options.watches * options.jobs * NIGHTS:,} jobs\n")
        print("| Command | CPU | Wall | Memory |\n|---|---|---|---|")
        for command in COMMANDS:
            measure(folder, command)


if __name__ == "__main__":
    main()
