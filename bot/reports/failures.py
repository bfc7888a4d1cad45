"""Lists the failures of several watches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from bot.model.failures import FIXED_LISTED_FOR, Failure, FailureGroup
from bot.model.watch import Watch
from bot.store import Store
from bot.store.failure_search import FailureQuery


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
    store: Store,
    watches: Sequence[Watch],
    now: datetime,
    *,
    fixed_within: timedelta = FIXED_LISTED_FOR,
    quote_all: bool = False,
) -> list[WatchFailure]:
    """The new, known, flaky and lately fixed failures, in that order; the latest or flakiest first.

    A watch whose issue may not quote logs names no test or error here either, unless `quote_all`.
    """
    quoting = {watch.name for watch in watches if quote_all or watch.issue.logs}
    query = FailureQuery([watch.name for watch in watches], now, fixed_within=fixed_within)
    return [
        WatchFailure(watch, group if watch in quoting else unquoted(group))
        for watch, group in store.failure_search.groups(query)
    ]


def unquoted(group: FailureGroup) -> FailureGroup:
    """The same without anything that comes from a log."""
    lead = group.lead
    symptom = replace(lead.symptom, test=None, cause="", files=())
    suspects = tuple(replace(one, why="", words=()) for one in lead.suspects)
    return replace(group, lead=replace(lead, key="", symptom=symptom, suspects=suspects))
