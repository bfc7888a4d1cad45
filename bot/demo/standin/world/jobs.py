"""A job as a script describes it, and as GitHub then records it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from typing import Any, Literal

Log = str | bytes | Callable[[], Iterator[bytes]] | Literal[404, 410]
EXIT_1 = "Process completed with exit code 1."
TOO_LONG = "The job has exceeded the maximum execution time"
CANCELED = "The operation was canceled."


def go_duration(span: timedelta) -> str:
    minutes, seconds = divmod(int(span.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes}m{seconds}s".removeprefix("0h")


@dataclass(frozen=True)
class Job:
    name: str = "test"
    conclusion: str | None = None  # Default: failure if a step failed, else success.
    status: str = "completed"
    failed_step: str | None = None
    steps: Mapping[str, str] | None = None  # Name: a conclusion, "in_progress" or "queued".
    runner: str = "node-1"
    labels: Sequence[str] = ("self-hosted", "gpu")
    log: Log | None = field(default=None, repr=False)
    gzip: bool = False
    annotations: Sequence[str] | None = None
    waited: timedelta = timedelta(0)
    took: timedelta | None = None  # Default: until the run ends.
    continue_on_error: bool = False  # Its failure does not fail the run.
    needs: Sequence[str] = ()  # When one of these jobs is run again alone, this one is too.

    @property
    def result(self) -> str | None:
        if self.status != "completed":
            return None
        failed = self.failed_step or "failure" in (self.steps or {}).values()
        return self.conclusion or ("failure" if failed else "success")

    @property
    def got_runner(self) -> bool:
        began = self.status in ("in_progress", "completed") and self.result != "skipped"
        return began and bool(self.runner)

    @property
    def step_results(self) -> Mapping[str, str]:
        if self.steps is not None:
            return self.steps
        if not self.got_runner:
            return {}
        rest = "success" if self.result else "queued"
        return {
            "Set up job": "success",
            self.failed_step or "Run tests": self.result or "in_progress",
            "Complete job": rest,
        }

    @property
    def messages(self) -> Sequence[str]:
        if self.annotations is not None:
            return self.annotations
        return [EXIT_1] if self.result == "failure" else []

    def queued_again(self) -> "Job":
        """This job as a re-run queues it, with no trace of how it ended."""
        return Job(
            self.name,
            status="queued",
            runner=self.runner or Job.runner,
            labels=self.labels,
            continue_on_error=self.continue_on_error,
            needs=self.needs,
        )

    @classmethod
    def timed_out(
        cls, name: str = "test", after: timedelta = timedelta(hours=1), **more: Any
    ) -> "Job":
        why = f"{TOO_LONG} of {go_duration(after)}"
        return cls(name, "cancelled", annotations=[why, CANCELED], took=after, **more)

    @classmethod
    def queued_for_a_day(cls, name: str = "test", **more: Any) -> "Job":
        why = f"{TOO_LONG} while awaiting a runner for 24h0m0s"
        return cls(name, "cancelled", annotations=[why], runner="", took=timedelta(days=1), **more)

    @classmethod
    def lost_runner(cls, name: str = "test", **more: Any) -> "Job":
        why = "The self-hosted runner lost communication with the server."
        steps = {"Set up job": "success", "Run tests": "in_progress"}
        return cls(name, "failure", annotations=[why], steps=steps, log=404, **more)

    @classmethod
    def superseded(cls, name: str = "test", group: str = "nightly", **more: Any) -> "Job":
        why = f"Canceling since a higher priority waiting request for {group} exists"
        return cls(name, "cancelled", annotations=[why], **more)

    @classmethod
    def cancelled_by(cls, login: str, name: str = "test", **more: Any) -> "Job":
        return cls(name, "cancelled", annotations=[f"The run was canceled by @{login}."], **more)

    @classmethod
    def fail_fast(cls, name: str = "test", because: str = "test._1", **more: Any) -> "Job":
        why = f'The strategy configuration was canceled because "{because}" failed'
        return cls(name, "cancelled", annotations=[why, CANCELED], **more)


@dataclass(frozen=True)
class JobRecord:
    id: int
    spec: Job
    attempt: int
    created_at: datetime
    started_at: datetime
    completed_at: datetime | None
    carried: bool = False  # Listed under this attempt, but run by an earlier one.
    # No two records share a revision, so an ETag can rest on it.
    revision: int = field(default_factory=count().__next__, init=False, compare=False, repr=False)

    @property
    def log(self) -> Log:
        spec = self.spec
        if self.carried or not self.completed_at or not spec.got_runner:
            return 404
        if spec.log is not None:
            return spec.log
        lines = [f"Runner name: '{spec.runner}'", "##[group]Run ./ci.sh", "./ci.sh", "##[endgroup]"]
        lines += [f"##[error]{message}" for message in spec.messages]
        lines += ["Post job cleanup.", "Cleaning up orphan processes"]
        stamp = f"{self.started_at:%Y-%m-%dT%H:%M:%S}.0000000Z"
        return "\ufeff" + "".join(f"{stamp} {line}\n" for line in lines)


def job_times(
    job: Job, created: datetime, old: JobRecord | None, now: datetime | None
) -> tuple[datetime, datetime | None]:
    """When a job started and ended, given its record so far."""
    # A job that is still queued, or never left the queue, has a started_at all the same.
    started = created + job.waited if job.got_runner else created
    if old and not job.waited:
        picked_up = job.status == "in_progress" and not old.spec.got_runner
        started = now if now and picked_up else max(created, old.started_at)
    if not job.result:
        return started, None
    if job.result == "skipped":
        return started, started
    return started, now if job.took is None else started + job.took


def overall(jobs: Sequence[Job]) -> str:
    """The conclusion of a run with these jobs."""
    results = {
        ("success" if job.continue_on_error else "failure")
        if job.result in ("failure", "timed_out")
        else job.result
        for job in jobs
    }
    ranked = ("failure", "cancelled", "success", "skipped")
    return next((result for result in ranked if result in results), "failure")


def with_dependents(name: str, jobs: Sequence[Job]) -> list[str]:
    """A job's name, and the names of all that need it, directly or through others."""
    names = [name]
    for needed in names:
        names += [job.name for job in jobs if needed in job.needs and job.name not in names]
    return names
