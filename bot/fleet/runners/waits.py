"""The jobs that get no runner, and the runners that they may be waiting for.

A runner that is offline fails no job and keeps none waiting that it then takes, so its own record
looks spotless.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.fleet.records import RunnerRecord
from bot.health.records import State
from bot.health.status import RunnerWait
from bot.health.status_store import StatusStore


def list_waits(database: Database, watches: Sequence[Watch]) -> list[tuple[str, RunnerWait]]:
    """The jobs that make watches stuck, each once with a watch's name, the longest waiting first.

    A watch that cannot be read now has none, since its wait may have ended.
    """
    store = StatusStore(database)
    statuses = zip(watches, store.statuses(watches), strict=True)
    stuck = [watch for watch, status in statuses if status.state is State.STUCK]
    overviews = zip(stuck, store.overviews(stuck, runs=False), strict=True)
    found: dict[RunnerWait, str] = {}
    for watch, overview in overviews:
        found |= {wait: watch.name for wait in overview.waits if wait not in found}
    return sorted(((name, wait) for wait, name in found.items()), key=lambda one: one[1].since)


def is_awaited(record: RunnerRecord, wait: RunnerWait) -> bool:
    """Whether the runner has served that job's labels, and has been idle for all of its wait."""
    is_idle = bool(record.last_seen and record.last_seen <= wait.since)
    return is_idle and record.name not in wait.busy and serves(record, wait.labels)


def serves(record: RunnerRecord, labels: Sequence[str]) -> bool:
    return bool(labels) and _folded(labels) <= _folded(record.labels)


def with_waits(records: Iterable[RunnerRecord], waits: Iterable[RunnerWait]) -> list[RunnerRecord]:
    """The records, with the awaited runners marked and put right after the suspect ones."""
    waits = list(dict.fromkeys(replace(one, job="", url="") for one in waits))

    def marked(record: RunnerRecord) -> RunnerRecord:
        starts = (wait.since for wait in waits if is_awaited(record, wait))
        return replace(record, awaited_since=min(starts, default=None))

    return sorted(map(marked, records), key=lambda one: (not one.suspect, not one.awaited_since))


def _folded(labels: Iterable[str]) -> set[str]:
    return {label.lower() for label in labels}
