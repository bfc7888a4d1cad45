"""Workflow runs and their jobs, as GitHub reports them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.core.privacy import Public, wholly_public

RECENT_RUNS = 30  # how many runs a page shows, and how far back details are read unasked
RERUN_WITHIN = timedelta(days=30)  # of a run's start, as GitHub allows
FAILED = ("failure", "timed_out", "startup_failure")
# A run can hang on as "queued" for weeks. No job may last this long, so it is no longer alive.
LONGEST_LIFE = timedelta(days=5)


@wholly_public
@dataclass(frozen=True)
class Step:
    name: str
    conclusion: str | None  # None if it never ended


@dataclass(frozen=True)
class Job:
    id: int
    name: Public[str]
    status: Public[str]
    conclusion: Public[str | None]
    url: Public[str]
    created_at: datetime
    started_at: datetime
    completed_at: datetime | None = None
    runner: Public[str] = ""
    labels: Public[tuple[str, ...]] = ()
    steps: Public[tuple[Step, ...]] = ()
    annotations: tuple[str, ...] = ()  # empty if there are none, or the token may not read them

    @property
    def started(self) -> bool:
        """Whether a runner took it. Its start time does not tell, as a queued job has one too."""
        return bool(self.runner or self.steps)

    @property
    def skipped_something(self) -> bool:
        return "skipped" in (self.conclusion, *(step.conclusion for step in self.steps))

    @property
    def failed_step(self) -> str | None:
        for conclusions in (FAILED, ("cancelled", None)):
            for step in self.steps:
                if step.conclusion in conclusions:
                    return step.name
        return None

    @property
    def duration(self) -> timedelta:
        return max(timedelta(), (self.completed_at or self.started_at) - self.started_at)


@dataclass(frozen=True)
class Run:
    """One attempt of a run. Listings give the newest; `earlier` holds those before it."""

    id: int
    workflow_id: int
    number: int
    attempt: int
    event: str
    branch: str
    sha: str
    status: str
    conclusion: str | None
    url: str
    created_at: datetime
    started_at: datetime
    updated_at: datetime
    path: str = ""
    actor: str = ""
    triggering_actor: str = ""
    from_fork: bool = False
    fork_owner: str = ""  # empty too if the fork has been deleted
    named_by_path: bool = False  # GitHub does this when it cannot read the workflow file
    outdated: bool = False  # its commit is older than that of a green run before it
    provisional: bool = False  # an earlier attempt or an annotation could not be read this time
    jobs: tuple[Job, ...] | None = None  # None until they are read
    earlier: tuple["Run", ...] = ()  # newest first

    @property
    def finished(self) -> bool:
        return self.status == "completed"

    @property
    def progress(self) -> tuple[int, bool, datetime]:
        """A key that orders two sightings of one run, so that a stale listing never wins."""
        return self.attempt, self.finished, self.updated_at

    def is_live(self, now: datetime) -> bool:
        return not self.finished and now - self.started_at < LONGEST_LIFE


@dataclass(frozen=True)
class Artifact:
    """One upload. It names no job or attempt, and its name can repeat within a run."""

    id: int
    name: str
    size: int  # as listed: of the zip, or for older uploads of the files in it
    created_at: datetime | None  # the only clue to the attempt that made it
    expired: bool = False
    sha256: str | None = None  # of the download; older uploads have none


@wholly_public
@dataclass(frozen=True, slots=True)
class RunRef:
    """An attempt of a run in which a failure was seen to fail or to pass."""

    id: int
    number: int
    attempt: int
    sha: str
    url: str
    at: datetime

    @classmethod
    def of(cls, run: Run) -> "RunRef":
        return cls(run.id, run.number, run.attempt, run.sha, run.url, run.created_at)

    @property
    def place(self) -> tuple[int, int]:
        """A key that orders attempts."""
        return self.number, self.attempt


def as_it_ran(job: Job, run: Run) -> Job:
    """The job in the attempt that really ran it.

    A partial re-run lists the other jobs under new ids, but their logs stay with the old.
    """
    if job.started_at >= run.started_at:
        return job
    earlier = (other for attempt in reversed(run.earlier) for other in attempt.jobs or ())
    return next((o for o in earlier if (o.name, o.started_at) == (job.name, job.started_at)), job)
