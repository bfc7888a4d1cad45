"""The fleet as the front page shows it: what has changed, then every watch, worst first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, islice

from bot.core.runs import RECENT_RUNS
from bot.health.records import State
from bot.health.status import Overview, RecentChange, Status
from bot.reconcile.recent import is_recent
from bot.web.paging import Paging, has_words, paging
from bot.web.strip import mark, strip

# A pass may wait its turn behind others for a while without anything being wrong.
STALE_AFTER = timedelta(minutes=10)
ROWS_A_PAGE = 100
CHANGES_OF_A_KIND = 4  # so that a flood of one kind hides no other

_RANK = {state: position for position, state in enumerate(State)}
_KINDS = ("failure", "regression", "state", "recovery", "fix")
_EXPLAINED_BY = {State.FAILING: "failure", State.REGRESSED: "regression"}


@dataclass(frozen=True)
class Row:
    """One watch on the front page."""

    status: Status
    overview: Overview
    now: datetime

    @property
    def stale(self) -> bool:
        return is_stale(self.status, self.now)

    @property
    def remembered(self) -> bool:
        """Whether GitHub cannot be read now, and the overview tells what was true before."""
        return self.status.state is State.UNKNOWN and self.overview.state is not State.UNKNOWN

    @cached_property
    def marks(self) -> list[str]:
        return [mark(run) for run in reversed(self.overview.runs[:RECENT_RUNS])]

    @property
    def strip(self) -> dict[str, str]:
        return strip(self.marks)

    @property
    def decided(self) -> int:
        """How many of its recent runs have a result."""
        return len(self.marks) - self.marks.count("live") - self.marks.count("undecided")

    @property
    def passed(self) -> int:
        return self.passed_at_once + self.marks.count("flaky")

    @property
    def passed_at_once(self) -> int:
        return self.marks.count("passing")

    @property
    def lasting(self) -> str:
        """What has been true since `overview.since`. A bad streak may mix several states."""
        state, since = self.overview.state, self.overview.since
        if since and state in (State.FAILING, State.HOLLOW):
            results = {run.result for run in self.overview.runs if run.created_at >= since}
            if results - {state, "live", "undecided"}:
                return "unhealthy"
        return state.value

    @cached_property
    def changes(self) -> list[RecentChange]:
        """The last day's changes, less those that another of them implies."""
        found = {one.kind: one for one in self.overview.changes if is_recent(one.at, self.now)}
        state = self.overview.state
        if _EXPLAINED_BY.get(state) in found:
            found.pop("state", None)
        if state.healthy and "state" in found:
            found.pop("fix", None)
        return list(found.values())

    @cached_property
    def tags(self) -> list[str]:
        """The values of the page's filter under which this row is shown."""
        flaky = self.status.flaky and self.status.state is State.PASSING
        others = {"flaky": flaky, "stale": self.stale, "changed": self.changes}
        return [self.status.state, *(tag for tag, holds in others.items() if holds)]


@dataclass(frozen=True)
class Board:
    rows: Sequence[Row]  # one page of those that the filter lets through
    paging: Paging
    changes: list[tuple[Row, RecentChange]]  # the bad news first
    more_changes: int
    counts: dict[str, int]  # by state, then flaky and stale; only those that occur
    total: int
    unhealthy: int


def is_stale(status: Status, now: datetime) -> bool:
    """Whether a watch's pass is overdue. Age would not tell, as quiet watches get few passes."""
    return status.due_at is not None and now - status.due_at > STALE_AFTER


def board(rows: Iterable[Row], state: str = "", words: str = "", page: str = "") -> Board:
    """Builds one page of the board. `words` also narrow the counts, and `state` does not."""
    found = sorted((row for row in rows if _has(row, words)), key=_order)
    counted = Counter(tag for row in found for tag in row.tags)
    chosen = [row for row in found if not state or state in row.tags]
    pages = paging(page, ROWS_A_PAGE, len(chosen))
    if state == "changed":  # every change of a page's watches, which go in the order of their news
        chosen.sort(key=lambda row: min(_place((row, change)) for change in row.changes))
        changes = shown = _changes(pages.of(chosen))
    else:
        changes = _changes(chosen)
        kinds = (alike for _, alike in groupby(changes, _place))
        shown = [entry for alike in kinds for entry in islice(alike, CHANGES_OF_A_KIND)]
    return Board(
        rows=pages.of(chosen),
        paging=pages,
        changes=shown,
        more_changes=len(changes) - len(shown),
        counts={str(tag): counted[tag] for tag in (*State, "flaky", "stale") if counted[tag]},
        total=len(found),
        unhealthy=sum(not row.status.state.healthy for row in found),
    )


def _changes(rows: Sequence[Row]) -> list[tuple[Row, RecentChange]]:
    entries = ((row, change) for row in rows for change in row.changes)
    return sorted(entries, key=lambda entry: (_place(entry), -entry[1].at.timestamp()))


def _place(entry: tuple[Row, RecentChange]) -> int:
    row, change = entry
    recovered = change.kind == "state" and row.overview.state.healthy
    return _KINDS.index("recovery" if recovered else change.kind)


def _has(row: Row, words: str) -> bool:
    status = row.status
    return has_words(f"{status.name} {status.repo} {status.workflow} {row.overview.branch}", words)


def _order(row: Row) -> tuple[int, int, bool, bool, str]:
    status = row.status
    last_known = _RANK[row.overview.state]
    return _RANK[status.state], last_known, not row.stale, not status.flaky, status.name.casefold()
