"""Whether the `if:` of a job or a step holds in a given run."""

import re

from bot.workflow.contexts import RunContext, contexts
from bot.workflow.expressions import evaluate
from bot.workflow.file import WorkflowFile
from bot.workflow.nodes import Node
from bot.workflow.steps import hint
from bot.workflow.values import truth

_SCHEDULE = re.compile(r"\bgithub\.event\.schedule\b")
_ON_DEMAND = re.compile(r"\bneeds\.[\w-]+\.outputs\b|(?<!!)\bfailure\(\)|== *'failure'")
_NAMED_SCHEDULE = re.compile(
    r"github\.event\.schedule\s*==\s*'([^']+)'|'([^']+)'\s*==\s*github\.event\.schedule"
)


def outcomes(
    node: Node,
    file: WorkflowFile,
    event: str,
    inputs: dict[str, str] | None = None,
    after: str = "",
    cron: str = "",
) -> set[bool]:
    """The values that an `if:` can have, in a run of that event in which nothing has failed.

    Without `inputs`, they may be any. For a `workflow_run`, `after` is the other run's event.
    For a `schedule`, `cron` is the line that started the run.
    """
    text = re.sub(r"(?s)^\$\{\{(.*)\}\}$", r"\1", hint(node, "if").strip())
    text = re.sub(r"\b(?:always|success)\(\)", "true", text)
    text = re.sub(r"\b(?:failure|cancelled)\(\)", "false", text)
    # Workflows compare these to keep forks from running them. A watched repository is no fork.
    text = re.sub(r"github\.repository(?:_owner)? *== *'[^']*'", "true", text)
    text = re.sub(r"\bgithub\.event\.workflow_run\.event\b", f"'{after}'", text) if after else text
    text = _SCHEDULE.sub(f"'{cron}'", text) if cron else text
    if not text:
        return {True}
    context = contexts(RunContext(file, "owner/repo", event, inputs=inputs), file)
    return {held for value in evaluate(text, context) for held in truth(value)}


def schedules_of(job: Node, file: WorkflowFile) -> tuple[str, ...]:
    """The `cron` lines that a job's `if:` names, or else those that surely pass it if some fail."""
    text = hint(job, "if")
    held = _outcomes_by_cron(job, file) if _SCHEDULE.search(text) else {}
    sure = (cron for cron, values in held.items() if values == {True} and {False} in held.values())
    return tuple(a or b for a, b in _NAMED_SCHEDULE.findall(text)) or tuple(sure)


def runs_on_demand(job: Node, file: WorkflowFile) -> bool:
    """Whether, on every schedule, a job's `if:` waits for another job's failure or output."""
    may_wait = bool(_ON_DEMAND.search(hint(job, "if")))
    return may_wait and {True} not in _outcomes_by_cron(job, file).values()


def _outcomes_by_cron(job: Node, file: WorkflowFile) -> dict[str, set[bool]]:
    return {one.cron: outcomes(job, file, "schedule", cron=one.cron) for one in file.schedules}


def skips_runs_after(event: str, file: WorkflowFile, jobs: Node) -> bool:
    """Whether no job runs when another workflow's run of that event starts this one."""
    held = {
        k: outcomes(job, file, "workflow_run", after=event) for k, job in jobs.entries().items()
    }
    skipped = {key for key, values in held.items() if True not in values}

    def falls_with_its_needs(key: str) -> bool:
        runs_anyway = re.search(r"\b(?:always|cancelled|failure|success)\(", hint(jobs[key], "if"))
        return not runs_anyway and not skipped.isdisjoint(file.upstream(key))

    return all(key in skipped or falls_with_its_needs(key) for key in held)
