"""Decides when a series has gone missing: runs that should have measured it did not."""

from collections.abc import Collection, Iterable, Set
from datetime import timedelta
from itertools import groupby
from statistics import median_low

from bot.numbers.detector import DetectorState
from bot.numbers.levels import USUAL, level_of
from bot.numbers.readers.names import shared_words
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import Shift

RUNS_WITHOUT = 3  # in a row
POINTS_NEEDED = 5
SHORTEST_RETENTION = timedelta(days=1)  # that GitHub allows for an artifact


def known_retention(records: Iterable[ReadingRecord]) -> timedelta:
    """How long a source's artifacts are known to last. Later, an unlisted one may have expired."""
    return max([SHORTEST_RETENTION, *(record.age for record in records if record.read)])


def should_have_had(place: str, record: ReadingRecord, retention: timedelta) -> bool:
    """Whether a run's record shows that the series of this place should have had a value.

    In a red run, an artifact goes by the job that is named most like it, if one is.
    """
    if place in record.excused:
        return False
    green, other = (
        max((shared_words(place, job) for job in jobs), default=0)
        for jobs in (record.green_jobs, record.other_jobs)
    )
    is_complete = record.is_complete and record.age <= retention
    if green != other:
        return green > other and (place in record.read or is_complete)
    return place in record.read or (is_complete and not record.other_jobs)


def may_have_been_skipped(
    place: str, record: ReadingRecord, skipped: Set[str] | None, usually_skipped: Set[str]
) -> bool:
    """Whether a green run may lack this place because it skipped a job that usually runs.

    Names cannot tell which job that is: an artifact names none, and a skipped matrix is listed
    without its legs. `skipped` has the names of the run's skipped jobs, or is None if unknown.
    """
    if place in record.read or record.other_jobs:
        return False
    return skipped is None or not skipped <= usually_skipped


def find_missing(state: DetectorState, expected: Collection[int]) -> Shift | None:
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
