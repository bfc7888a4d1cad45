"""Sees from its steps that a run cancelled itself. GitHub names only the token's owner."""

import re
from datetime import timedelta

from bot.core.runs import FAILED, Job, Run
from bot.health.jobs import spec_of
from bot.workflow import WorkflowFile

TIME_TO_CANCEL = timedelta(minutes=6)  # GitHub kills a cancelled job after five

# A step that cancels earlier runs, or a cluster's jobs, is named otherwise.
_CANCELS = re.compile(
    r"""(?ix) \bgh\ run\ cancel\b | /cancel-(?:action|this)
      | ^(?:self.?|force.?)?cancel(?:l?ing)?
        (?: $ | \ (?:on|if|remaining)\b | (?:\ (?:the|this|current|whole|entire))*
            \ (?:run|workflow|build|pipeline)\b(?!\ (?:runs|action)) )"""
)
_WAITS = re.compile(r"(?i)\b(?:sleep|wait)")
_CLEANS_UP = re.compile(r"Post |Stop containers$|Complete (?:job|runner)$")


def has_a_step_that_cancelled_it(run: Run, file: WorkflowFile | None) -> bool:
    """Whether a job was at a step that does so, when the first of its jobs was cancelled."""
    jobs = run.jobs or ()
    ends = [job.completed_at for job in jobs if job.conclusion == "cancelled" and job.completed_at]
    if run.conclusion != "cancelled" or not (at := min(ends, default=None)):
        return False
    return any(
        job.started_at < at <= (job.completed_at or at) + TIME_TO_CANCEL
        and _was_cancelling(job, file)
        for job in jobs
    )


def _was_cancelling(job: Job, file: WorkflowFile | None) -> bool:
    known = spec.cancelling_steps if (spec := spec_of(job, file)) else ()
    return any(step in known or _CANCELS.search(step) for step in _last_steps(job))


def _last_steps(job: Job) -> list[str]:
    """The steps after a failure or else the last, of those that began before any cancel.

    The one before counts too if the last may only have waited for the cancel to take effect.
    """
    names, has_failed = list[str](), False
    for step in job.steps:
        if step.conclusion in FAILED and not has_failed:
            names, has_failed = [], True
        if step.conclusion not in ("skipped", None) and not _CLEANS_UP.match(step.name):
            names.append(step.name)
        if step.conclusion == "cancelled":
            break
    waits = job.duration <= TIME_TO_CANCEL or _WAITS.search("".join(names[-1:]))
    return names if has_failed else names[-2 if waits else -1 :]
