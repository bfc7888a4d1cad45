"""Lists the failures of several watches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from bot.model.failures import FIXED_LISTED_FOR, STATUSES, Failure, FailureGroup, grouped, listed
from bot.model.watch import Watch
from bot.store import Store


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
    """The new, known, flaky and lately fixed failures, in that order, the most recent first.

    A watch whose issue may not quote logs names no test or error here either, unless `quote_all`.
    """
    stored = store.evidence.failures([watch.name for watch in watches])
    found = [
        WatchFailure(watch.name, group if quote_all or watch.issue.logs else unquoted(group))
        for watch in watches
        for group in grouped(listed(stored[watch.name], now, fixed_within))
    ]
    return sorted(found, key=_order)


def flakiest(failures: Sequence[WatchFailure]) -> list[WatchFailure]:
    """The flaky ones, ranked by the share of recent runs in which they failed."""
    flaky = (one for one in failures if one.lead.status == "flaky")
    return sorted(flaky, key=lambda one: (-one.lead.rate, -one.lead.failed_runs))


def _order(one: WatchFailure) -> tuple[int, bool, float]:
    lead = one.lead
    return STATUSES.index(lead.status), lead.allowed, -(lead.fixed_in or lead.first).at.timestamp()


def unquoted(group: FailureGroup) -> FailureGroup:
    """The same without anything that comes from a log."""
    lead = group.lead
    symptom = replace(lead.symptom, test=None, cause="", files=())
    suspects = tuple(replace(one, why="", words=()) for one in lead.suspects)
    return replace(group, lead=replace(lead, key="", symptom=symptom, suspects=suspects))
