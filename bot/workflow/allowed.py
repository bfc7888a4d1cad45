"""Works out whether a job has `continue-on-error`, for its leg and through called workflows."""

import re

from bot.workflow.calls import in_legs, legs_of, within
from bot.workflow.expressions import render
from bot.workflow.file import Called, WorkflowFile
from bot.workflow.holes import has_holes
from bot.workflow.names import best_match, legs_named
from bot.workflow.specs import JobSpec
from bot.workflow.values import PartlyKnown


def may_fail(name: str, file: WorkflowFile | None, called: Called, event: str) -> bool | None:
    """Whether the job with this name in the API cannot fail its run. None if no file tells."""
    inputs = PartlyKnown() if event == "workflow_dispatch" else {}  # other events get none
    context = PartlyKnown(github=PartlyKnown(event_name=event), inputs=inputs)
    return _may_fail(name, file, called, context)


def any_may_fail(file: WorkflowFile | None, called: Called) -> bool:
    """Whether any job has `continue-on-error`, or may have it in a file that cannot be read."""
    files = (file, *called.values())
    return any(not one or any(job.may_fail for job in one.jobs.values()) for one in files)


def _may_fail(
    name: str, file: WorkflowFile | None, called: Called, context: PartlyKnown
) -> bool | None:
    if not file or not (job := file.job_for(name)):
        return None
    if not job.calls:
        legs = _legs(file, job, name, context) if job.may_fail else []
        texts = {text.lower() for leg in legs for text in render(job.may_fail, leg)}
        if texts == {"true"}:
            return True
        return None if "true" in texts or any(map(has_holes, texts)) else False
    if not (inner := called.get(job.calls)):
        return None
    # The name is `caller / inner`, and either part may hold a slash of its own.
    for slash in re.finditer(" / ", name):
        head, rest = name[: slash.start()], name[slash.end() :]
        if file.job_for(head) is job and inner.job_for(rest):
            legs = _legs(file, job, head, context)
            return bool(legs) and _may_fail(rest, inner, called, within(job, inner, legs))
    return None


def _legs(file: WorkflowFile, job: JobSpec, name: str, context: PartlyKnown) -> list[PartlyKnown]:
    """The context of each leg that could have this name. None has, if it is another job's."""
    legs = legs_named(job, legs_of(job), name)
    others = (other for other in file.jobs.values() if other is not job)
    if job.legs and not legs and "matrix" in job.name and best_match(others, name):
        return []
    return in_legs(context, legs)
