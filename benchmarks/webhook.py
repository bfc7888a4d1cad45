"""Times a real `bot serve` process, as a GitHub App, under deliveries about the stand-in.

Usage: python -m benchmarks.webhook

Exits 1 unless every issue follows its delivery within 2 s, every delivery of a burst is answered
within 1 s, and ten times the deliveries cost less than four times the API calls.
"""

import json
import os
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPConnection
from pathlib import Path

from bot.demo.standin import StandIn, Workflow
from tests.story import broken
from tests.web.deliveries import SECRET, of_run, serve_process, signed

SENDERS = 50
PADDING = {f"url_{n}": "x" * 70 for n in range(250)}  # a real workflow_run is about 20 KB
BURSTS = [(20, 200), (20, 2000), (40, 2000)]  # watches, deliveries


@dataclass(frozen=True)
class Scene:
    hub: StandIn
    workflows: list[Workflow]
    address: str
    database: Path

    def deliver(self, delivery: tuple[bytes, dict]) -> tuple[int, float]:
        """The status and the seconds. Like GitHub, it connects anew each time."""
        start = time.perf_counter()
        with closing(HTTPConnection(self.address, timeout=10)) as connection:
            connection.request("POST", "/webhook", *delivery)
            reply = connection.getresponse()
            reply.read()
        return reply.status, time.perf_counter() - start

    def settle(self) -> None:
        """Until each watch has had a pass and no wake-up is left, the postponed ones included."""
        query = "SELECT count(*) FROM watches WHERE status IS NULL OR requested > served"
        with closing(sqlite3.connect(self.database)) as database:
            wait_for(lambda: not database.execute(query).fetchone()[0], every=0.2)


def wait_for(condition, every: float = 0.005) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the bot did not get there within two minutes")
        time.sleep(every)


@contextmanager
def scene(watches: int):
    """Green watches, a repository each. Polling is so slow that only a delivery starts a pass."""
    with StandIn() as hub, tempfile.TemporaryDirectory() as name:
        folder, app = Path(name), hub.app()
        workflows = [hub.repo(f"acme/gpu-{n}").workflow("nightly.yml") for n in range(watches)]
        for workflow in workflows:
            app.install(workflow.repo)
            workflow.run(ago=timedelta(hours=1))
        watched = [{"repo": each.repo.full_name, "workflow": each.file} for each in workflows]
        (folder / "bot.yml").write_text(json.dumps({"poll_interval": "1h", "watches": watched}))
        settings = {
            "PATH": os.environ["PATH"],
            "GITHUB_API_URL": hub.url,
            "BOT_APP_ID": str(app.id),
            "BOT_APP_PRIVATE_KEY": app.private_key,
            "BOT_WEBHOOK_SECRET": SECRET,
            "BOT_CONFIG": "bot.yml",
            "BOT_DATABASE_URL": "sqlite:///bot.db",
        }
        with serve_process(env=settings, cwd=folder) as (process, url):
            threading.Thread(target=process.stderr.read, daemon=True).start()
            ready = Scene(hub, workflows, url.removeprefix("http://"), folder / "bot.db")
            ready.settle()
            yield ready


def failure_of(workflow: Workflow) -> tuple[bytes, dict]:
    event, payload = of_run(workflow.run(jobs=[broken()]))
    return signed(event, payload | PADDING)


def delivery_to_issue() -> bool:
    seconds = []
    with scene(20) as bot:
        for workflow in bot.workflows:
            delivery, start = failure_of(workflow), time.perf_counter()
            bot.deliver(delivery)
            wait_for(lambda repo=workflow.repo: repo.issues)
            seconds.append(time.perf_counter() - start)
            bot.settle()
    median, slowest = statistics.median(seconds), max(seconds)
    print(f"delivery to issue, 20 times: median {median:.2f} s, slowest {slowest:.2f} s\n")
    return slowest < 2


def burst(watches: int, deliveries: int) -> tuple[bool, int]:
    """Every watch has just failed. Whether the burst met its targets, and its API calls."""
    with scene(watches) as bot, ThreadPoolExecutor(SENDERS) as senders:
        failures = [failure_of(workflow) for workflow in bot.workflows]
        before, start = len(bot.hub.requests), time.perf_counter()
        answers = list(senders.map(bot.deliver, failures * (deliveries // watches)))
        took = time.perf_counter() - start
        bot.settle()
        calls = len(bot.hub.requests) - before
        issues = [len(workflow.repo.issues) for workflow in bot.workflows]
    taken, seconds = sum(status == 202 for status, _ in answers), [each for _, each in answers]
    print(
        f"{watches:7} {deliveries:10} {taken:5} {took:5.1f} s {statistics.median(seconds):6.2f} s"
        f" {max(seconds):6.2f} s {sum(issues):6} {calls:9}"
    )
    return taken == deliveries and max(seconds) < 1 and set(issues) == {1}, calls


def main() -> None:
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    prompt = delivery_to_issue()
    print("watches deliveries  202s    took   median  slowest issues API calls")
    met, calls = zip(*(burst(*size) for size in BURSTS), strict=True)
    print(f"load average {os.getloadavg()[0]:.1f}")
    if not (prompt and all(met) and calls[1] < 4 * calls[0]):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
