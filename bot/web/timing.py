"""How long a watch's recent runs worked, and how long they waited for runners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from bot.core.runs import Run
from bot.health.status import RunSummary

# The top of a plot, in minutes. Each halves into a round figure.
_SCALES = (1, 2, 4, 10, 20, 30, 40, 60, 90, 120, 180, 240, 360, 480, 720, 1440)


@dataclass(frozen=True)
class Bars:
    values: list[timedelta | None]  # one for each run, oldest first
    top: timedelta
    median: timedelta
    longest: timedelta


def durations(summaries: Sequence[RunSummary], known: Mapping[int, Run]) -> Bars | None:
    """For runs given newest first, the time during which at least one job was running."""
    return _bars([_time_at_work(known.get(summary.id)) for summary in reversed(summaries)])


def waits(summaries: Sequence[RunSummary], known: Mapping[int, Run], now: datetime) -> Bars | None:
    """For runs given newest first, each one's longest wait for a runner, up to `now`."""
    return _bars(
        [
            now - summary.waiting_since
            if summary.waiting_since
            else _longest_wait(known.get(summary.id))
            for summary in reversed(summaries)
        ]
    )


def _time_at_work(run: Run | None) -> timedelta | None:
    jobs = (run and run.jobs) or ()
    spans = sorted((j.started_at, j.completed_at) for j in jobs if j.started and j.completed_at)
    if not spans:
        return None
    total, reached = timedelta(), spans[0][0]
    for start, end in spans:
        total += max(timedelta(), end - max(start, reached))
        reached = max(reached, end)
    return total


def _longest_wait(run: Run | None) -> timedelta | None:
    found = [
        max(timedelta(), until - job.created_at)
        for job in (run and run.jobs) or ()
        if job.conclusion != "skipped"
        and (until := job.started_at if job.started else job.completed_at)
    ]
    return max(found, default=None)


def _bars(values: list[timedelta | None]) -> Bars | None:
    if not (seconds := [value.total_seconds() for value in values if value is not None]):
        return None
    longest = timedelta(seconds=max(seconds))
    tops = (timedelta(minutes=minutes) for minutes in _SCALES)
    top = next((top for top in tops if top >= longest), timedelta(days=longest.days + 1))
    return Bars(values, top, timedelta(seconds=median(seconds)), longest)
