"""What `bot runners` and the pages about runners show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.fleet.records import PeriodCoverage, RunnerRecord, TakenJob
from bot.fleet.runners.listing import list_runners
from bot.fleet.runners.store import RunnerStore
from bot.fleet.runners.totals import pool_name, runner_records
from bot.fleet.runners.waits import is_awaited, list_waits, serves, with_waits
from bot.fleet.store import FleetStore
from bot.health.own_history import with_own_history
from bot.health.status import RunnerWait

MOST_JOBS = 100  # that are listed for one runner
_EVER = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Survey:
    """The runners in one period, and the jobs that wait for one now."""

    since: datetime
    records: list[RunnerRecord]  # the suspect ones first, and then the awaited ones
    waits: list[tuple[str, RunnerWait]]  # each with its watch's name
    coverage: PeriodCoverage


def survey(
    database: Database, watches: Sequence[Watch], now: datetime, period: timedelta
) -> Survey:
    waits, since = list_waits(database, watches), now - period
    own, active = with_own_history(database, watches), list_runners(database, watches, now, period)
    gone = _gone(database, waits, active, since)
    records = with_waits((*active, *gone), (one for _, one in waits))
    return Survey(since, records, waits, FleetStore(database).coverage(own, since, now))


def _gone(
    database: Database,
    waits: Sequence[tuple[str, RunnerWait]],
    active: Sequence[RunnerRecord],
    since: datetime,
) -> list[RunnerRecord]:
    """The runners from before the period, with no figures, for the waits that none in it serves."""
    asked = {one.labels for _, one in waits}
    served = {labels for labels in asked if any(serves(record, labels) for record in active)}
    waits = [(name, one) for name, one in waits if one.labels not in served]
    names, listed = {name for name, _ in waits}, {one.name for one in active}
    totals = RunnerStore(database).runner_totals(names, _EVER, since) if waits else ()
    return [
        RunnerRecord(one.name, 0, 0, False, "", one.labels, one.pool, last_seen=one.last_seen)
        for one in runner_records((), totals)
        if one.name not in listed and any(is_awaited(one, wait) for _, wait in waits)
    ]


def jobs_of(
    database: Database,
    watches: Sequence[str],
    found: Survey,
    record: RunnerRecord,
    *,
    only_failed: bool,
) -> list[TakenJob]:
    """The latest of the jobs that a record counts."""
    machines = {one.name for one in found.records if not one.pool}

    def is_in_the_pool(runner: str, labels: tuple[str, ...]) -> bool:
        return runner not in machines and pool_name(labels) == record.name

    runner = is_in_the_pool if record.pool else record.name
    return RunnerStore(database).latest_jobs(watches, found.since, runner, only_failed, MOST_JOBS)
