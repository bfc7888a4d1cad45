"""Reads the workflows that a workflow calls, and those that they call in turn."""

import re
from dataclasses import dataclass, replace

from bot.core.serialization import digest
from bot.github.api import Api
from bot.github.catalog import KEEP_PARSED, PARSER_VERSION, Catalog
from bot.github.errors import Rejected, Unanswered
from bot.workflow import Called, WorkflowFile

MOST_CALLED = 50  # GitHub starts no run that calls more different ones, at whatever depth

_CALL = re.compile(r"(?:\.|([\w.-]+/[\w.-]+))/(\.github/workflows/[^@]+)(?:@(.+))?")


@dataclass(frozen=True)
class _Kept:
    occasion: str
    called: Called


def read_called(catalog: Catalog, api: Api, file: WorkflowFile | None, ref: str) -> Called:
    """Every workflow that a run of this one at `ref` calls."""
    called: Called = {}
    pending = _calls(file)
    while pending:
        if (call := pending.pop(0)) not in called:
            called[call] = _read(catalog, api, call, ref) if len(called) < MOST_CALLED else None
            pending += _calls(called[call])
    return called


def kept_called(
    catalog: Catalog, api: Api, file: WorkflowFile | None, ref: str, occasion: object
) -> Called:
    """The same, read again only when `occasion` or the calls change. It can be out of date."""
    if not file or not (calls := _calls(file)):
        return {}
    key, now = f"called:{PARSER_VERSION}:{api.repo}:{file.path}:{ref}", digest(occasion, calls)

    def load() -> Called:
        kept = api.cache.get(key, _Kept, KEEP_PARSED)
        if kept and kept.occasion == now:
            return kept.called
        try:
            called = read_called(catalog, api, file, ref)
        except Unanswered:  # a detail must never cost the issue
            return kept.called if kept else {}
        api.cache.put(key, _Kept, _Kept(now, called), KEEP_PARSED)
        return called

    return catalog.for_a_while((key, now), load)


def _calls(file: WorkflowFile | None) -> list[str]:
    return [job.calls for job in file.jobs.values() if job.calls] if file else []


def _read(catalog: Catalog, api: Api, call: str, ref: str) -> WorkflowFile | None:
    if not (match := _CALL.fullmatch(call)):
        return None
    repo, path, pinned = match.groups()
    try:
        parsed = catalog.file(replace(api, repo=repo or api.repo), path, pinned or ref)
    except Rejected:
        return None
    if not (parsed and parsed.file):
        return None
    return _with_full_calls(parsed.file, repo, pinned or ref) if repo else parsed.file


def _with_full_calls(file: WorkflowFile, repo: str, ref: str) -> WorkflowFile:
    """In a called workflow, `./` means its own repository and commit."""
    jobs = {
        key: replace(job, calls=f"{repo}{job.calls[1:]}@{ref}")
        for key, job in file.jobs.items()
        if job.calls.startswith("./")
    }
    return replace(file, jobs=file.jobs | jobs)
