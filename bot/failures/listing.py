"""Lists the failures of several watches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.failures.records import FIXED_LISTED_FOR, Failure, FailureGroup
from bot.failures.store import FailureQuery, FailureSearch


@dataclass(frozen=True)
class WatchFailure:
    """One test or cause of one watch, with the jobs that share it."""

    watch: str
    group: FailureGroup

    @property
    def lead(self) -> Failure:
        return self.group.lead

    def as_json(self) -> dict[str, Any]:
        return self.group.as_json(self.watch)


def list_failures(
    database: Database,
    watches: Sequence[Watch],
    now: datetime,
    *,
    fixed_within: timedelta = FIXED_LISTED_FOR,
    quote_all: bool = False,
) -> list[WatchFailure]:
    """The new, known, flaky and lately fixed failures, in that order; the latest or flakiest first.

    A watch whose issue may not quote logs names no test or error here either, unless `quote_all`.
    """
    by_name = {watch.name: watch for watch in watches}
    query = FailureQuery(by_name, now, fixed_within=fixed_within)
    return [
        WatchFailure(watch, group if quote_all else by_name[watch].shown(group))
        for watch, group in FailureSearch(database).groups(query)
    ]
