"""Finds the workflows that call a reusable one. Its jobs are part of their runs, not its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.watch import EVENTS
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.launches.chains import active_files
from bot.workflow import WorkflowFile
from bot.workflow.specs import JobSpec


@dataclass(frozen=True)
class Caller:
    """A workflow whose runs hold the called one's jobs, perhaps through others in between."""

    file: WorkflowFile
    jobs: tuple[str, ...]  # globs over those jobs' names

    @property
    def file_name(self) -> str:
        return self.file.path.rpartition("/")[2]


def runs_by_itself(file: WorkflowFile) -> bool:
    """Whether it has runs that a watch can follow, without anyone dispatching it."""
    return any(event in EVENTS and event != "workflow_dispatch" for event in file.events)


def find_callers(catalog: Catalog, api: Api, file: WorkflowFile, branch: str) -> list[Caller]:
    """The callers to watch in place of a workflow that does not run by itself."""
    if "workflow_call" not in file.events or runs_by_itself(file):
        return []
    return callers_of(file, list(active_files(catalog, api, branch)), api.repo)


def callers_of(called: WorkflowFile, files: Sequence[WorkflowFile], repo: str) -> list[Caller]:
    """Those among `files` that call it and run by themselves, the scheduled ones first."""
    globs: dict[str, dict[str, None]] = {}
    pending, seen = [(called, "")], set()
    while pending:
        callee, glob = pending.pop()
        for file in files:
            for job in file.jobs.values():
                step = (file.path, glob or _glob(job))
                if _calls(job, callee, repo) and step not in seen:
                    seen.add(step)
                    globs.setdefault(file.path, {})[step[1]] = None
                    pending.append((file, step[1]))
    found = [
        Caller(f, tuple(globs[f.path])) for f in files if f.path in globs and runs_by_itself(f)
    ]
    return sorted(found, key=lambda one: (not one.file.schedules, one.file.path))


def _calls(job: JobSpec, file: WorkflowFile, repo: str) -> bool:
    target = job.calls.partition("@")[0].casefold()
    return target in (f"./{file.path}".casefold(), f"{repo}/{file.path}".casefold())


def _glob(job: JobSpec) -> str:
    """GitHub puts the calling job's name into the name of each job that it calls."""
    return re.sub(r"\*+", "*", re.sub(r"\$\{\{.*?\}\}", "*", f"*{job.name}*"))
