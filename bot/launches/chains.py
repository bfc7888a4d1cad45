"""Finds the other workflows that a dispatch, a write to a branch or a draft would start."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.github.api import Api
from bot.github.called import read_called
from bot.github.catalog import Catalog
from bot.workflow import Called, WorkflowFile
from bot.workflow.triggers import started_by_branch, started_by_opening, started_by_run


@dataclass(frozen=True)
class Chain:
    """What one dispatched run sets off."""

    workflows: tuple[str, ...] = ()  # by their files' names
    publishes: bool = False  # one of them looks as if it does


def chain_after(
    catalog: Catalog, api: Api, file: WorkflowFile, branch: str, at: str, *, fresh: bool = False
) -> Chain:
    """The workflows that a run of this file on that branch starts: by `workflow_run`, or by a step.

    `at` is a ref with the workflows that it calls, as the branch may not exist yet. GitHub takes
    a `workflow_run` trigger from the default branch, whichever commit has run.
    """
    default = catalog.repository(api)[1].default_branch
    catalog.versions(api, default, fresh)
    today = list(active_files(catalog, api, default))
    names = {file.name, *(one.name for one in today if one.path == file.path)}
    others = (one for one in today if not one.runs_only_the_bot)  # to wake the bot does no harm
    followers = [one for one in others if started_by_run(one, names, branch)]
    by_steps = _started_by_steps(file, read_called(catalog, api, file, at))
    started = {*map(_file_name, followers), *by_steps}
    return Chain(tuple(sorted(started)), any(one.publishes for one in followers))


def started_by_writing(catalog: Catalog, api: Api, branch: str, commit: str) -> list[str]:
    """The workflows that putting the branch at that commit, or deleting it, starts."""
    default = catalog.repository(api)[1].default_branch
    started = [one for one in active_files(catalog, api, commit) if started_by_branch(one, branch)]
    started += [one for one in active_files(catalog, api, default) if "delete" in one.events]
    return sorted(set(map(_file_name, started)))


def started_by_draft(catalog: Catalog, api: Api, base: str) -> list[str]:
    """The workflows that opening a draft pull request into the branch `base` starts."""
    default = catalog.repository(api)[1].default_branch
    started = (
        file
        for event, ref in (("pull_request", base), ("pull_request_target", default))
        for file in active_files(catalog, api, ref)
        if started_by_opening(file, event, base)
    )
    return sorted(set(map(_file_name, started)))


def active_files(catalog: Catalog, api: Api, ref: str) -> Iterator[WorkflowFile]:
    """The workflow files of that ref that parse and are not disabled."""
    disabled = {one.path for one in catalog.workflows(api) if one.state != "active"}
    for path in catalog.versions(api, ref):
        wanted = path.endswith((".yml", ".yaml")) and path not in disabled
        if wanted and (parsed := catalog.file(api, path, ref)) and parsed.file:
            yield parsed.file


def _started_by_steps(file: WorkflowFile, unvisited: Called) -> Iterator[str]:
    """What a dispatched run's own steps start, and those of the workflows that it calls."""
    yield from file.dispatch_starts
    for key in file.dispatch_callers:
        if inner := unvisited.pop(file.jobs[key].calls, None):
            yield from _started_by_steps(inner, unvisited)


def _file_name(file: WorkflowFile) -> str:
    return file.path.rpartition("/")[2]
