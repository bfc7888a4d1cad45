"""One watch's recent runs as a grid of jobs by runs, with the troubled jobs first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.config.watch import Watch
from bot.core.runs import Job, Run
from bot.health.endings import job_endings
from bot.health.jobs import is_fault, not_run
from bot.health.records import Ending, State
from bot.health.status import Overview, RunSummary
from bot.web.paging import Paging, paging
from bot.web.strip import mark

JOBS_A_PAGE = 30
_TROUBLE = ("failing", "hollow", "stuck", "flaky")


class Cell(NamedTuple):
    mark: str  # passing, flaky, failing, hollow, stuck, cancelled, skipped, live, absent or unread
    url: str = ""


@dataclass(frozen=True)
class Grid:
    runs: list[tuple[RunSummary, str]]  # oldest first, each with its mark
    jobs: dict[str, list[Cell]]
    paging: Paging
    unread: int  # runs whose jobs are not known

    @property
    def whole(self) -> list[Cell]:
        """The row for the runs themselves."""
        return [Cell(kind, run.url) for run, kind in self.runs]


def grid(watch: Watch, overview: Overview, known: Mapping[int, Run], page: str = "") -> Grid:
    """The grid for the overview's runs. Of a live one, only the jobs that are stuck are known."""
    summaries = overview.runs
    columns = [
        _cells(watch, run, summary)
        if (run := known.get(summary.id)) and run.jobs is not None
        else None
        for summary in reversed(summaries)
    ]
    names = dict.fromkeys(name for column in reversed(columns) for name in column or ())
    rows = {
        name: [Cell("unread") if c is None else c.get(name, Cell("absent")) for c in columns]
        for name in names
    }
    for position, summary in enumerate(reversed(summaries)):
        for wait in (one for one in overview.waits if one.url.startswith(f"{summary.url}/")):
            blank = [Cell("unread" if column is None else "absent") for column in columns]
            rows.setdefault(wait.job, blank)[position] = Cell("stuck", wait.url)
    pages = paging(page, JOBS_A_PAGE, len(rows))
    ranked = sorted(rows, key=lambda name: _urgency(rows[name]), reverse=True)
    return Grid(
        runs=[(summary, mark(summary)) for summary in reversed(summaries)],
        jobs={name: rows[name] for name in pages.of(ranked)},
        paging=pages,
        unread=columns.count(None),
    )


def _cells(watch: Watch, run: Run, summary: RunSummary) -> dict[str, Cell]:
    failed = {job.id for job in _faults(run, trust_guesses=summary.result == State.FAILING)}
    starved = {one.job.id for one in job_endings(run, None) if one.ending is Ending.NO_RUNNER}
    failed_before = {
        job.name for attempt in run.earlier for job in _faults(attempt, trust_guesses=summary.flaky)
    }
    lacking = not_run(watch, run.jobs or ()) if summary.result == State.HOLLOW else ()
    cells: dict[str, Cell] = {}
    for job in run.jobs or ():
        if job.id in starved and summary.result == State.STUCK:
            kind = "stuck"
        elif job.id in failed:
            kind = "failing"
        elif any(f"{name}: ".startswith(f"{job.name}: ") for name in lacking):  # or a step of it
            kind = "hollow"
        else:
            kind = _job_mark(job, job.name in failed_before)
        # Names need not be unique, and a namesake that passed must not hide a failure.
        if job.name not in cells or cells[job.name].mark != "failing":
            cells[job.name] = Cell(kind, job.url)
    return cells


def _faults(run: Run, *, trust_guesses: bool) -> list[Job]:
    """The run's failed jobs, with those that timed out or lost their runner."""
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


def _urgency(cells: Sequence[Cell]) -> tuple[bool, int, int]:
    """Whether the job is broken in the latest run, how often it had trouble, and how lately."""
    marks = [cell.mark for cell in cells if cell.mark != "unread"]
    troubled = [position for position, kind in enumerate(marks) if kind in _TROUBLE]
    return marks[-1] in ("failing", "hollow", "stuck"), len(troubled), max(troubled, default=-1)
