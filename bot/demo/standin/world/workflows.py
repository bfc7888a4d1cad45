"""A workflow: its file, its state, and the runs that a script gives it."""

from bisect import insort
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from bot.demo.standin.world.core import PERSON, World, atomic
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.jobs import Job
from bot.demo.standin.world.pulls import PullRequest
from bot.demo.standin.world.runs import Attempt, Run, RunHost
from bot.demo.standin.world.triggers import parse

NIGHTLY = """\
name: Nightly
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
jobs:
  test:
    runs-on: [self-hosted, gpu]
    steps:
      - name: Run tests
        run: ./ci.sh
"""


@dataclass(frozen=True)
class Dispatch:
    ref: str
    inputs: dict[str, Any]
    by: str
    run: Run


@dataclass(eq=False)
class Workflow:
    world: World = field(repr=False)
    repo: "WorkflowHost" = field(repr=False)
    id: int
    file: str
    created_at: datetime
    updated_at: datetime
    state: str = "active"
    next_number: int = 1
    cancels_in_progress: bool = False
    on_dispatch: Callable[[Run], object] | None = None
    on_rerun: Callable[[Run], object] | None = None
    runs: list[Run] = field(default_factory=list, repr=False)
    dispatches: list[Dispatch] = field(default_factory=list, repr=False)
    reruns: list[Run] = field(default_factory=list, repr=False)
    one_at_a_time: bool = False  # Dispatches go through `enqueue`.
    on_push: Callable[[Run], object] | None = (
        None  # A branch or pull request of the API started it.
    )

    @property
    def path(self) -> str:
        return f".github/workflows/{self.file}"

    @property
    def name(self) -> str:
        return str(parse(self.repo.head().tree.get(self.path, b"")).get("name") or self.path)

    def triggers(self, commit: Commit) -> dict[str, Any]:
        on = parse(commit.tree.get(self.path, b"")).get("on") or {}
        if isinstance(on, dict):
            return on
        return dict.fromkeys([on] if isinstance(on, str) else on)

    def edit(self, text: str | bytes, *, branch: str | None = None) -> Commit:
        return self.repo.commit(f"Update {self.file}", {self.path: text}, branch=branch)

    def disable(self, reason: str = "manually") -> None:
        """Turn it off. The reason is "manually", "inactivity" or "fork"."""
        self._become(f"disabled_{reason.removeprefix('disabled_')}")

    def enable(self) -> None:
        self._become("active")

    @atomic
    def delete(self) -> None:
        self.repo.commit(f"Delete {self.file}", {self.path: None})
        self._become("deleted")

    @atomic
    def rename(self, file: str) -> "Workflow":
        """Rename its file. GitHub takes that for a new workflow, which is returned."""
        content = self.repo.head().tree[self.path]
        self.delete()
        return self.repo.workflow(file, content)

    @atomic
    def start(
        self,
        jobs: Sequence[Job] | None = None,
        *,
        status: str | None = None,
        event: str | None = None,
        branch: str | None = None,
        commit: Commit | None = None,
        fork: bool = False,
        actor: str = PERSON,
        title: str | None = None,
        inputs: dict[str, Any] | None = None,
        ago: timedelta = timedelta(0),
        pull_request: PullRequest | None = None,
    ) -> Run:
        """A live run, created `ago`. Its status follows from its jobs unless given."""
        repo, created = self.repo, self.world.now() - ago
        if pull_request:
            event, commit = event or "pull_request", commit or pull_request.head
            branch, fork = pull_request.branch, pull_request.fork
        branch = branch or repo.default_branch
        commit = commit or repo.head(branch)
        run = Run(
            self.world,
            self,
            id=self.world.next_id(),
            number=self.next_number,
            event=event or ("pull_request" if fork else self._usual_event(commit)),
            branch=branch,
            commit=commit,
            fork=fork,
            actor=actor,
            created_at=created,
            title=title,
            inputs=inputs or {},
            jobs_are_made_up=jobs is None,
            pull_request=pull_request,
        )
        run.attempts.append(Attempt(run, 1, actor, created, created))
        self.next_number += 1
        self.runs.append(run)
        insort(repo.runs, run, key=lambda other: other.created_at)
        repo.runs_by_id[run.id] = run
        return run.update([Job(status=status or "in_progress")] if jobs is None else jobs, status)

    @atomic
    def run(
        self,
        /,
        conclusion: str | None = None,
        jobs: Sequence[Job] | None = None,
        *,
        took: timedelta | None = None,
        ago: timedelta = timedelta(0),
        **how: Any,
    ) -> Run:
        """A run that finished `ago`. Takes the keywords of `start` too."""
        if took is None:
            spans = (job.waited + (job.took or timedelta(minutes=10)) for job in jobs or ())
            took = max(spans, default=timedelta(minutes=10))
        run = self.start(None if jobs is None else [], ago=ago + took, **how)
        return run.finish(conclusion, jobs, ago=ago)

    @atomic
    def enqueue(self, /, jobs: Sequence[Job] | None = None, **how: Any) -> Run:
        """Start a run in a concurrency group of one for each branch. Takes `start`'s keywords.

        Behind a live run it is pending, with no jobs, and the one that was pending is dropped.
        """
        live = self.live_runs(how.get("branch") or self.repo.default_branch)
        for run in live:
            if run.status == "pending":
                run.cancel(by=None)
        if all(run.conclusion for run in live):
            return self.start(jobs, **how)
        how["status"] = "pending"
        return self.start([], **how)

    def live_runs(self, branch: str) -> list[Run]:
        """The unfinished runs on a branch, without those of forks."""
        return [r for r in self.runs if not r.conclusion and r.branch == branch and not r.fork]

    def _usual_event(self, commit: Commit) -> str:
        triggers = self.triggers(commit)
        usual = ("schedule", "push", "workflow_dispatch")
        return next((event for event in usual if event in triggers), "push")

    @atomic
    def _become(self, state: str) -> None:
        self.state, self.updated_at = state, self.world.now()


@dataclass(eq=False, repr=False)
class WorkflowHost(RunHost):
    """The part of a repository that holds its workflows."""

    workflows: list[Workflow] = field(default_factory=list)

    @atomic
    def workflow(
        self,
        file: str = "nightly.yml",
        text: str | bytes = NIGHTLY,
        *,
        branch: str | None = None,
        ago: timedelta = timedelta(0),
    ) -> Workflow:
        """Commit a workflow file. The same name again, on any branch, is the same workflow."""
        files = {f".github/workflows/{file}": text}
        at = self.commit(f"Write {file}", files, branch=branch, ago=ago).at
        workflow = self.find_workflow(file)
        if not workflow:
            workflow = Workflow(self.world, self, self.world.next_id(), file, at, at)
            self.workflows.append(workflow)
        return workflow

    def find_workflow(self, key: str) -> Workflow | None:
        """By file name or id. A deleted workflow answers to its id alone."""
        for workflow in self.workflows:
            if key == str(workflow.id) or (key == workflow.file and workflow.state != "deleted"):
                return workflow
        return None
