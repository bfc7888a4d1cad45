"""Shows a run's jobs as they go: a live table on a terminal, a line for each change elsewhere."""

from collections.abc import Iterator
from datetime import datetime

from rich.live import Live
from rich.table import Table
from rich.text import Text

from bot.cli.output import console, note
from bot.core.clock import Clock
from bot.core.durations import format_duration
from bot.core.runs import Job, Run

_STYLES = {"success": "green", "failure": "red", "in progress": "yellow"}


def show_progress(sightings: Iterator[Run], clock: Clock) -> Run:
    """The last sighting."""
    screen = console(stderr=True)
    if screen.is_terminal:
        with Live(console=screen) as live:
            for run in sightings:
                live.update(_table(run, clock.now()))
    else:
        shown: dict[int, str] = {}
        for run in sightings:
            for job in run.jobs or ():
                if shown.get(job.id) != (line := f"{job.name}: {_state(job)} {_detail(job)}"):
                    shown[job.id] = line
                    note(line.rstrip())
    note(f"run {run.number}: {run.conclusion}")
    return run


def _table(run: Run, now: datetime) -> Table:
    table = Table(box=None, show_header=False, caption=None if run.jobs else "waiting for jobs")
    for job in run.jobs or ():
        state = Text(_state(job), _STYLES.get(_state(job), "dim"))
        took = format_duration((job.completed_at or now) - job.started_at)
        table.add_row(Text(job.name), state, took, Text(_detail(job), "dim"))
    return table


def _state(job: Job) -> str:
    return (job.conclusion or job.status).replace("_", " ")


def _detail(job: Job) -> str:
    if job.status == "queued" and job.labels:
        return f"(for a runner with {', '.join(job.labels)})"
    return f"({job.failed_step})" if job.failed_step else ""
