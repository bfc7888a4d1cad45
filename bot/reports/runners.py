"""Each runner's record across watches, and whether one job's runner is suspect."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.decide.runners import runner_records
from bot.model.records import digest
from bot.model.runners import RunnerRecord
from bot.model.watch import Watch
from bot.store import Store

USUAL_PERIOD = timedelta(days=14)
LONGEST_JUDGED = timedelta(days=30)  # a runner that was bad before then is no longer suspect
FEW_JOBS = 500  # these are judged in less time than a request to GitHub takes
FRESH_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class _Judged:
    at: datetime
    records: tuple[RunnerRecord, ...]


def list_runners(
    store: Store, watches: Iterable[Watch], now: datetime, period: timedelta = USUAL_PERIOD
) -> tuple[RunnerRecord, ...]:
    """Each runner's record in that period: the suspect ones first, then by their failures."""
    names, judged_from = [watch.name for watch in watches], now - min(period, LONGEST_JUDGED)
    long = period > LONGEST_JUDGED
    earlier = store.fleet.runner_totals(names, now - period, judged_from) if long else ()
    return runner_records(store.fleet.job_results(names, judged_from), earlier)


def recent_runners(
    store: Store, watches: Iterable[Watch], now: datetime
) -> tuple[RunnerRecord, ...]:
    """The same for the usual period, cheap enough for every pass. It may be ten minutes old.

    `record_of` finds a job's record among them.
    """
    watches = list(watches)
    key = f"runners:{digest(sorted(watch.name for watch in watches))}"
    known = store.cache.get(key, _Judged)
    if known and timedelta() <= now - known.at < FRESH_FOR:
        return known.records
    records = list_runners(store, watches, now)
    if sum(record.jobs for record in records) > FEW_JOBS:
        store.cache.put(key, _Judged, _Judged(now, records), FRESH_FOR)
    return records
