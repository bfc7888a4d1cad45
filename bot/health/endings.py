"""Why a job did not pass. GitHub calls a timeout, a dead runner and a person all `cancelled`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from bot.core.runs import FAILED, Job, Run
from bot.health.jobs import INTERRUPTIONS, family, spec_of
from bot.health.records import Ending, JobEnding, Wait
from bot.health.self_cancels import TIME_TO_CANCEL, has_a_step_that_cancelled_it
from bot.workflow import WorkflowFile

WITH_A_LOG = (Ending.FAILED, Ending.TIMEOUT)
# The first that fits wins: the message about awaiting a runner has the words of a timeout too.
_ANNOTATIONS = (
    ("while awaiting a runner", Ending.NO_RUNNER),
    ("has exceeded the maximum execution time", Ending.TIMEOUT),
    ("was not acquired by runner", Ending.NO_RUNNER),
    ("lost communication with the server", Ending.RUNNER_LOST),
    ("runner has received a shutdown signal", Ending.RUNNER_LOST),
    ("operating system is shutting down", Ending.RUNNER_LOST),
    ("higher priority waiting request", Ending.SUPERSEDED),
    ("the run was canceled by @github-actions", Ending.WORKFLOW),
    ("the run was canceled by", Ending.PERSON),
    ("was canceled because", Ending.FAIL_FAST),
    ("the job was not started because", Ending.BILLING),
    ("encountered an internal error", Ending.GITHUB_FAULT),
)
_QUEUE_LIFETIME = timedelta(hours=23, minutes=55)
_NOT_YET = datetime.max.replace(tzinfo=UTC)


def job_endings(
    run: Run, file: WorkflowFile | None, other_starts: Sequence[datetime] = ()
) -> tuple[JobEnding, ...]:
    """Each job of the run that failed or was cancelled, with the reason.

    `other_starts` are the times at which the workflow's other runs were created.
    """
    told = _told_endings(run, file)
    # These end the whole run, and only some of a large matrix has its annotations read.
    interruption = next((ending for _, ending in told if ending in INTERRUPTIONS), None)
    later_starts = sorted(start for start in other_starts if start > run.started_at)
    failed_at = defaultdict(list)
    for job, _ in sorted(told, key=lambda entry: entry[0].completed_at or run.updated_at):
        if job.conclusion == "failure" and job.completed_at:
            failed_at[family(job)].append(job.completed_at)
    found = []
    for job, ending in told:
        if (ending or interruption) is Ending.WORKFLOW and _failed_before_the_cancel(job):
            found.append(JobEnding(job, Ending.FAILED))
        elif ending:
            found.append(JobEnding(job, ending))
        elif job.conclusion != "cancelled":
            found.append(_failure(job))
        elif interruption:
            found.append(JobEnding(job, interruption))
        else:
            guess = _guess(job, run, file, later_starts, failed_at[family(job)])
            found.append(JobEnding(job, guess, guessed=True))
    return tuple(found)


class Queue:
    """Tells since when each job of one run has lacked nothing but a runner."""

    def __init__(self, run: Run, file: WorkflowFile | None) -> None:
        self._run, self._file = run, file

    def waiting_since(self, job: Job) -> datetime | None:
        """When the job was ready to start. None if it has started, or something else holds it."""
        run, spec = self._run, spec_of(job, self._file)
        if job.started or job.status in ("pending", "waiting") or run.status == "pending":
            return None
        ends = [job.created_at]
        if spec and self._file:
            ahead = self._file.upstream(spec.key)
            ends += [self._last_end.get((key, False), job.created_at) for key in ahead]
            if spec.throttled:  # max-parallel: it waits for the legs that started before it
                ends.append(self._last_end.get((spec.key, True), job.created_at))
            if spec.gated and not run.finished:  # the run moved when the job was let through
                ends.append(run.updated_at)
        return None if max(ends) == _NOT_YET else max(ends)

    def starved(self, ended: JobEnding, limit: timedelta) -> Wait | None:
        """The job's wait, if it was cancelled after `limit` without a runner."""
        job = ended.job
        since = self.waiting_since(job)
        if ended.ending is Ending.NO_RUNNER:
            return Wait(job, since or job.created_at, ended.guessed)
        spec = spec_of(job, self._file)
        if not since or not job.completed_at or (spec and spec.gated):
            return None
        return Wait(job, since) if job.completed_at - since >= limit else None

    @cached_property
    def _last_end(self) -> dict[tuple[str, bool], datetime]:
        """When the last leg ended, by the job's key and whether only started legs are meant."""
        ends: dict[tuple[str, bool], datetime] = {}
        for job in self._run.jobs or ():
            if spec := spec_of(job, self._file):
                end = job.completed_at or _NOT_YET
                for key in {(spec.key, False), (spec.key, job.started)}:
                    ends[key] = max(end, ends.get(key, end))
        return ends


def told_ending(annotations: Sequence[str]) -> Ending | None:
    """Why a job ended, if GitHub says so in its annotations."""
    said = " ".join(annotations).lower()
    return next((ending for words, ending in _ANNOTATIONS if words in said), None)


def cancelled_by_a_workflow(run: Run, file: WorkflowFile | None) -> bool:
    return any(ending is Ending.WORKFLOW for _, ending in _told_endings(run, file))


def _told_endings(run: Run, file: WorkflowFile | None) -> list[tuple[Job, Ending | None]]:
    """Each job that failed or was cancelled, with the reason that GitHub or a step gives."""
    ended = (job for job in run.jobs or () if job.conclusion in (*FAILED, "cancelled"))
    told = [(job, told_ending(job.annotations)) for job in ended]
    is_superseded = any(ending is Ending.SUPERSEDED for _, ending in told)
    if is_superseded or not has_a_step_that_cancelled_it(run, file):
        return told
    unexplained = (None, Ending.PERSON)
    return [
        (job, Ending.WORKFLOW if job.conclusion == "cancelled" and one in unexplained else one)
        for job, one in told
    ]


def _failed_before_the_cancel(job: Job) -> bool:
    """Whether a step failed by itself, as in a job whose next step then cancels the run."""
    ends = (step.conclusion for step in job.steps if step.conclusion in (*FAILED, "cancelled"))
    return job.conclusion == "cancelled" and next(ends, None) in FAILED


def _failure(job: Job) -> JobEnding:
    if job.conclusion == "timed_out":
        return JobEnding(job, Ending.TIMEOUT)
    conclusions = {step.conclusion for step in job.steps}
    if None in conclusions and conclusions.isdisjoint(FAILED):
        return JobEnding(job, Ending.RUNNER_LOST, guessed=True)
    return JobEnding(job, Ending.FAILED)


def _guess(
    job: Job,
    run: Run,
    file: WorkflowFile | None,
    later_starts: Sequence[datetime],
    failures_of_other_legs: Sequence[datetime],
) -> Ending:
    """Why a job was cancelled, judged by its times. Both lists of times are sorted."""
    end = job.completed_at or run.updated_at

    def just_before(moments: Sequence[datetime]) -> bool:
        first = bisect_left(moments, end - TIME_TO_CANCEL)
        return first < len(moments) and moments[first] <= end + timedelta(seconds=30)

    if not job.started and end - job.created_at >= _QUEUE_LIFETIME:
        return Ending.NO_RUNNER
    if just_before(later_starts):
        return Ending.SUPERSEDED
    if job.started and _ran_out_of_time(job, file):
        return Ending.TIMEOUT
    if just_before(failures_of_other_legs):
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
