"""Finds a watch's workflow and its file."""

from dataclasses import replace

from bot.core.errors import BadInput, nearest
from bot.github import refs, repos
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.health.snapshot import Snapshot


def with_workflow(
    snapshot: Snapshot, catalog: Catalog, api: Api, *, seen: bool, fresh: bool
) -> Snapshot:
    """Adds the workflow and its file, or a likely successor if one that was `seen` is gone."""
    if snapshot.repository.archived:
        return replace(snapshot, ended="archived")
    name = snapshot.watch.workflow
    workflow = catalog.workflow(api, name, fresh)
    if workflow and not workflow.path.startswith(repos.WORKFLOWS):  # Dependabot's, or Pages'
        return replace(snapshot, workflow=workflow)
    if workflow and (parsed := catalog.file(api, workflow.path, snapshot.branch, fresh)):
        return replace(snapshot, workflow=workflow, file=parsed.file, file_problem=parsed.problem)
    if _branch_was_deleted(snapshot, api, seen=seen):
        return replace(snapshot, ended="branch_deleted")
    if seen or _issues_workflow_is_gone(snapshot, catalog, api):
        names = [path.rpartition("/")[2] for path in catalog.versions(api, snapshot.branch)]
        return replace(snapshot, successor=nearest(name, names) or "")
    if workflow:
        raise BadInput(f"{api.repo} has no {workflow.path} on a branch {snapshot.branch!r}")
    raise catalog.no_such_workflow(api, name)


def _branch_was_deleted(snapshot: Snapshot, api: Api, *, seen: bool) -> bool:
    """Whether the branch was there and is gone. One that never was is a slip in the config."""
    run = snapshot.reported.run
    was_there = seen or bool(run and run.branch == snapshot.branch)
    is_default = snapshot.branch == snapshot.repository.default_branch
    return was_there and not is_default and not refs.branch_tip(api, snapshot.branch)


def _issues_workflow_is_gone(snapshot: Snapshot, catalog: Catalog, api: Api) -> bool:
    """Whether the open issue's workflow was removed. If not, it is the config that is wrong."""
    if not snapshot.reported.is_open:
        return False
    files = catalog.versions(api, snapshot.repository.default_branch)
    present = {workflow.id for workflow in catalog.workflows(api) if workflow.path in files}
    return not ((run := snapshot.reported.run) and run.workflow in present)
