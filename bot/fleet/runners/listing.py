"""Each runner's record across watches, and whether one job's runner is suspect."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.core.serialization import digest
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.fleet.records import RunnerRecord
from bot.fleet.runners.store import RunnerStore
from bot.fleet.runners.totals import runner_records
from bot.health.own_history import with_own_history

USUAL_PERIOD = timedelta(days=14)
LONGEST_JUDGED = timedelta(days=30)  # a runner that was bad before then is no longer suspect
_SHOWS_REUSE = timedelta(days=7)
FEW_JOBS = 500  # these are judged in less time than a request to GitHub takes
FRESH_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class _Judged:
    at: datetime
    records: tuple[RunnerRecord, ...]


def list_runners(
    database: Database, watches: Iterable[Watch], now: datetime, period: timedelta = USUAL_PERIOD
) -> tuple[RunnerRecord, ...]:
    """Each runner's record in that period: the suspect ones first, then by their failures."""
    names = [watch.name for watch in with_own_history(database, list(watches))]
    judged_from = now - min(period, LONGEST_JUDGED)
    store, long = RunnerStore(database), period > LONGEST_JUDGED
    earlier = store.runner_totals(names, now - period, judged_from) if long else ()
    # In a day, a machine may well take just one job. The days before tell it from a throwaway.
    short = period < _SHOWS_REUSE
    before = store.runner_totals(names, now - _SHOWS_REUSE, judged_from) if short else ()
    return runner_records(store.job_results(names, judged_from), earlier, before)


def recent_runners(
    database: Database, watches: Iterable[Watch], now: datetime
) -> tuple[RunnerRecord, ...]:
    """The records of the last two weeks, cached so that every pass can afford them.

    They may be ten minutes old. `record_of` finds a job's record among them.
    """
    watches, cache = list(watches), Cache(database)
    key = f"runners:{digest(sorted(watch.name for watch in watches))}"
    known = cache.get(key, _Judged)
    if known and timedelta() <= now - known.at < FRESH_FOR:
        return known.records
    records = list_runners(database, watches, now)
    if sum(record.jobs for record in records) > FEW_JOBS:
        cache.put(key, _Judged, _Judged(now, records), FRESH_FOR)
    return records
