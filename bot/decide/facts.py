"""What a pass has read, and which of a workflow's runs count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bot.model.bisects import Bisect
from bot.model.issues import Issue, Marker, Snooze
from bot.model.repos import Repository, Workflow
from bot.model.runs import FAILED, Run
from bot.model.verdict import Carryover, Earlier, Result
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
    touched_at: datetime | None = None  # a person's last comment; read only for reminders
    confirmed: tuple[Write, ...] = ()  # creations that went unanswered, and have now been found

    @property
    def marker(self) -> Marker | None:
        return self.issue.marker if self.issue else None


@dataclass(frozen=True)
class Facts:
    """All that is known of one watch at one moment."""

    watch: Watch
    now: datetime
    repository: Repository
    branch: str
    tracker: Tracker
    workflow: Workflow | None = None  # None: its file was deleted or renamed
    ended: Literal["", "archived", "branch_deleted"] = ""  # nothing can run any more
    successor: str = ""  # then, the file that it may have become
    file: WorkflowFile | None = None  # None: it cannot be parsed
    file_problem: str = ""
    events: tuple[str, ...] = ()
    runs: tuple[Run, ...] = ()  # the newest that count, back past the deciding run; newest first
    results: Mapping[int, Result] = field(default_factory=dict)  # by run id; these stand as stored
    opened: frozenset[int] = frozenset()  # the ids of the runs whose jobs have been read
    carryover: Carryover = field(default_factory=Carryover)  # from the run before the oldest
    earlier: Earlier = field(default_factory=Earlier)
    recent: tuple[Run, ...] = ()  # the workflow's newest, whether they count or not
    schedule_since: datetime | None = None
    spends: tuple[Write, ...] = ()  # the bot's dispatches and re-runs, oldest first
    own: frozenset[int] = frozenset()  # runs that it dispatched with the watch's inputs
    identified: tuple[Write, ...] = ()  # dispatches whose runs have only now been found
    dispatch_target_runs: tuple[Run, ...] = ()  # the newest of a separate `dispatch.workflow`
    snooze: Snooze | None = None
    bisect: Bisect | None = None  # the watch's latest search
    probes: frozenset[int] = frozenset()  # the runs that are probes of any search, or may be
    only_watch: bool = True  # the bot has no other

    @property
    def schedules(self) -> tuple[Schedule, ...]:
        """The schedules that the watch follows. GitHub runs them on the default branch only."""
        followed = "schedule" in self.events and self.branch == self.repository.default_branch
        return self.file.schedules if self.file and followed else ()

    @property
    def snoozed_until(self) -> datetime | None:
        return self.snooze.until if self.snooze and self.snooze.until > self.now else None


def default_events(file: WorkflowFile | None, seen: Collection[str]) -> tuple[str, ...]:
    """The events that a watch follows unless told. Past runs stand in for an unreadable file."""
    triggers = file.events if file else seen
    for event in ("schedule", "push"):
        if event in triggers:
            return (event,)
    return ("workflow_dispatch",)


def counts(run: Run, facts: Facts) -> bool:
    """Whether a run speaks for the watch. A fork's does not, though its branch has that name."""
    if run.from_fork or run.branch != facts.branch or run.id in facts.probes:
        return False
    if run.event in facts.events or run.id in facts.own:
        return True
    if run.event == "workflow_dispatch":  # GitHub does not tell which inputs a run was given
        return bool(facts.file and not facts.file.inputs) or _has_counted(run, facts.tracker.marker)
    return _rejected(run, facts.file)


def _has_counted(run: Run, marker: Marker | None) -> bool:
    """Whether the issue rests on the run. Inputs that the file gained since do not undo that."""
    return bool(marker and run.id in (marker.green, marker.run and marker.run.id))


def _rejected(run: Run, file: WorkflowFile | None) -> bool:
    """Whether it is the failed `push` run that a broken file gives, whatever its triggers are."""
    if not (run.event == "push" and run.named_by_path and run.conclusion in FAILED):
        return False
    return not file or file.name != file.path or "push" not in file.events
