"""Reads which workflows one repository has on the branches that patterns ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.config.patterns import fixed_start, is_glob
from bot.core.errors import BadInput
from bot.core.globs import matches_branch
from bot.fleet.discovery.records import FoundRepo, FoundWorkflow
from bot.github import refs, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected
from bot.workflow.triggers import started_by_push

MOST_BRANCHES = 100  # of one repository; each costs a request whenever the repository has a push
KEEP_DELETED = timedelta(days=30)  # a deleted branch is remembered, so that its issues get closed


def read_branches(
    api: Api, catalog: Catalog, repo: FoundRepo, asked_for: tuple[str, ...], now: datetime
) -> FoundRepo:
    """Returns the record, updated with the workflows that those branches have now."""
    default = repo.repository.default_branch
    workflows = {
        branch: tuple(_workflows(api, catalog, branch, repo.workflows.get(branch, ())))
        for branch in _existing(api, asked_for, default)
    }
    absent = {
        branch: repo.deleted.get(branch, now)
        for branch in repo.workflows.keys() - workflows.keys()
        if any(matches_branch(branch, glob) for glob in asked_for)
    }
    deleted = {branch: at for branch, at in absent.items() if now - at < KEEP_DELETED}
    return replace(
        repo,
        workflows=workflows | {branch: repo.workflows[branch] for branch in deleted},
        deleted=deleted,
        asked_for=asked_for,
        read_at=now,
        pushed_at=repo.repository.pushed_at,
    )


def _existing(api: Api, asked_for: Sequence[str], default: str) -> list[str]:
    found: set[str] = set()
    try:
        for wanted in asked_for:
            if is_glob(wanted):
                listed = refs.branches(api, fixed_start(wanted))
                found.update(branch for branch in listed if matches_branch(branch, wanted))
            elif wanted == default or refs.branch_tip(api, wanted):
                found.add(wanted)
    except Rejected as error:
        if error.status != 409:  # the repository has no commit yet
            raise
    if len(found) > MOST_BRANCHES:
        raise BadInput(
            f"{len(found)} branches match, and the limit is {MOST_BRANCHES}; narrow `branch`"
        )
    return sorted(found)


def _workflows(
    api: Api, catalog: Catalog, branch: str, before: Sequence[FoundWorkflow]
) -> Iterator[FoundWorkflow]:
    """Reads a branch's workflows. A broken file keeps its last record, and so its watch."""
    for path in sorted(catalog.versions(api, branch, fresh=True)):
        name = path.rpartition("/")[2]
        if not name.endswith((".yml", ".yaml")) or not (parsed := catalog.file(api, path, branch)):
            continue
        if file := parsed.file:
            yield FoundWorkflow(name, file.name, file.events, started_by_push(file, branch))
        elif earlier := next((one for one in before if one.file == name), None):
            yield earlier
        else:
            yield FoundWorkflow(
                name, events=("schedule",) if _has_had_a_slot(api, catalog, name) else ()
            )


def _has_had_a_slot(api: Api, catalog: Catalog, name: str) -> bool:
    workflow = next((one for one in catalog.workflows(api) if one.file_name == name), None)
    return bool(workflow and next(runs.pages(api, workflow.id, event="schedule")).value)
