"""How long a watch's recent runs worked, and how long they waited for runners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from bot.fleet.records import JobTimes
from bot.health.status import RunSummary

# The top of a plot, in minutes. Each halves into a round figure.
_SCALES = (1, 2, 4, 10, 20, 30, 40, 60, 90, 120, 180, 240, 360, 480, 720, 1440)


@dataclass(frozen=True)
class Bars:
    values: list[timedelta | None]  # one for each run, oldest first
    top: timedelta
    median: timedelta
    longest: timedelta

    @property
    def latest(self) -> int:
        """The position of the newest run that has a value."""
        return max(position for position, value in enumerate(self.values) if value is not None)


Times = Mapping[int, Sequence[JobTimes]]  # the jobs of all of a run's attempts, by its id


def durations(summaries: Sequence[RunSummary], times: Times) -> Bars | None:
    """For ended runs, given newest first, the time during which at least one job was running."""
    ended = (() if run.result == "live" else times.get(run.id, ()) for run in reversed(summaries))
    return _bars(list(map(_time_at_work, ended)))


def waits(summaries: Sequence[RunSummary], times: Times, until: datetime) -> Bars | None:
    """For runs given newest first, each one's longest wait for a runner.

    A wait that was going on at the last reading counts up to `until`.
    """
    longest = []
    for run in reversed(summaries):
        found = [timedelta(seconds=job.waited) for job in times.get(run.id, ())]
        found += [] if run.waited is None else [timedelta(seconds=run.waited)]
        found += [until - run.waiting_since] if run.waiting_since else []
        longest.append(max(found, default=None))
    return _bars(longest)


def _time_at_work(jobs: Sequence[JobTimes]) -> timedelta | None:
    if not (spans := sorted((job.started, job.ended) for job in jobs if job.had_a_runner)):
        return None
    total, reached = 0.0, spans[0][0]
    for start, end in spans:
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return timedelta(seconds=total)


def _bars(values: list[timedelta | None]) -> Bars | None:
    if not (seconds := [value.total_seconds() for value in values if value is not None]):
        return None
    longest = timedelta(seconds=max(seconds))
    tops = (timedelta(minutes=minutes) for minutes in _SCALES)
    top = next((top for top in tops if top >= longest), timedelta(days=longest.days + 1))
    return Bars(values, top, timedelta(seconds=median(seconds)), longest)
