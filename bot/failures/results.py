"""What one attempt of a run shows of each failure, job by job."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from bot.core.runs import Job, Run, RunRef, as_it_ran
from bot.failures.job_results import JobResults
from bot.failures.occurrences import Occurrence
from bot.failures.records import WHOLE_RUN, Leg, Mark, Symptom, without_step
from bot.health.jobs import decides, root_faults
from bot.health.outcome import faults_that_stand, judge
from bot.health.records import Ending, JobEnding, State
from bot.health.snapshot import Snapshot
from bot.logs.reports import JobReport, RunReports
from bot.logs.tests.names import steady_form
from bot.workflow import may_fail, stands_for

# Where several jobs speak of one failure: a pass counts only if none of them may hide it.
STRONGEST_FIRST = (
    *(Mark.FAILED, Mark.RETRIED, Mark.UNREAD, Mark.UNKNOWN),
    *(Mark.NOT_RUN, Mark.PASSED, Mark.ABSENT),
)


@dataclass(frozen=True)
class AttemptResults:
    """One attempt of a run, with what has been read about its jobs."""

    at: RunRef
    green: bool
    jobs: Mapping[str, list[JobResults]] | None  # by name; None if they have not been read
    could_not_start: bool = False
    cut_short: bool = False  # it is live or was cancelled, so it may lack jobs that were to come
    _hidden: dict[str, bool] = field(default_factory=dict, compare=False)

    def all_jobs(self) -> Iterator[JobResults]:
        return (job for namesakes in (self.jobs or {}).values() for job in namesakes)

    def job(self, name: str) -> JobResults | None:
        return next(iter((self.jobs or {}).get(name, ())), None)

    def failures(self) -> dict[tuple[str, str], Occurrence]:
        """The failures that it names, by their jobs and keys."""
        if self.could_not_start:
            why = Symptom(cause="The run could not start", kind="config", job_url=self.at.url)
            return {(WHOLE_RUN, "cause:no_jobs"): Occurrence(Mark.FAILED, "", False, None, why)}
        jobs = self.all_jobs()
        return {(job.job.name, key): one for job in jobs for key, one in job.failures.items()}

    def mark(
        self, name: str, key: str, symptom: Symptom, *, allowed: bool, varies: bool = False
    ) -> Mark:
        """What it shows of that failure of the job with that name."""
        if self.jobs is None:
            return Mark.PASSED if self.green and not allowed else Mark.UNREAD
        if self.could_not_start:
            return Mark.FAILED if name == WHOLE_RUN else Mark.NOT_RUN
        if name == WHOLE_RUN:
            return Mark.PASSED if self.jobs or self.green else Mark.NOT_RUN
        if namesakes := self.jobs.get(name):
            marks = [job.mark(key, symptom, varies=varies) for job in namesakes]
            return marks[0] if len(marks) == 1 else min(marks, key=STRONGEST_FIRST.index)
        return Mark.ABSENT if self.lacks_job(name) else Mark.NOT_RUN

    def trial_of(self, leg: Leg) -> tuple[Mark, Occurrence | None]:
        """What a run of an older commit shows of a leg, whose names may be others there."""
        name = leg.job if leg.began_in is None or self.job(leg.job) else leg.began_in
        form, job = steady_form(leg.key), self.job(name)
        if job and (plain := without_step(leg.key)) in job.vague_causes:
            step = leg.symptom.step
            is_renamed = plain == leg.key and all(one.name != step for one in job.job.steps)
            if is_renamed or step == job.symptom.step:
                return Mark.FAILED, job.failures[plain]
            return job.mark_by_its_step(leg.symptom), None
        if job and leg.key not in job.failures and (printed := job.printed({leg.key: leg.symptom})):
            job = replace(job, second_faults=printed)
        failures = job.failures if job else {}
        alike = (one for key, one in failures.items() if steady_form(key) == form)
        if found := failures.get(leg.key) or (next(alike, None) if leg.name_varies else None):
            return found.mark, found
        mark = self.mark(name, leg.key, leg.symptom, allowed=leg.allowed, varies=leg.name_varies)
        return mark, None

    def lacks_job(self, name: str) -> bool:
        """Whether it was not meant to have that job, as against having skipped it."""
        if self.jobs is None or name in self.jobs or name == WHOLE_RUN:
            return False
        if name not in self._hidden:
            jobs = self.jobs
            skipped = (n for n in jobs if jobs[n][0].job.conclusion in ("skipped", "cancelled"))
            nothing_ran = not (jobs or self.green)
            self._hidden[name] = nothing_ran or any(stands_for(n, name) for n in skipped)
        return not self._hidden[name] and not (self.cut_short and not self._has_its_like(name))

    def _has_its_like(self, name: str) -> bool:
        """Whether the job's matrix has been expanded, which creates all its legs at once."""
        return any(n.partition(" (")[0] == name.partition(" (")[0] for n in self.jobs or ())


def results_of(
    attempt: Run,
    latest: Run,
    snapshot: Snapshot,
    reports: Mapping[int, JobReport],
    junit: RunReports | None,
    rules: str,
) -> AttemptResults:
    """Puts an attempt of the run `latest` together with what its logs and test reports say."""
    at = RunRef.of(attempt)
    if attempt.jobs is None:
        return AttemptResults(at, attempt.conclusion == "success", None)
    outcome, cut_short = judge(attempt, snapshot), attempt.conclusion in (None, "cancelled")
    endings = [*outcome.endings, *(faults_that_stand(attempt, snapshot) if cut_short else ())]
    faults = {fault.job.id: fault for fault in root_faults(endings, snapshot.file)}
    jobs = defaultdict(list)
    for listed in attempt.jobs:
        fault = faults.get(listed.id)
        allowed = not fault and _may_fail(listed, attempt, snapshot)
        if not fault and not decides(snapshot.watch, listed) and listed.conclusion == "failure":
            listed = replace(listed, conclusion="cancelled")  # it shows nothing, good or bad
        if allowed:
            fault = JobEnding(listed, Ending.FAILED)
        job = as_it_ran(listed, latest)
        jobs[job.name].append(
            JobResults(
                job,
                fault if fault and fault.ending is not Ending.NO_RUNNER else None,
                allowed,
                reports.get(job.id),
                junit.by_job.get(job.id) if junit else None,
                junit_awaited=bool(snapshot.watch.tests) and (not junit or junit.awaits(job.id)),
                rules=rules,
                junit_expired=bool(junit and junit.expired),
                allowed_by_guess=allowed and _is_a_guess(listed, attempt, snapshot),
            )
        )
    green, no_jobs = outcome.state is State.PASSING, outcome.detail == "no_jobs"
    return AttemptResults(at, green, jobs, no_jobs, cut_short)


def _may_fail(job: Job, attempt: Run, snapshot: Snapshot) -> bool:
    """Whether the job failed under `continue-on-error`."""
    if job.conclusion != "failure" or not decides(snapshot.watch, job):
        return False
    return attempt.conclusion == "success" or snapshot.may_fail(job, attempt)


def _is_a_guess(job: Job, attempt: Run, snapshot: Snapshot) -> bool:
    told = may_fail(job.name, snapshot.file, snapshot.called, attempt.event)
    return told is None and attempt.conclusion != "success"
