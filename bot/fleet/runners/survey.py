"""What `bot runners` and the pages about runners show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.fleet.records import PeriodCoverage, RunnerRecord, TakenJob
from bot.fleet.runners.listing import list_runners
from bot.fleet.runners.store import RunnerStore
from bot.fleet.runners.totals import pool_name
from bot.fleet.runners.waits import list_waits, with_waits
from bot.fleet.store import FleetStore
from bot.health.own_history import with_own_history
from bot.health.status import RunnerWait

MOST_JOBS = 100  # that are listed for one runner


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
    waits = list_waits(database, watches)
    records = with_waits(list_runners(database, watches, now, period), (one for _, one in waits))
    names = [watch.name for watch in with_own_history(database, watches)]
    return Survey(now - period, records, waits, FleetStore(database).coverage(names, now - period))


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
