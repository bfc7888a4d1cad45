"""What a pass has read, and which of a workflow's runs count."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from bot.model.issues import Issue, Marker, Snooze
from bot.model.repos import Repository, Workflow
from bot.model.runs import FAILED, Run
from bot.model.watch import Watch
from bot.model.writes import Write
from bot.workflow import Schedule, WorkflowFile


@dataclass(frozen=True)
class Tracker:
    """The issue repository, as it concerns one watch."""

    repository: Repository
    identity: str
    issue: Issue | None = None  # the open one, or else the last
    duplicates: tuple[Issue, ...] = ()
    adoptable: tuple[Issue, ...] = ()  # open, from github-actions[bot], without a marker
    last_issue: int = 0
    opened_today: frozenset[int | str] = frozenset()  # numbers, or keys while they are unknown
    summary_open: bool = False

    @property
    def marker(self) -> Marker | None:
        return self.issue.marker if self.issue else None


@dataclass(frozen=True)
class Facts:
    watch: Watch
    now: datetime
    repository: Repository
    branch: str
    tracker: Tracker
    workflow: Workflow | None = None  # None: its file was deleted or renamed
    successor: str = ""  # then, the file that it may have become
    file: WorkflowFile | None = None  # None: it cannot be parsed
    file_problem: str = ""
    events: tuple[str, ...] = ()
    runs: tuple[Run, ...] = ()  # those that count, newest first
    recent: tuple[Run, ...] = ()  # the workflow's newest, whether they count or not
    schedule_since: datetime | None = None
    spends: tuple[Write, ...] = ()  # the bot's dispatches and re-runs, oldest first
    own: frozenset[int] = frozenset()  # runs that it dispatched with the watch's inputs
    snooze: Snooze | None = None

    @property
    def schedules(self) -> tuple[Schedule, ...]:
        """GitHub runs schedules on the default branch only."""
        followed = "schedule" in self.events and self.branch == self.repository.default_branch
        return self.file.schedules if self.file and followed else ()

    @property
    def snoozed_until(self) -> datetime | None:
        return self.snooze.until if self.snooze and self.snooze.until > self.now else None


def default_events(file: WorkflowFile | None, seen: Collection[str]) -> tuple[str, ...]:
    """A file that cannot be parsed has no triggers to go by, so its past runs stand in."""
    triggers = file.events if file else seen
    for event in ("schedule", "push"):
        if event in triggers:
            return (event,)
    return ("workflow_dispatch",)


def counts(run: Run, facts: Facts) -> bool:
    """A fork's pull request can carry the same branch name, so its origin is checked too."""
    if run.from_fork or run.branch != facts.branch:
        return False
    if run.event in facts.events or run.id in facts.own:
        return True
    if run.event == "workflow_dispatch":  # GitHub does not tell which inputs a run was given
        return bool(facts.file and not facts.file.inputs) or _has_counted(run, facts.tracker.marker)
    return _rejected(run, facts.file)


def _has_counted(run: Run, marker: Marker | None) -> bool:
    """Inputs that the file has gained since do not take a run's result away."""
    return bool(marker and run.id in (marker.green, marker.run and marker.run.id))


def _rejected(run: Run, file: WorkflowFile | None) -> bool:
    """A broken file gives a failed `push` run on every push, whatever its triggers are."""
    if not (run.event == "push" and run.named_by_path and run.conclusion in FAILED):
        return False
    return not file or file.name != file.path or "push" not in file.events
