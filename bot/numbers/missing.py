"""Decides when a series has gone missing: runs that should have measured it did not."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import median_low

from bot.numbers.detector import DetectorState
from bot.numbers.levels import USUAL, level_of
from bot.numbers.records import ReadingRecord, Shift

RUNS_WITHOUT = 3  # in a row
POINTS_NEEDED = 5


def should_have_had(place: str, records: Iterable[ReadingRecord]) -> bool:
    """Whether a run's records show that the series of this place should have had a value."""
    return any(
        place not in record.excused and (place in record.read or record.is_complete)
        for record in records
    )


def find_missing(state: DetectorState, expected: Sequence[int]) -> Shift | None:
    """The shift with which a series goes missing. `expected` has the runs that should have had it.

    A series that is measured only now and then, such as once a week, gets that much longer.
    """
    if len(state.runs) < POINTS_NEEDED:
        return None
    first, last, measured = state.runs[0], state.runs[-1], set(state.runs)
    past = sorted({*measured, *(run for run in expected if first < run < last)})
    spells = groupby(run in measured for run in past)
    gaps = sorted((len(list(runs)) for has_value, runs in spells if not has_value), reverse=True)
    gaps += [0] * (len(measured) - 1 - len(gaps))  # between neighbours
    needed = max(RUNS_WITHOUT * (median_low(gaps) + 1), gaps[1] + 1)
    without = sorted(run for run in expected if run > last)
    if len(without) < needed:
        return None
    level = level_of(state.level[-USUAL:])
    return Shift(without[0], without[needed - 1], last, level, level, True, "missing")
