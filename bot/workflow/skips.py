"""Tells a job that a dispatch on another branch skips by design from one that its commit lost.

The `if:` of a job sees the commit only through how other jobs have ended, and what they put out.
"""

import re
from collections.abc import Mapping
from itertools import starmap

from bot.workflow.expressions import evaluate
from bot.workflow.file import Called, WorkflowFile
from bot.workflow.nodes import Node
from bot.workflow.specs import JobSpec
from bot.workflow.steps import hint
from bot.workflow.values import PartlyKnown, truth

Nesting = list[tuple[WorkflowFile, JobSpec]]  # a job, after the callers that lead to it


def find_conditions(jobs: Node) -> dict[str, str]:
    """The `if:` of each job that has one, by the job's key."""
    return {key: text for key, job in jobs.entries().items() if (text := hint(job, "if").strip())}


def outcomes_of(condition: str, context: PartlyKnown) -> set[bool]:
    """Whether an `if:` may hold, and whether it may not."""
    text = re.sub(r"(?s)^\$\{\{(.*)\}\}$", r"\1", condition)
    return {outcome for value in evaluate(text, context) for outcome in truth(value)}


def cannot_run_on(branch: str, name: str, file: WorkflowFile | None, called: Called) -> bool:
    """Whether the files alone show that a dispatch on that branch skips that job."""
    conditions = (its.conditions.get(job.key) for its, job in _nesting(name, file, called))
    return not all(_may_hold_on(branch, one) for one in conditions if one)


def is_skipped_by_design(
    name: str,
    branch: str,
    conclusions: Mapping[str, str | None],
    file: WorkflowFile | None,
    called: Called,
) -> bool:
    """Whether a dispatch on that branch, whose jobs have ended so, skips that job at any commit."""
    own = _nesting(name, file, called) or _nesting(name.partition(" / ")[0], file, called)
    others = [
        (_nesting(one, file, called), end) for one, end in conclusions.items() if end != "success"
    ]

    def may_have_stopped_it(other: Nesting, end: str | None) -> bool:
        heeds = any(_heeds_outputs(branch, *one) for one in other[-1:])
        return _is_or_needs(own, other) and (end != "skipped" or heeds)

    # A caller that is skipped stands for all the jobs that it would have called.
    is_skipped = any(one and one == own[: len(one)] for one, end in others if end == "skipped")
    return is_skipped and not any(starmap(may_have_stopped_it, others))


def _heeds_outputs(branch: str, file: WorkflowFile, job: JobSpec) -> bool:
    """Whether its `if:` lets another job decide if a dispatch on that branch runs it."""
    # A caller may hand an output on as an input.
    reads = r"\b(?:outputs|inputs)\b" if file.call_inputs else r"\boutputs\b"
    condition = file.conditions.get(job.key, "")
    return bool(re.search(reads, condition)) and _may_hold_on(branch, condition)


def _may_hold_on(branch: str, condition: str) -> bool:
    run = PartlyKnown(event_name="workflow_dispatch", ref=f"refs/heads/{branch}", ref_name=branch)
    return True in outcomes_of(condition, PartlyKnown(github=run))


def _nesting(name: str, file: WorkflowFile | None, called: Called) -> Nesting:
    """The job behind a name such as `caller / inner`. Empty if the files do not show it."""
    if not file or not (job := file.job_for(name)):
        return []
    slashes = re.finditer(" / ", name) if job.calls else ()
    rests = [name[one.end() :] for one in slashes if file.job_for(name[: one.start()]) is job]
    inner = next(
        filter(None, (_nesting(rest, called.get(job.calls), called) for rest in rests)), []
    )
    return [(file, job), *inner] if inner or not rests else []


def _is_or_needs(own: Nesting, other: Nesting) -> bool:
    """Whether a job is the other one or waits for it. It may, if the files do not show that one."""
    for (file, job), (_, theirs) in zip(own, other, strict=False):
        if job.key != theirs.key:
            return theirs.key in file.upstream(job.key)
    return True
