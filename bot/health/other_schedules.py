"""Tells from other workflows' scheduled runs how late GitHub is today. This is pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median_high, median_low

from bot.workflow import Schedule, slots_after

LONGEST_WAIT = timedelta(hours=20)  # GitHub is known to have started runs 19 hours late
UNUSUAL = timedelta(hours=1)  # later than a workflow's usual delay
LATELY = timedelta(days=1)
SPREAD = 1.5  # of one day's delays, such as from 13 to 19 hours


@dataclass(frozen=True)
class OtherSchedule:
    workflow_id: int
    schedules: tuple[Schedule, ...]
    starts: tuple[datetime, ...]  # of its latest scheduled runs, oldest first


def delay_to_expect(others: Iterable[OtherSchedule], due: datetime, now: datetime) -> timedelta:
    """How late a run that was due then may be. Zero unless half of those that tell are late."""
    told = (_delay_of(other, due, now) for other in others)
    delays = [delay for delay in told if delay is not None]
    return min(median_high(delays), LONGEST_WAIT) if delays else timedelta()


def _delay_of(other: OtherSchedule, due: datetime, now: datetime) -> timedelta | None:
    """The delay that one workflow suggests, or None if it shows nothing about that time."""
    waits = list(_waits(other))
    earlier = [start - slot for slot, start in waits if start and slot < due - LATELY]
    allowed = median_low(earlier or [timedelta()]) + UNUSUAL
    delays = []
    for slot, start in waits:
        if slot >= due - LATELY and (start or now) - slot > allowed:
            delays.append((start - slot) * SPREAD if start else LONGEST_WAIT)
        elif start and slot >= due:
            delays.append(timedelta())
    return max(delays, default=None)


def _waits(other: OtherSchedule) -> Iterator[tuple[datetime, datetime | None]]:
    """The first slot after each run, and when the next run started, if it has."""
    for last, start in zip(other.starts, (*other.starts[1:], None), strict=True):
        if (slot := next(slots_after(other.schedules, last), None)) and slot <= (start or slot):
            yield slot, start
