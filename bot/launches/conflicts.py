"""Finds the live runs that a new run would cancel."""

from dataclasses import dataclass, replace
from datetime import datetime

from bot.core.repos import Repository
from bot.core.runs import Run
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.called import read_called
from bot.github.catalog import Catalog
from bot.workflow import Collision, RunContext, can_cancel, collision

_ON_A_BRANCH = ("schedule", "push", "workflow_dispatch", "repository_dispatch", "workflow_run")


@dataclass(frozen=True)
class Conflict:
    run: Run
    collision: Collision

    def __str__(self) -> str:
        verb = "would" if self.collision.certain else "might"
        group = self.collision.group
        return f"it {verb} cancel the live run {self.run.url} (concurrency group {group})"


def find_conflicts(
    catalog: Catalog,
    api: Api,
    repository: Repository,
    workflow_id: int,
    new: RunContext,
    now: datetime,
) -> tuple[Conflict, ...]:
    """The live runs, of any workflow, that the new run would cancel."""
    called = read_called(catalog, api, new.file, new.sha or repository.default_branch)
    new = replace(new, called=called)
    if not can_cancel(new):
        return ()
    found = []
    for run in runs.unfinished(api, workflow_id):
        if run.is_live(now) and run.path.startswith(repos.WORKFLOWS):
            # Reading each pull request's own copy of each file would cost too much.
            near = run.workflow_id == workflow_id and not run.event.startswith("pull_request")
            ref = run.sha if near else repository.default_branch
            if hit := _collision(api, new, run, context_of(catalog, api, run, ref)):
                found.append(Conflict(run, hit))
    return tuple(found)


def context_of(catalog: Catalog, api: Api, run: Run, ref: str) -> RunContext:
    """What a run's concurrency groups are worked out from."""
    parsed = catalog.file(api, run.path, ref) or catalog.file(api, run.path, run.sha)
    file = parsed.file if parsed else None
    return RunContext(
        file=file,
        repository=api.repo,
        event=run.event,
        ref=f"refs/heads/{run.branch}" if run.event in _ON_A_BRANCH else None,
        sha=None if run.event.startswith("pull_request") else run.sha,  # theirs is a merge commit
        run_id=run.id,
        run_number=run.number,
        actor=run.actor,
        waiting=run.status == "pending",
        head_ref=run.branch,
        called=read_called(catalog, api, file, ref),
    )


def _collision(api: Api, new: RunContext, run: Run, live: RunContext) -> Collision | None:
    if live.ref and new.ref == f"refs/tags/{run.branch}":  # a run does not say it is a tag's
        live = replace(live, ref=new.ref)
    if hit := collision(new, live):
        return hit
    # A job can be pending while its run is not. That takes a request, so it is asked last.
    if hit := collision(new, replace(live, waiting=True)):
        jobs = runs.with_jobs(api, run).jobs or ()
        return hit if any(job.status == "pending" for job in jobs) else None
    return None
