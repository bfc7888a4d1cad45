"""What it costs to take in one run's numbers, beside a history that fills every summary.

    python -m benchmarks.numbers [--values 1000 10000] [--nights 65]

The bot runs in this process against the stand-in, whose CPU time is left out.
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from pydantic import SecretStr

from bot.config import Config, Settings
from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn
from bot.github.budget import Budget
from bot.service.assembly import open_bot

WATCH = {"repo": "acme/gpu", "workflow": "nightly.yml", "metrics": [{"artifact": "perf-*"}]}


def forget_names():
    """Empties the readers' caches, so that each pass costs what it does in a new process."""
    for name, module in list(sys.modules.items()):
        for function in vars(module).values() if name.startswith("bot.numbers") else ():
            if getattr(function, "__module__", "") == name and hasattr(function, "cache_clear"):
                function.cache_clear()


def measure(values, nights):
    clock, random = SimulatedClock(datetime(2026, 1, 1, 3, 30, tzinfo=UTC)), Random(1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        hub = stack.enter_context(StandIn(now=clock.now))
        nightly = hub.repo("acme/gpu").workflow("nightly.yml")
        settings = Settings(
            github_api_url=hub.url,
            github_token=SecretStr(hub.token),
            bot_database_url=SecretStr(f"sqlite:///{folder}/bot.db"),
        )
        bot = stack.enter_context(open_bot(settings, Config(watches=[WATCH]), clock))
        [watch] = bot.config.watches

        def night():
            clock.advance(timedelta(days=1))
            rows = [
                {"name": f"kernel {n} busbw", "value": random.gauss(100 + n, 1), "unit": "GB/s"}
                for n in range(values)
            ]
            run = nightly.run()
            run.upload(f"perf-{run.id}", {"perf.json": json.dumps(rows)})

        def seconds_of_a_pass():
            forget_names()
            began = time.thread_time()
            result = bot.runner.pass_if_due(watch, Budget.unhurried())
            assert result and not result.status.error, result
            return time.thread_time() - began

        for left in reversed(range(nights)):
            night()
            if left % 30 == 0:  # in time, since artifacts expire
                seconds_of_a_pass()
        timed = []
        for _ in range(3):
            night()
            timed.append(seconds_of_a_pass())
        clock.advance(timedelta(hours=1))
        idle = seconds_of_a_pass()
        points = sum(map(len, bot.store.numbers.points(watch.name).values()))
        assert points == values * (nights + 3), points
        downloads = sum(one.path.endswith("/zip") for one in hub.requests) / (nights + 3)
        size = sum(path.stat().st_size for path in folder.glob("bot.db")) / 2**20
    print(
        f"{values} values, {nights} nights: {sorted(timed)[1]:.2f} s for a new run,"
        f" {idle * 1000:.0f} ms for an idle pass, {downloads:g} downloads a run, {size:.0f} MiB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--nights", type=int, default=65)
    options = parser.parse_args()
    for count in options.values:
        measure(count, options.nights)
