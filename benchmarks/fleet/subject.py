"""The bot under measurement, in a process of its own that holds nothing of the stand-in."""

import io
import os
import re
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import httpx

from benchmarks.fleet.clock import PROCESSES, SharedClock
from bot.cli import main, session
from bot.core.runs import RECENT_RUNS
from bot.health.status import Status
from bot.reconcile.pace import pace
from bot.service import assembly
from bot.service.assembly import Bot
from bot.service.daemon import Daemon
from bot.web.app import create_app
from bot.web.server import serving
from bot.web.site import Site

STEP = timedelta(seconds=20)  # between beats; the daemon on real time beats far more often
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
GIVE_UP_AFTER = timedelta(days=3)
LONGER_THAN_ANYTHING_IS_KEPT = timedelta(days=280)
MIB = 2**20


@dataclass(frozen=True)
class Sample:
    at: datetime
    cpu: float  # seconds so far
    memory: float  # MiB resident
    peak_memory: float
    database: float  # MiB


@dataclass(frozen=True)
class Served:
    verdicts_at: datetime
    history_loaded: bool
    history_at: datetime
    samples: list[Sample]  # once history is loaded, and at noon after each further night
    states: dict[str, str]


def in_new_process(clock: SharedClock, environment: dict[str, str], work: Callable, *arguments):
    with ProcessPoolExecutor(1, PROCESSES, _enter, (clock, environment)) as process:
        return process.submit(work, *arguments).result()


def serve(days: int, fleet: int) -> Served:
    """What `bot serve` runs, with the simulated clock in place of its scheduler."""
    slowed = mock.patch.object(assembly, "pace", lambda tick, _, left: pace(tick, fleet, left))
    with slowed, session.running() as bot:
        daemon, began = Daemon(bot), bot.clock.now()
        site = Site(bot.settings, bot.watches, bot.store, bot.clock, daemon.health)
        with serving(create_app(site), "127.0.0.1", 0) as dashboard:
            while _unread(bot) and bot.clock.now() < began + GIVE_UP_AFTER:
                _run(daemon, bot, STEP)
            verdicts_at = bot.clock.now()
            while not _has_history(bot, began) and bot.clock.now() < began + GIVE_UP_AFTER:
                _run(daemon, bot, HOUR)
            loaded, history_at = _has_history(bot, began), bot.clock.now()
            if (history_at - began) % DAY > DAY / 2:  # the night has begun, so it does not count
                _run(daemon, bot, (began - history_at) % DAY)
            samples = [_sample(bot, dashboard)]
            for _ in range(days):
                daemon.compact()  # a day before each sample, which thus has the file at its largest
                _run(daemon, bot, DAY - (bot.clock.now() - began) % DAY)
                samples.append(_sample(bot, dashboard))
        daemon.stop()
        states = {status.name: status.state.value for status in _statuses(bot)}
        return Served(verdicts_at, loaded, history_at, samples, states)


def poll() -> int:
    """The exit code of `bot poll`."""
    try:
        with redirect_stdout(io.StringIO()):
            main(["poll", "--json"])
    except SystemExit as stop:
        return stop.code or 0
    return 0


def rows_that_outlive_pruning() -> int:
    with session.running() as bot:
        bot.clock.sleep(LONGER_THAN_ANYTHING_IS_KEPT.total_seconds())
        Daemon(bot).tidy()
        tables = ("cache", "activity", "journal", "notices")
        return sum(_ask(bot, f"SELECT count(*) FROM {table}") for table in tables)


def _enter(clock: SharedClock, environment: dict[str, str]) -> None:
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "BOT_"))]:
        del os.environ[name]
    os.environ.update(environment)
    os.chdir(Path(environment["BOT_CONFIG"]).parent)  # away from any `.env`
    session.clock = clock


def _run(daemon: Daemon, bot: Bot, span: timedelta) -> None:
    end, tidy_at = bot.clock.now() + span, bot.clock.now() + HOUR
    while bot.clock.now() < end:
        daemon.settle()
        step = STEP.total_seconds()
        bot.clock.sleep(step - bot.clock.now().timestamp() % step)
        if bot.clock.now() >= tidy_at:
            daemon.tidy()
            tidy_at += HOUR


def _statuses(bot: Bot) -> list[Status]:
    return bot.store.watches.statuses(bot.config.watches)


def _unread(bot: Bot) -> bool:
    return any(not status.read_at for status in _statuses(bot))


def _has_history(bot: Bot, before: datetime) -> bool:
    return all(
        one.opened
        for watch in bot.config.watches
        for one in bot.store.runs.newest(watch.name, RECENT_RUNS)
        if one.run.finished and one.run.updated_at < before
    )


def _sample(bot: Bot, dashboard: str) -> Sample:
    for page in ("/", "/api/watches"):  # the largest that the process ever builds
        httpx.get(dashboard + page, timeout=120)
    # getrusage would report the parent's peak, which a child inherits.
    kib = dict(re.findall(r"(Vm\w+):\s+(\d+)", Path("/proc/self/status").read_text()))
    return Sample(
        at=bot.clock.now(),
        cpu=time.process_time(),
        memory=int(kib["VmRSS"]) / 1024,
        peak_memory=int(kib["VmHWM"]) / 1024,
        database=_ask(bot, "PRAGMA page_count") * _ask(bot, "PRAGMA page_size") / MIB,
    )


def _ask(bot: Bot, query: str) -> int:
    path = bot.settings.database_url.removeprefix("sqlite:///")
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchone()[0]
