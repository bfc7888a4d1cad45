"""Works out whether a job has `continue-on-error`, for its leg and through called workflows."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bot.workflow.expressions import render
from bot.workflow.file import Called, WorkflowFile
from bot.workflow.names import is_leg
from bot.workflow.specs import JobSpec
from bot.workflow.values import PartlyKnown

_BOOLEANS = {"true": True, "false": False}


def may_fail(name: str, file: WorkflowFile | None, called: Called, event: str) -> bool:
    """Whether the files show that the job with this name in the API cannot fail its run."""
    return _may_fail(name, file, called, PartlyKnown(github=PartlyKnown(event_name=event)))


def _may_fail(name: str, file: WorkflowFile | None, called: Called, context: PartlyKnown) -> bool:
    if not file or not (job := file.job_for(name)):
        return False
    if not job.calls:
        settings = (render(job.may_fail, leg) for leg in _legs(job, name, context))
        return bool(job.may_fail) and {t.lower() for texts in settings for t in texts} == {"true"}
    if not (inner := called.get(job.calls)):
        return False
    # The name is `caller / inner`, and either part may hold a slash of its own.
    for slash in re.finditer(" / ", name):
        head, rest = name[: slash.start()], name[slash.end() :]
        if file.job_for(head) is job and inner.job_for(rest):
            within = (_within(job, inner, leg) for leg in _legs(job, head, context))
            return all(_may_fail(rest, inner, called, one) for one in within)
    return False


def _legs(job: JobSpec, name: str, context: PartlyKnown) -> Iterator[PartlyKnown]:
    """The context of each leg of the job's matrix that could have this name."""
    legs = [leg for leg in map(json.loads, job.legs) if is_leg(job, leg, name)]
    for matrix in [_typed(leg) for leg in legs] or [PartlyKnown()]:
        yield PartlyKnown(context, matrix=matrix)


def _within(job: JobSpec, inner: WorkflowFile, context: PartlyKnown) -> PartlyKnown:
    """What the expressions of the workflow that the job calls can see."""
    given = inner.call_defaults | job.passes
    inputs = {key: tuple(map(_typed, render(text, context))) for key, text in given.items()}
    return PartlyKnown(github=context["github"], inputs=PartlyKnown(inputs))


def _typed(value: Any) -> Any:
    """Gives back the booleans, since every value of a file is read as text."""
    if isinstance(value, dict):
        return {key: _typed(one) for key, one in value.items()}
    return _BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value
