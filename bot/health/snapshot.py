"""What a pass has read of a watch, and which of a workflow's runs count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import product, starmap
from typing import Literal

from bot.config.watch import Watch
from bot.core.names import subject_of
from bot.core.repos import Repository, Workflow
from bot.core.runs import FAILED, Job, Run
from bot.core.writes import Write
from bot.health.records import Carryover, Earlier, Result, RunMark
from bot.health.status import Snooze
from bot.workflow import Called, Schedule, WorkflowFile, may_fail


@dataclass(frozen=True)
class Reported:
    """The runs that the watch's latest issue rests on."""

    is_open: bool = False
    run: RunMark | None = None  # the deciding run
    green: int | None = None  # the id of the last green run that the trouble outlasted
    missed_since: datetime | None = None  # when the run was due that it has told of as missed
    stuck_since: datetime | None = None  # if that is the state which it tells of

    @property
    def open_run(self) -> RunMark | None:
        return self.run if self.is_open else None


@dataclass(frozen=True)
class Snapshot:
    """A watch's repository, workflow and runs at one moment."""

    watch: Watch
    now: datetime
    repository: Repository
    branch: str
    identity: str  # the bot's login
    reported: Reported = field(default_factory=Reported)
    workflow: Workflow | None = None  # None: its file was deleted or renamed
    ended: Literal["", "archived", "branch_deleted"] = ""  # nothing can run any more
    successor: str = ""  # then, the file that it may have become
    file: WorkflowFile | None = None  # None: it cannot be parsed
    file_problem: str = ""
    called: Called = field(default_factory=dict)
    tolerated: frozenset[str] = frozenset()  # the jobs that have failed in green runs
    events: tuple[str, ...] = ()
    runs: tuple[Run, ...] = ()  # the newest that count, back past the deciding run; newest first
    results: Mapping[int, Result] = field(default_factory=dict)  # by run id; these stand as stored
    opened: frozenset[int] = frozenset()  # the ids of the runs whose jobs have been read
    carryover: Carryover = field(default_factory=Carryover)  # from the run before the oldest
    earlier: Earlier = field(default_factory=Earlier)
    recent: tuple[Run, ...] = ()  # the workflow's newest, whether they count or not
    schedule_since: datetime | None = None
    on_time_at: datetime | None = None  # when an earlier release last found no job overdue
    # These two are read only while a run is late: by run id, and from other workflows.
    former_schedules: Mapping[int, tuple[Schedule, ...]] = field(default_factory=dict)
    delay_elsewhere: timedelta = timedelta()
    spends: tuple[Write, ...] = ()  # the bot's dispatches and re-runs, oldest first
    own: frozenset[int] = frozenset()  # runs that it dispatched with the watch's inputs
    identified: tuple[Write, ...] = ()  # dispatches whose runs have only now been found
    dispatch_target_runs: tuple[Run, ...] = ()  # the newest of a separate `dispatch.workflow`
    snooze: Snooze | None = None
    probes: frozenset[int] = frozenset()  # the runs that are probes of any search, or may be

    @property
    def schedules(self) -> tuple[Schedule, ...]:
        """The schedules that the watch follows. GitHub runs them on the default branch only."""
        followed = "schedule" in self.events and self.branch == self.repository.default_branch
        return self.file.schedules if self.file and followed else ()

    @property
    def subjects(self) -> tuple[str, ...]:
        """The watch's subject, as the config spells it and as GitHub does."""
        watch, is_default = self.watch, self.branch == self.repository.default_branch
        workflows = (watch.workflow, self.workflow.file_name if self.workflow else watch.workflow)
        branches = (self.branch, None if is_default else self.branch)
        spellings = product((watch.repo, self.repository.name), workflows, branches)
        return tuple(sorted(set(starmap(subject_of, spellings))))

    @property
    def snoozed_until(self) -> datetime | None:
        return self.snooze.until if self.snooze and self.snooze.until > self.now else None

    def may_fail(self, job: Job, run: Run) -> bool:
        """Whether that job of the run has `continue-on-error`, by the files or else by the past."""
        told = may_fail(job.name, self.file, self.called, run.event)
        return job.name in self.tolerated if told is None else told


def default_events(file: WorkflowFile | None, seen: Collection[str]) -> tuple[str, ...]:
    """The events that a watch follows unless told. Past runs stand in for an unreadable file."""
    triggers = file.events if file else seen
    for event in ("schedule", "push"):
        if event in triggers:
            return (event,)
    return ("workflow_dispatch",)


def counts(run: Run, snapshot: Snapshot) -> bool:
    """Whether a run speaks for the watch. A fork's does not, though its branch has that name."""
    if run.from_fork or run.branch != snapshot.branch or run.id in snapshot.probes:
        return False
    if run.event in snapshot.events or run.id in snapshot.own:
        return True
    if run.event == "workflow_dispatch":  # GitHub does not tell which inputs a run was given
        return bool(snapshot.file and not snapshot.file.inputs) or _has_counted(
            run, snapshot.reported
        )
    return _rejected(run, snapshot.file)


def _has_counted(run: Run, reported: Reported) -> bool:
    """Whether the issue rests on the run. Inputs that the file gained since do not undo that."""
    return run.id in (reported.green, reported.run and reported.run.id)


def _rejected(run: Run, file: WorkflowFile | None) -> bool:
    """Whether it is the failed `push` run that a broken file gives, whatever its triggers are."""
    if not (run.event == "push" and run.named_by_path and run.conclusion in FAILED):
        return False
    return not file or file.name != file.path or "push" not in file.events
