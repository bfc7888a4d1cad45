"""Times the dashboard's routes over a large fleet, and the front page in Chromium.

Usage: python -m benchmarks.dashboard [--watches 1000] [--browser]

The statuses are those of the browser tests' small fleet, copied under new names: 30 runs each,
and half of them unhealthy.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest

from bot.demo.standin import StandIn
from bot.model.clock import SimulatedClock
from tests.story import START, Story
from tests.web.fleet import a_month
from tests.web.visiting import find_chromium, visit

ROUTES = ("/", "/watches/wheels", "/api/watches", "/metrics", "/badge/wheels.svg")


def multiply(story: Story, count: int) -> None:
    with story.bot() as bot:
        statuses = bot.store.watches.statuses(bot.config.watches)
        for number, status in zip(range(len(statuses), count), cycle(tuple(statuses))):
            name = f"{status.name}-{number}"
            statuses.append(replace(status, name=name, reason=f"{status.reason} ({number})"))
            bot.store.watches.save(statuses[-1], 0)
    watches = [{"name": s.name, "repo": s.repo, "workflow": s.workflow} for s in statuses]
    story.configure({"watches": watches})


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def time_routes(client) -> None:
    for path in ROUTES:
        reply = client.get(path).raise_for_status()
        start = time.process_time()
        took = statistics.median(milliseconds(lambda p=path: client.get(p)) for _ in range(9))
        cpu = 1000 * (time.process_time() - start) / 9
        sizes = f"{len(reply.content) / 1000:6.0f} kB, {reply.num_bytes_downloaded / 1000:.0f} sent"
        print(f"{path:<20} {took:5.0f} ms, {cpu:4.0f} ms of CPU {sizes}")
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
        took = statistics.median(milliseconds(lambda: page.goto(url)) for _ in range(5))
        print(f"/ loaded in Chromium {took:5.0f} ms, {page.locator('.name').count()} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=1000)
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
        a_month(story)
        multiply(story, options.watches)
        with visit(story) as client:
            time_routes(client)
            if options.browser:
                time_browser(chromium, str(client.base_url))


if __name__ == "__main__":
    main()
