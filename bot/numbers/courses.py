"""Says what became of a shift after it was told. This is pure."""

from collections.abc import Sequence
from typing import Literal

from bot.numbers.levels import LASTING
from bot.numbers.records import Acceptance, Shift

Course = Literal["lasted", "brief", "young", "accepted"]
"""`brief` was over before it made a level. `young` has too few points yet to tell."""


def course_of(
    shift: Shift,
    series: str,
    shifts: Sequence[Shift],
    points: Sequence[tuple[int, float]],
    accepted: Sequence[Acceptance] = (),
) -> Course:
    """What became of one of the `shifts` of a series. `points` are runs and values, in order."""
    first = [(run, value) for run, value in points if run >= shift.since][:LASTING]
    is_known = bool(first) and first[0][0] == shift.since
    # A passed limit and a sudden drop are told before there are points enough for a level.
    was_told_early = is_known and sum(run <= shift.noticed for run, _ in first) < LASTING
    if was_told_early and any(
        abs(value - shift.before) < abs(value - shift.after) for _, value in first
    ):
        return "brief"
    undone = min(
        (one.since for one in shifts if one.since > shift.since and not one.worse), default=None
    )
    if shift.worse and any(
        one.covers(series, shift) and (undone is None or one.run < undone) for one in accepted
    ):
        return "accepted"
    return "young" if was_told_early and len(first) < LASTING else "lasted"
