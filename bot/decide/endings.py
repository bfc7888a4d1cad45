"""Why a job did not pass. GitHub calls a timeout, a dead runner and a person all `cancelled`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.decide.jobs import INTERRUPTIONS, family, needs, spec_of
from bot.model.runs import FAILED, Job, Run
from bot.model.verdict import Casualty, Ending, Wait
from bot.workflow import WorkflowFile

# The first that fits wins: the message about awaiting a runner has the words of a timeout too.
_ANNOTATIONS = (
    ("while awaiting a runner", Ending.NO_RUNNER),
    ("has exceeded the maximum execution time", Ending.TIMEOUT),
    ("was not acquired by runner", Ending.NO_RUNNER),
    ("lost communication with the server", Ending.RUNNER_LOST),
    ("runner has received a shutdown signal", Ending.RUNNER_LOST),
    ("operating system is shutting down", Ending.RUNNER_LOST),
    ("higher priority waiting request", Ending.SUPERSEDED),
    ("the run was canceled by", Ending.PERSON),
    ("was canceled because", Ending.FAIL_FAST),
    ("the job was not started because", Ending.BILLING),
    ("encountered an internal error", Ending.GITHUB_FAULT),
)
_QUEUE_LIFETIME = timedelta(hours=23, minutes=55)
_TIME_TO_CANCEL = timedelta(minutes=6)  # GitHub kills a cancelled job after five


def casualties(
    run: Run, file: WorkflowFile | None, other_starts: Sequence[datetime] = ()
) -> tuple[Casualty, ...]:
    """`other_starts` are the times at which the workflow's other runs were created."""
    told = {job: _told(job) for job in run.jobs or () if job.conclusion in (*FAILED, "cancelled")}
    # These end the whole run, and only some of a large matrix has its annotations read.
    interruption = next((ending for ending in told.values() if ending in INTERRUPTIONS), None)
    found = []
    for job, ending in told.items():
        if ending:
            found.append(Casualty(job, ending))
        elif job.conclusion != "cancelled":
            found.append(_failure(job))
        elif interruption:
            found.append(Casualty(job, interruption))
        else:
            found.append(Casualty(job, _guess(job, run, file, other_starts), guessed=True))
    return tuple(found)


def waiting_since(job: Job, run: Run, file: WorkflowFile | None) -> datetime | None:
    """Since when the job has lacked nothing but a runner. None if something else holds it."""
    if job.started or job.status in ("pending", "waiting") or run.status == "pending":
        return None
    spec = spec_of(job, file)
    ahead = [o for o in run.jobs or () if needs(file, job, o)] if spec and spec.needs else []
    if spec and spec.throttled:  # max-parallel: it waits for the legs before it
        ahead += [o for o in run.jobs or () if o.started and spec_of(o, file) == spec]
    ends = [other.completed_at for other in ahead]
    if spec and spec.gated and not run.finished:  # the run moved when the job was let through
        ends.append(run.updated_at)
    return None if None in ends else max([job.created_at, *filter(None, ends)])


def starved(hurt: Casualty, run: Run, file: WorkflowFile | None, limit: timedelta) -> Wait | None:
    """Its wait, if the job was cancelled after `limit` without a runner."""
    job = hurt.job
    since = waiting_since(job, run, file)
    if hurt.ending is Ending.NO_RUNNER:
        return Wait(job, since or job.created_at, hurt.guessed)
    spec = spec_of(job, file)
    if not since or not job.completed_at or (spec and spec.gated):
        return None
    return Wait(job, since) if job.completed_at - since >= limit else None


def _told(job: Job) -> Ending | None:
    said = " ".join(job.annotations).lower()
    return next((ending for words, ending in _ANNOTATIONS if words in said), None)


def _failure(job: Job) -> Casualty:
    if job.conclusion == "timed_out":
        return Casualty(job, Ending.TIMEOUT)
    conclusions = {step.conclusion for step in job.steps}
    if None in conclusions and conclusions.isdisjoint(FAILED):
        return Casualty(job, Ending.RUNNER_LOST, guessed=True)
    return Casualty(job, Ending.FAILED)


def _guess(job: Job, run: Run, file: WorkflowFile | None, starts: Sequence[datetime]) -> Ending:
    end = job.completed_at or run.updated_at

    def just_before(moment: datetime | None) -> bool:
        return moment is not None and timedelta(seconds=-30) <= end - moment <= _TIME_TO_CANCEL

    if not job.started and end - job.created_at >= _QUEUE_LIFETIME:
        return Ending.NO_RUNNER
    if any(just_before(start) for start in starts if start > run.started_at):
        return Ending.SUPERSEDED
    if job.started and _ran_out_of_time(job, file):
        return Ending.TIMEOUT
    if any(
        other.conclusion == "failure"
        and family(other) == family(job)
        and just_before(other.completed_at)
        for other in run.jobs or ()
    ):
        return Ending.FAIL_FAST
    if any(step.conclusion is None for step in job.steps):
        return Ending.RUNNER_LOST
    return Ending.PERSON


def _ran_out_of_time(job: Job, file: WorkflowFile | None) -> bool:
    minutes = job.duration / timedelta(minutes=1)
    spec = spec_of(job, file)
    if spec and spec.timeout_minutes:
        return minutes >= spec.timeout_minutes - 0.5
    return minutes >= 30 and minutes % 15 < 0.75  # people choose round limits
