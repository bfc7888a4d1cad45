"""Spots the dispatch inputs whose defaults leave a run with nothing to do."""

import re

from bot.workflow.conditions import outcomes
from bot.workflow.file import WorkflowFile
from bot.workflow.nodes import Node
from bot.workflow.steps import hint

_CHOOSES_WORK = re.compile(r"(?i)run[_-]")
_PREPARES = re.compile(r"(?i)prepare|set-?up|matrix|plan|changes|config|select|resolve|determine")
_ADDS_OR_NARROWS = re.compile(r"(?i)slow|extra|extended|additional|optional|debug|full|long|only")


def find_switches(file: WorkflowFile, jobs: Node) -> tuple[str, ...]:
    """The boolean inputs of which one must be turned on for a dispatch to do any work."""
    booleans = {name: spec for name, spec in file.inputs.items() if spec.type == "boolean"}
    off = [name for name, spec in booleans.items() if spec.default != "true"]
    if not off:
        return ()
    if not _does_work(file, jobs, {}):
        return tuple(name for name in off if _does_work(file, jobs, {name: "true"}))
    # A script can read them too, as one does that builds a matrix. Then only their names tell.
    choosing = [name for name in booleans if _CHOOSES_WORK.match(name)]
    parts = [part for job in jobs.entries().values() for part in (job, *job["steps"].items())]
    conditions = " ".join(hint(part, "if") for part in parts)
    unseen = all(name in off and name not in conditions for name in choosing)
    return tuple(name for name in choosing if unseen and not _ADDS_OR_NARROWS.search(name))


def _does_work(file: WorkflowFile, jobs: Node, inputs: dict[str, str]) -> bool:
    """Whether any job can run, other than those that only prepare for others."""
    skipped = {
        key
        for key, job in jobs.entries().items()
        if True not in outcomes(job, file, "workflow_dispatch", inputs)
    }
    needed = {need for job in file.jobs.values() for need in job.needs}
    return any(
        skipped.isdisjoint({key, *file.upstream(key)})
        for key, job in file.jobs.items()
        if not (key in needed and _PREPARES.search(f"{key} {job.name}"))
    )
