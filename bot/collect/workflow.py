"""Finds a watch's workflow and its file, and since when its schedule has stood."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from bot.decide.facts import Facts
from bot.github import refs, repos
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected, Unanswered
from bot.model.errors import BadInput, nearest
from bot.model.status import Memory


def with_workflow(facts: Facts, catalog: Catalog, api: Api, *, seen: bool, fresh: bool) -> Facts:
    """Adds the workflow and its file, or a likely successor if one that was `seen` is gone."""
    if facts.repository.archived:
        return replace(facts, ended="archived")
    name = facts.watch.workflow
    workflow = catalog.workflow(api, name, fresh)
    if workflow and not workflow.path.startswith(repos.WORKFLOWS):  # Dependabot's, or Pages'
        return replace(facts, workflow=workflow)
    if workflow and (parsed := catalog.file(api, workflow.path, facts.branch, fresh)):
        return replace(facts, workflow=workflow, file=parsed.file, file_problem=parsed.problem)
    if _branch_was_deleted(facts, api, seen=seen):
        return replace(facts, ended="branch_deleted")
    if seen or _issues_workflow_is_gone(facts, catalog, api):
        names = [path.rpartition("/")[2] for path in catalog.versions(api, facts.branch)]
        return replace(facts, successor=nearest(name, names) or "")
    if workflow:
        raise BadInput(f"{api.repo} has no {workflow.path} on a branch {facts.branch!r}")
    raise catalog.no_such_workflow(api, name)


def with_schedules_noted(memory: Memory, facts: Facts) -> Memory:
    """Notes when the `cron` lines were seen to change. A commit's date can be days before that."""
    if not facts.file:
        return memory
    schedules = tuple(f"{one.cron} {one.timezone}" for one in facts.file.schedules)
    if memory.schedules not in (None, schedules):
        memory = replace(memory, schedules_changed_at=facts.now)
    return replace(memory, schedules=schedules)


def schedule_start(facts: Facts, catalog: Catalog, api: Api) -> datetime | None:
    """Since when today's `cron` lines have stood, unless a run has come from them already."""
    assert facts.workflow
    run = next((run for run in facts.runs if run.event == "schedule"), None)
    with suppress(Unanswered):
        then = catalog.file(api, run.path, run.sha) if run else None
        if then and then.file and then.file.schedules == facts.schedules:
            return facts.schedule_since
    dates = []
    # The schedule is at most as old as the file's last change. Silence is worth telling without it.
    with suppress(Rejected, Unanswered):
        dates = [commit.date for commit in repos.commits(api, facts.branch, facts.workflow.path, 1)]
    return max(filter(None, (*dates, facts.schedule_since)), default=None)


def _branch_was_deleted(facts: Facts, api: Api, *, seen: bool) -> bool:
    """Whether the branch was there and is gone. One that never was is a slip in the config."""
    marker = facts.tracker.marker
    was_there = seen or bool(marker and marker.run and marker.run.branch == facts.branch)
    is_default = facts.branch == facts.repository.default_branch
    return was_there and not is_default and not refs.branch_tip(api, facts.branch)


def _issues_workflow_is_gone(facts: Facts, catalog: Catalog, api: Api) -> bool:
    """Whether the open issue's workflow was removed. If not, it is the config that is wrong."""
    issue = facts.tracker.issue
    if not issue or not issue.is_open:
        return False
    files = catalog.versions(api, facts.repository.default_branch)
    present = {workflow.id for workflow in catalog.workflows(api) if workflow.path in files}
    return not (issue.marker and issue.marker.run and issue.marker.run.workflow in present)
