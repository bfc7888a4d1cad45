"""What one run shows, and what a watch's runs show together."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from bot.core.runs import Job, Run


class State(StrEnum):
    """A watch's health, worst first. Where several hold, the first wins."""

    UNKNOWN = "unknown"
    DISABLED = "disabled"
    STUCK = "stuck"
    MISSED = "missed"
    FAILING = "failing"
    HOLLOW = "hollow"
    REGRESSED = "regressed"
    PASSING = "passing"
    NEW = "new"

    @property
    def healthy(self) -> bool:
        return self in (State.PASSING, State.NEW)


class Ending(StrEnum):
    """Why a job did not pass."""

    FAILED = "failed"
    TIMEOUT = "timeout"
    NO_RUNNER = "no_runner"
    RUNNER_LOST = "runner_lost"
    BILLING = "billing"
    GITHUB_FAULT = "github_fault"
    SUPERSEDED = "superseded"
    PERSON = "person"
    WORKFLOW = "workflow"  # a workflow cancelled the run, as one does that finds nothing to do
    FAIL_FAST = "fail_fast"


@dataclass(frozen=True)
class JobEnding:
    """A job that failed or was cancelled, and why."""

    job: Job
    ending: Ending
    guessed: bool = False  # from steps and times, for want of an annotation


@dataclass(frozen=True)
class Wait:
    """A job that waits for a runner, or that was cancelled while it waited."""

    job: Job
    since: datetime
    guessed: bool = False


@dataclass(frozen=True)
class SummedWait:
    """How long one job has waited for a runner, over runs that superseded one another."""

    since: datetime
    total: timedelta


@dataclass(frozen=True)
class Carryover:
    """What the runs so far hand on to the judgement of the next one."""

    # Jobs that failed or got no runner and have not run since, each with the step that failed.
    unproven: tuple[tuple[str, str], ...] = ()
    waits: dict[str, SummedWait] = field(default_factory=dict)  # by job name
    # When each piece of work that only some runs do was last done. See `occasional.py`.
    last_done: dict[str, datetime] = field(default_factory=dict)
    failed_unjudged: tuple[str, ...] = ()  # the jobs that have failed in cancelled runs since


@dataclass(frozen=True)
class Result:
    """A run's outcome as it is stored, so that later passes need not load the run's jobs."""

    state: State | None
    detail: str = ""
    attempt: int = 1  # the one that gave the result
    flaky: bool = False
    removed: tuple[str, ...] = ()
    carryover: Carryover = field(default_factory=Carryover)


@dataclass(frozen=True)
class Outcome:
    """What a run shows. `run` is its latest attempt that has a result."""

    run: Run
    state: State | None  # None: it decides nothing
    detail: str = ""
    endings: tuple[JobEnding, ...] = ()
    waits: tuple[Wait, ...] = ()
    lacking: tuple[str, ...] = ()  # jobs or steps that should have run
    removed: tuple[str, ...] = ()  # jobs that failed before and no longer exist
    flaky: bool = False  # it passed, after an attempt that failed
    carryover: Carryover = field(default_factory=Carryover)

    @property
    def result(self) -> Result:
        return Result(
            self.state, self.detail, self.run.attempt, self.flaky, self.removed, self.carryover
        )


@dataclass(frozen=True)
class Earlier:
    """A summary of the stored runs that are older than those which a pass has loaded."""

    green: bool = False  # whether the newest of them that has a result passed
    streak: int = 0  # how many in a row are like it
    since: datetime | None = None  # when the first of those was created
    last_green: Run | None = None
    open_ended: bool = False  # that streak may go on in runs that the bot has not read


@dataclass(frozen=True)
class Verdict:
    """A watch's state, with the runs that it rests on."""

    state: State
    reason: str
    detail: str = ""  # which way the state came about; the templates choose their words by it
    since: datetime | None = None
    latest_at: datetime | None = None  # when the newest run or slot behind the verdict began
    overdue_jobs: str = ""  # if it is only their run that is missed
    deciding: Outcome | None = None
    last_green: Run | None = None
    streak: tuple[Outcome, ...] = ()  # the deciding run and the loaded ones like it, newest first
    streak_length: int = 0  # with the older runs that were not loaded
    streak_is_longer: bool = False  # it may go on in runs that the bot has not read
    flaky: bool = False
    history: tuple[Outcome, ...] = ()  # the loaded runs, newest first
    stuck_run: Run | None = None
    waits: tuple[Wait, ...] = ()
    by_runs: "Verdict | None" = None  # what the ended runs alone show, if something outranks that

    @property
    def run(self) -> Run | None:
        """The deciding run: the newest that has a result."""
        return self.deciding.run if self.deciding else None


@dataclass(frozen=True)
class Coverage:
    """How far a watch's stored runs reach. It tells a pass what is left to read."""

    counted_by: str = ""  # a digest of what decides which runs count
    judged_by: str = ""  # a digest of what decides their results
    home: str = ""  # the repository's URL, with which the stored links begin
    newest_seen: int = 0  # the highest run number seen, whether that run counts or not
    unbroken_from: int = 0  # below this run number, runs may be missing in between
    listed_back: bool = False  # the past has been listed as far back as it is going to be
    complete: bool = False  # and that was to the oldest run that GitHub has
    crowded: bool = False  # most of the workflow's runs do not count, such as pull requests'
    unfiltered_at: datetime | None = None  # when a crowded workflow's whole list was last read
    keep_from: int = 0  # runs from this number on are kept, however old
    subjects: tuple[str, ...] = ()  # as in Snapshot; they go for its failures and numbers too


@dataclass(frozen=True)
class StoredRun:
    """A run without its jobs, and what the store has on it."""

    run: Run
    opened: bool = False  # its jobs are stored
    result: Result | None = None  # None while it is live, or has yet to be judged


@dataclass(frozen=True)
class RunMark:
    """An attempt of a run, as a marker names it."""

    workflow: int
    id: int
    number: int
    attempt: int
    branch: str

    @classmethod
    def of(cls, run: Run) -> "RunMark":
        return cls(run.workflow_id, run.id, run.number, run.attempt, run.branch)

    def is_of_workflow(self, run: Run) -> bool:
        """Whether that run has the same workflow and branch, so that the numbers compare."""
        return (run.workflow_id, run.branch) == (self.workflow, self.branch)
