"""The fleet as the front page shows it: what has changed, then every watch, worst first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, islice

from bot.core.runs import RECENT_RUNS
from bot.health.records import State
from bot.health.status import Overview, RecentChange, Status
from bot.web.paging import Paging, has_words, paging
from bot.web.strip import mark, strip

# A pass may wait its turn behind others for a while without anything being wrong.
STALE_AFTER = timedelta(minutes=10)
ROWS_A_PAGE = 100
NEWS_PERIODS = {f"{days}d": timedelta(days=days) for days in (1, 3, 7)}
CHANGES_OF_A_KIND = 4  # so that a flood of one kind hides no other

_RANK = {state: position for position, state in enumerate(State)}
_TILES = (*State, "flaky", "stale", "unhealthy")
_KINDS = ("failure", "regression", "state", "recovery", "fix")
_EXPLAINED_BY = {State.FAILING: "failure", State.REGRESSED: "regression"}


@dataclass(frozen=True)
class Row:
    """One watch on the front page."""

    status: Status
    overview: Overview
    now: datetime
    news_period: timedelta = NEWS_PERIODS["1d"]

    @property
    def stale(self) -> bool:
        return is_stale(self.status, self.now)

    @property
    def remembered(self) -> bool:
        """Whether GitHub cannot be read now, and the overview tells what was true before."""
        return self.status.state is State.UNKNOWN and self.overview.state is not State.UNKNOWN

    @property
    def known_until(self) -> datetime:
        """Up to when the overview is known to hold. No age or wait is counted beyond it."""
        is_old = self.remembered or self.stale
        return self.status.read_at if is_old and self.status.read_at else self.now

    @cached_property
    def marks(self) -> list[str]:
        return [mark(run) for run in reversed(self.overview.runs[:RECENT_RUNS])]

    @property
    def strip(self) -> dict[str, str]:
        return strip(self.marks)

    @property
    def decided(self) -> int:
        """How many of its recent runs have a result."""
        return sum(one != "undecided" for one in self._results)

    @property
    def passed(self) -> int:
        return self.passed_at_once + self._results.count("flaky")

    @property
    def passed_at_once(self) -> int:
        return self._results.count("passing")

    @cached_property
    def _results(self) -> list[str]:
        """The marks of its runs that have ended. One that is being re-run keeps its last."""
        return [
            mark(replace(run, result=run.last_result, is_stuck=False) if run.last_result else run)
            for run in self.overview.runs[:RECENT_RUNS]
            if run.result != "live" or run.last_result
        ]

    @cached_property
    def changes(self) -> list[RecentChange]:
        """The period's changes, one of each kind, less those that another of them implies."""
        found: dict[str, RecentChange] = {}
        for one in self.overview.changes:
            if self.now - one.at <= self.news_period:
                first = found.get(one.kind)
                found[one.kind] = replace(first, count=first.count + one.count) if first else one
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
        unhealthy = not self.status.state.healthy
        others = {"unhealthy": unhealthy, "flaky": flaky, "stale": self.stale}
        others["changed"] = bool(self.changes)
        return [self.status.state, *(tag for tag, holds in others.items() if holds)]


@dataclass(frozen=True)
class Board:
    rows: Sequence[Row]  # one page of those that the filter lets through
    paging: Paging
    changes: list[tuple[Row, RecentChange]]  # the bad news first
    more_changes: int
    counts: dict[str, int]  # by filter; only those that occur
    total: int
    unhealthy: int


def is_stale(status: Status, now: datetime) -> bool:
    """Whether a watch's pass is overdue. Age would not tell, as quiet watches get few passes."""
    return status.due_at is not None and now - status.due_at > STALE_AFTER


def names_of(status: Status, overview: Overview) -> str:
    """All that a person may call a watch by, as text to search."""
    return f"{status.name} {status.repo} {status.workflow} {overview.title} {overview.branch}"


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
        counts={str(tag): counted[tag] for tag in _TILES if counted[tag]},
        total=len(found),
        unhealthy=counted["unhealthy"],
    )


def _changes(rows: Sequence[Row]) -> list[tuple[Row, RecentChange]]:
    entries = ((row, change) for row in rows for change in row.changes)
    return sorted(entries, key=lambda entry: (_place(entry), -entry[1].at.timestamp()))


def _place(entry: tuple[Row, RecentChange]) -> int:
    row, change = entry
    recovered = change.kind == "state" and row.overview.state.healthy
    return _KINDS.index("recovery" if recovered else change.kind)


def _has(row: Row, words: str) -> bool:
    return has_words(names_of(row.status, row.overview), words)


def _order(row: Row) -> tuple[int, int, bool, bool, str]:
    status = row.status
    last_known = _RANK[row.overview.state]
    return _RANK[status.state], last_known, not row.stale, not status.flaky, status.name.casefold()
