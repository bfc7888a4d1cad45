"""The fleet as the front page shows it: rows, worst first, and their counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.model.status import Overview, RunSummary, Status
from bot.model.verdict import State
from bot.model.watch import RECENT_RUNS

# A pass may wait its turn behind others for a while without anything being wrong.
STALE_AFTER = timedelta(minutes=10)

_RANK = {state: position for position, state in enumerate(State)}
# Paths from the foot of a 7 by 20 cell. Height and outline tell them apart without colour.
_TALL_FRAME = "m.5-.5v-19h4v19z"
SHAPES = {
    "passing": "v-9h5v9z",
    "flaky": "v-9h5v9zm0-12v-4h5v4z",
    "failing": "v-20h5v20z",
    "stuck": _TALL_FRAME,
    "hollow": _TALL_FRAME,
    "live": "m.5-.5v-8h4v8z",
    "undecided": "v-4h5v4z",
    "none": "v-1h5v1z",
}


@dataclass(frozen=True)
class Row:
    status: Status
    overview: Overview
    stale: bool
    decided: int  # of its kept runs, those with a result
    passed: int
    passed_at_once: int
    strip: dict[str, str]  # an SVG path for each kind of mark: far lighter than 30 elements


@dataclass(frozen=True)
class Board:
    rows: list[Row]  # those that the filter lets through
    counts: dict[str, int]  # by state, then flaky and stale; only those that occur
    total: int
    unhealthy: int
    state: str
    words: str


def is_stale(status: Status, now: datetime) -> bool:
    """Age alone does not tell, since a quiet watch is looked at seldom by design."""
    return status.due_at is not None and now - status.due_at > STALE_AFTER


def mark(run: RunSummary) -> str:
    if run.result == State.PASSING and run.flaky:
        return "flaky"
    return str(run.result) if run.result in SHAPES else "undecided"


def row(status: Status, overview: Overview, now: datetime) -> Row:
    marks = [mark(run) for run in reversed(overview.runs[:RECENT_RUNS])]
    strip: defaultdict[str, str] = defaultdict(str)
    for position, kind in enumerate(["none"] * (RECENT_RUNS - len(marks)) + marks):
        strip[kind] += f"M{7 * position} 20{SHAPES[kind]}"
    return Row(
        status,
        overview,
        is_stale(status, now),
        decided=len(marks) - marks.count("live") - marks.count("undecided"),
        passed=marks.count("passing") + marks.count("flaky"),
        passed_at_once=marks.count("passing"),
        strip=dict(strip),
    )


def board(
    watches: Iterable[tuple[Status, Overview]], now: datetime, state: str = "", words: str = ""
) -> Board:
    """`words` narrow the whole board, counts and all; `state` narrows only the rows."""
    rows = sorted((row(*watch, now) for watch in watches if _has(*watch, words)), key=_order)
    counted = Counter(tag for one in rows for tag in _tags(one))
    return Board(
        rows=[one for one in rows if not state or state in _tags(one)],
        counts={str(tag): counted[tag] for tag in (*State, "flaky", "stale") if counted[tag]},
        total=len(rows),
        unhealthy=sum(not one.status.state.healthy for one in rows),
        state=state,
        words=words,
    )


def _has(status: Status, overview: Overview, words: str) -> bool:
    text = f"{status.name} {status.repo} {status.workflow} {overview.branch}".casefold()
    return all(word in text for word in words.casefold().split())


def _tags(one: Row) -> list[str]:
    flaky = one.status.flaky and one.status.state is State.PASSING
    return [one.status.state, *["flaky"] * flaky, *["stale"] * one.stale]


def _order(one: Row) -> tuple[int, bool, bool, str]:
    return _RANK[one.status.state], not one.stale, not one.status.flaky, one.status.name.casefold()
