"""One watch's runs as its page shows them: a grid of jobs by runs, and two plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from bot.decide.endings import job_endings
from bot.decide.jobs import is_fault
from bot.model.runs import Job, Run
from bot.model.status import RunSummary
from bot.model.verdict import State
from bot.web.board import mark

MOST_JOBS = 100
# The top of a plot, in minutes. Each halves into a round figure.
_SCALES = (1, 2, 4, 10, 20, 30, 40, 60, 90, 120, 180, 240, 360, 480, 720, 1440)


@dataclass(frozen=True)
class Cell:
    mark: str  # passing, flaky, failing, cancelled, skipped, live, absent or unread
    url: str = ""


@dataclass(frozen=True)
class Plot:
    values: list[timedelta | None]  # one for each run
    top: timedelta
    median: timedelta
    longest: timedelta


@dataclass(frozen=True)
class History:
    runs: list[tuple[RunSummary, str]]  # oldest first, each with its mark
    jobs: dict[str, list[Cell]]
    jobs_left_out: int
    unread: int  # runs whose jobs are not known
    duration: Plot | None
    queue: Plot | None


def history(summaries: Sequence[RunSummary], known: Mapping[int, Run]) -> History:
    runs = [known.get(summary.id) for summary in reversed(summaries)]
    columns = [
        _cells(run, summary) if run and run.jobs is not None else None
        for run, summary in zip(runs, reversed(summaries), strict=True)
    ]
    names = dict.fromkeys(name for column in reversed(columns) for name in column or ())
    grid = {
        name: [Cell("unread") if c is None else c.get(name, Cell("absent")) for c in columns]
        for name in names
    }
    shown = sorted(grid, key=lambda name: -_last_trouble(grid[name]))[:MOST_JOBS]
    return History(
        runs=[(summary, mark(summary)) for summary in reversed(summaries)],
        jobs={name: grid[name] for name in shown},
        jobs_left_out=len(grid) - len(shown),
        unread=columns.count(None),
        duration=_plot([_duration(run) if run else None for run in runs]),
        queue=_plot([_longest_wait(run) if run else None for run in runs]),
    )


def _cells(run: Run, summary: RunSummary) -> dict[str, Cell]:
    failed = {job.id for job in _faults(run, trust_guesses=summary.result == State.FAILING)}
    failed_before = {
        job.name for attempt in run.earlier for job in _faults(attempt, trust_guesses=summary.flaky)
    }
    cells: dict[str, Cell] = {}
    for job in run.jobs or ():
        # Names need not be unique, and a namesake that passed must not hide a failure.
        if job.name not in cells or cells[job.name].mark != "failing":
            kind = "failing" if job.id in failed else _job_mark(job, job.name in failed_before)
            cells[job.name] = Cell(kind, job.url)
    return cells


def _faults(run: Run, *, trust_guesses: bool) -> list[Job]:
    """With those that GitHub calls cancelled though they timed out or lost their runner."""
    return [
        ended.job
        for ended in job_endings(run, None)
        if is_fault(ended)
        and (trust_guesses or not ended.guessed or ended.job.conclusion != "cancelled")
    ]


def _job_mark(job: Job, failed_before: bool) -> str:
    if job.conclusion == "success":
        return "flaky" if failed_before else "passing"
    return {None: "live", "cancelled": "cancelled"}.get(job.conclusion, "skipped")


def _last_trouble(cells: Sequence[Cell]) -> int:
    return max((i for i, c in enumerate(cells) if c.mark in ("failing", "cancelled")), default=-1)


def _duration(run: Run) -> timedelta | None:
    """GitHub gives a run no end, and may touch `updated_at` long after its last job's."""
    if not run.finished:
        return None
    ends = (job.completed_at for job in run.jobs or () if job.completed_at)
    return max(timedelta(), max(ends, default=run.updated_at) - run.started_at)


def _longest_wait(run: Run) -> timedelta | None:
    waits = [
        max(timedelta(), until - job.created_at)
        for job in run.jobs or ()
        if job.conclusion != "skipped"
        and (until := job.started_at if job.started else job.completed_at)
    ]
    return max(waits, default=None)


def _plot(values: list[timedelta | None]) -> Plot | None:
    if not (seconds := [value.total_seconds() for value in values if value is not None]):
        return None
    longest = timedelta(seconds=max(seconds))
    tops = (timedelta(minutes=minutes) for minutes in _SCALES)
    top = next((top for top in tops if top >= longest), timedelta(days=longest.days + 1))
    return Plot(values, top, timedelta(seconds=median(seconds)), longest)
