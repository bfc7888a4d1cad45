"""Times the dashboard's routes over a large fleet, and its pages in Chromium.

Usage: python -m benchmarks.dashboard [--watches 1000] [--nights 180] [--browser]

The bot follows the browser tests' small fleet through the stand-in, along with one giant watch.
The small watches' rows are then copied under new names.
"""

import argparse
import json
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest

from bot.core.clock import SimulatedClock
from bot.database import tables
from bot.demo.standin import Job, StandIn
from bot.failures.ids import failure_id
from bot.logs.tests.records import same_test
from bot.web.pages import compile_templates
from bot.web.server import ease_the_collector
from tests.story import START, Story, log
from tests.web.fleet import NAMES, a_month, pytest_lines
from tests.web.visiting import find_chromium, visit

SERIES, FAILURES, JOBS = 900, 5000, 100  # of the giant
GIANT = failure_id("giant", same_test("tests/test_ops.py::test_2500"))
PAGES = (
    "/",
    "/?state=changed",
    "/watches/collectives",
    "/watches/giant",
    "/failures",
    "/failures?q=assert+test_49",
    "/failures?status=flaky",
    "/failures/{giant}",
    "/report",
    "/runners",
    "/runners?name=node-1-3",
    "/report?since=30d",
    "/runners?since=30d",
)
DATA = ("/api/watches", "/api/failures", "/api/watches/giant/metrics", "/metrics")


def giant_night(nightly, left, dice) -> None:
    """Half of its failures began three nights ago and half last night, when some numbers fell."""
    count = FAILURES if left == 0 else FAILURES // 2 if left < 4 else 0
    failed = [f"tests/test_ops.py::test_{n} - AssertionError: {n} differ" for n in range(count)]
    fault = {"failed_step": "Test", "log": log(*pytest_lines(*failed))} if failed else {}
    shards = [Job(f"shard ({n})") for n in range(1, JOBS if left < 30 else 1)]
    levels = ((n, 80 if left < 3 and n % 10 == 0 else 100) for n in range(SERIES))
    rows = [
        {"name": f"gemm {n}", "unit": "TFLOPS", "value": level * dice.gauss(1, 0.005)}
        for n, level in levels
    ]
    nightly.run(jobs=[Job("ops", **fault), *shards]).upload("perf", {"a.json": json.dumps(rows)})


def build(story: Story, count: int, nights: int) -> None:
    giant = {"metrics": [{"artifact": "perf"}]}, giant_night
    watches = a_month(story, nights, {"giant": giant})
    copies = list(zip(range(len(watches), count), cycle(watches[: len(NAMES)])))
    with story.bot() as bot:
        for number, watch in copies:
            stored = bot.store.watches.get(watch["name"])
            status = replace(stored.status, name=f"{watch['name']}-{number}")
            bot.store.watches.save(status, stored.overview, stored.notes, 0)
    with closing(sqlite3.connect(story.database)) as database, database:
        for number, watch in copies:
            copy_rows(database, watch["name"], number)
    story.configure({"watches": watches + [w | {"name": f"{w['name']}-{n}"} for n, w in copies]})


def copy_rows(database: sqlite3.Connection, name: str, number: int) -> None:
    """Copies a watch's history, with runs of its own, on one of 50 sets of runners."""
    shift = f" + {number * 10**12}"
    changed = {
        "watch": f"watch || '-{number}'",
        "run_id": f"run_id{shift}",
        "runner": f"CASE runner WHEN '' THEN '' ELSE runner || '-{number % 50}' END",
    }
    for table in tables.metadata.sorted_tables:
        if table.name == "jobs":
            chosen = "run_id IN (SELECT id FROM runs WHERE watch = ?)"
        elif "watch" in table.c and table.name not in ("activity", "journal"):
            chosen = "watch = ?"
        else:
            continue
        own = changed | ({"id": f"id{shift}"} if table.name == "runs" else {})
        columns = ", ".join(own.get(column.name, f'"{column.name}"') for column in table.c)
        database.execute(
            f"INSERT INTO {table.name} SELECT {columns} FROM {table.name} WHERE {chosen}", [name]
        )


def milliseconds(work: Callable[[], object], clock=time.perf_counter) -> float:
    start = clock()
    work()
    return 1000 * (clock() - start)


def time_routes(client) -> None:
    print(f"{'':<30} {'first':>6} {'median':>6} {'wall':>6} {'kB sent':>7}  (ms of CPU)")
    for path in (*DATA, *PAGES, "/badge/wheels.svg"):

        def get(path=path):
            return client.get(path.format(giant=GIANT), timeout=120).raise_for_status()

        first = milliseconds(get, time.process_time)
        cpu = statistics.median(milliseconds(get, time.process_time) for _ in range(7))
        wall = statistics.median(milliseconds(get) for _ in range(3))
        sent = get().num_bytes_downloaded / 1000
        print(f"{path:<30} {first:6.0f} {cpu:6.0f} {wall:6.0f} {sent:7.0f}")


def time_crowd(client) -> None:
    with ThreadPoolExecutor(20) as crowd:
        pages = [crowd.submit(client.get, "/", timeout=120) for _ in range(20)]
        waits = []
        while not all(page.done() for page in pages):
            waits.append(milliseconds(lambda: client.get("/healthz")))
    typical, worst = statistics.median(waits), max(waits)
    print(f"/healthz beside 20 readers of /: median {typical:.0f} ms, worst {worst:.0f} ms")


def time_browser(chromium: str, url: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for path in PAGES:
            loads = (
                milliseconds(lambda path=path: page.goto(url + path.format(giant=GIANT)))
                for _ in range(3)
            )
            print(f"{path:<30} loaded in Chromium in {statistics.median(loads):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument("--nights", type=int, default=180)
    parser.add_argument("--browser", action="store_true")
    options = parser.parse_args()
    chromium = find_chromium()
    if options.browser and not chromium:
        parser.error("--browser needs Chromium on PATH")
    clock = SimulatedClock(START)
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        StandIn(now=clock.now) as hub,
    ):
        patch.chdir(folder)  # away from any .env
        for name in ("APP_ID", "APP_PRIVATE_KEY", "APP_PRIVATE_KEY_FILE", "NOTIFY_URLS"):
            patch.delenv(f"BOT_{name}", raising=False)
        patch.delenv("BOT_DASHBOARD_PASSWORD", raising=False)
        story = Story(hub, clock, Path(folder), patch)
        build(story, options.watches, options.nights)
        with closing(sqlite3.connect(story.database)) as database:
            for table in ("watches", "runs", "jobs", "failures", "series", "points"):
                print(
                    f"{database.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,} {table}"
                )
        ease_the_collector()  # as `bot serve` does; here it also keeps the stand-in's objects out
        with visit(story) as client:
            compile_templates()  # the server does so as it starts
            time_routes(client)
            time_crowd(client)
            if options.browser:
                time_browser(chromium, str(client.base_url).rstrip("/"))


if __name__ == "__main__":
    main()
