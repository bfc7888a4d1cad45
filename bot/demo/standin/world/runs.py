"""A workflow run and its attempts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Protocol

from bot.demo.standin.world.artifacts import Artifact, Upload, stored
from bot.demo.standin.world.core import PERSON, World, atomic
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.jobs import Job, JobRecord, job_times, overall
from bot.demo.standin.world.pulls import PullRequest, PullRequestHost


class WorkflowOfRun(Protocol):
    """What a run needs of its workflow."""

    id: int
    file: str
    runs: list["Run"]

    @property
    def repo(self) -> "RunHost": ...
    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...


@dataclass(frozen=True)
class Attempt:
    run: "Run" = field(repr=False)
    number: int
    actor: str
    started_at: datetime
    updated_at: datetime
    status: str = "queued"
    conclusion: str | None = None
    jobs: tuple[JobRecord, ...] = ()


@dataclass(eq=False)
class Run:
    world: World = field(repr=False)
    workflow: WorkflowOfRun = field(repr=False)
    id: int
    number: int
    event: str
    branch: str
    commit: Commit = field(repr=False)
    fork: bool
    actor: str
    created_at: datetime
    title: str | None
    inputs: dict[str, Any]
    jobs_are_made_up: bool  # The script named none, so the first it names replace them.
    attempts: list[Attempt] = field(default_factory=list, repr=False)
    artifacts: list[Artifact] = field(default_factory=list, repr=False)
    pull_request: PullRequest | None = field(default=None, repr=False)
    refuses_cancel: bool = False  # As some runs do that are stuck.

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def attempt(self) -> int:
        return self.latest.number

    @property
    def status(self) -> str:
        return self.latest.status

    @property
    def conclusion(self) -> str | None:
        return self.latest.conclusion

    @property
    def jobs(self) -> tuple[JobRecord, ...]:
        return self.latest.jobs

    @property
    def html_url(self) -> str:
        return f"{self.workflow.repo.html_url}/actions/runs/{self.id}"

    @property
    def tested(self) -> Commit:
        """The commit that an input names by its sha, or else the one that the run started on."""
        commits = self.workflow.repo.git.commits
        return next(
            (commits[v] for v in map(str, self.inputs.values()) if v in commits), self.commit
        )

    @atomic
    def upload(
        self,
        name: str,
        content: Upload,
        *,
        kept: timedelta = timedelta(days=90),
        at: datetime | None = None,
    ) -> Artifact:
        """Add an artifact to the latest attempt: a zip of {path: content}, or one raw file."""
        at = at or (self.latest.updated_at if self.conclusion else self.world.now())
        artifact = Artifact(self.world.next_id(), name, stored(content), at, at + kept)
        self.artifacts.append(artifact)
        self.workflow.repo.runs_by_artifact[artifact.id] = self
        return artifact

    @atomic
    def update(self, jobs: Sequence[Job], status: str | None = None) -> "Run":
        """Move a live run on. Jobs are matched by name; those not named stay as they are."""
        records = self._merged(jobs, self.world.now())
        states = {record.spec.status for record in records if not record.carried}
        if states & {"in_progress", "completed"}:
            states = {"in_progress"}
        status = status or (states.pop() if len(states) == 1 else "queued")
        return self._set(records, status, None, self.world.now())

    @atomic
    def finish(
        self,
        conclusion: str | None = None,
        jobs: Sequence[Job] | None = None,
        *,
        ago: timedelta = timedelta(0),
    ) -> "Run":
        """End the run. Unfinished jobs end as it does or, if other jobs are named, pass."""
        end = self.world.now() - ago
        if conclusion == "startup_failure" and jobs is None:
            jobs = []
        never_began = self.status == "pending" and not self.jobs
        if never_began and jobs is None and conclusion in (None, "success", "failure"):
            jobs = [Job(conclusion=conclusion)]
        records = self.jobs if jobs is None else self._merged(jobs, end)
        rest = conclusion if jobs is None and conclusion != "stale" else None
        records = tuple(
            self._record(replace(old.spec, status="completed", conclusion=rest), old, end)
            if old.spec.status != "completed"
            else old
            for old in records
        )
        conclusion = conclusion or overall([record.spec for record in records])
        return self._set(records, "completed", conclusion, end)

    @atomic
    def cancel(self, by: str | None = PERSON) -> "Run":
        """Cancel as a person or, with `by=None`, as a newer run of its concurrency group."""
        why = (Job.cancelled_by(by) if by else Job.superseded()).annotations
        jobs = [
            replace(
                job,
                status="completed",
                conclusion="cancelled",
                annotations=why,
                runner=job.runner if job.got_runner else "",
            )
            if job.status != "completed"
            else job
            for job in (record.spec for record in self.jobs)
        ]
        return self.finish("cancelled", jobs)

    @atomic
    def rerun(
        self,
        conclusion: str | None = None,
        jobs: Sequence[Job] | None = None,
        *,
        by: str = PERSON,
        failed_only: bool = True,
        only: Sequence[str] | None = None,
    ) -> "Run":
        """Queue a new attempt; given a conclusion or jobs, finish it too."""
        now, before = self.world.now(), self.jobs
        self.attempts.append(Attempt(self, self.attempt + 1, by, now, now))
        if only is None and not failed_only:  # Only a partial re-run keeps earlier uploads.
            self.artifacts = []
        records = []
        for old in before:
            spec = old.spec
            passed = failed_only and spec.result == "success"
            if passed if only is None else spec.name not in only:
                new_id, number = self.world.next_id(), self.attempt
                carried = replace(old, id=new_id, attempt=number, created_at=now, carried=True)
                records.append(carried)
            else:
                records.append(self._record(spec.queued_again()))
        self._set(tuple(records), "queued", None, now)
        return self if conclusion is None and jobs is None else self.finish(conclusion, jobs)

    @atomic
    def delete(self) -> None:
        repo = self.workflow.repo
        self.workflow.runs.remove(self)
        repo.runs.remove(self)
        del repo.runs_by_id[self.id]

    def _merged(self, jobs: Sequence[Job], end: datetime) -> tuple[JobRecord, ...]:
        unnamed: dict[str, list[JobRecord]] = defaultdict(list)  # Two jobs can share a name.
        for record in self.jobs:
            unnamed[record.spec.name].append(record)
        records = []
        for job in jobs:
            old = unnamed[job.name].pop(0) if unnamed[job.name] else None
            keep = old and (old.spec == job or (old.carried and old.spec.result == job.result))
            records.append(old if old and keep else self._record(job, old, end))
        if self.jobs and self.jobs_are_made_up:
            self.jobs_are_made_up = False
        else:
            records += [record for namesakes in unnamed.values() for record in namesakes]
        return tuple(sorted(records, key=lambda record: record.id)) if jobs else ()

    def _record(
        self, job: Job, old: JobRecord | None = None, end: datetime | None = None
    ) -> JobRecord:
        job_id, created = old.id if old else self.world.next_id(), self.latest.started_at
        return JobRecord(job_id, job, self.attempt, created, *job_times(job, created, old, end))

    def _set(
        self, jobs: tuple[JobRecord, ...], status: str, conclusion: str | None, at: datetime
    ) -> "Run":
        self.attempts[-1] = replace(
            self.latest, jobs=jobs, status=status, conclusion=conclusion, updated_at=at
        )
        self.workflow.repo.runs_by_job.update((job.id, self) for job in jobs)
        return self


@dataclass(eq=False, repr=False)
class RunHost(PullRequestHost):
    """The part of a repository that holds its runs."""

    runs: list[Run] = field(default_factory=list)  # Oldest first.
    runs_by_id: dict[int, Run] = field(default_factory=dict)
    runs_by_job: dict[int, Run] = field(default_factory=dict)
    runs_by_artifact: dict[int, Run] = field(default_factory=dict)
    stale_index: list[Attempt] | None = None

    @atomic
    def freeze_run_index(self) -> None:
        """Filtered run listings keep showing this moment; unfiltered ones stay right."""
        self.stale_index = [run.latest for run in self.runs]

    def thaw_run_index(self) -> None:
        self.stale_index = None
