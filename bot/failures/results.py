"""What one attempt of a run shows of each failure: that it failed, passed or did not run.

Absence is not a pass. A failure has passed only if its job is seen to have got past it.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.runs import Job, Run, RunRef, as_it_ran
from bot.failures.records import UNEXPLAINED, WHOLE_RUN, Mark, Symptom
from bot.health.endings import WITH_A_LOG
from bot.health.jobs import decides, root_faults, spec_of
from bot.health.outcome import judge
from bot.health.records import Ending, JobEnding, State
from bot.health.snapshot import Snapshot
from bot.logs.records import Cause, Diagnosis, LogReport
from bot.logs.reports import JobReport, KeptTests, RunReports
from bot.logs.tests.records import FailedTest, same_test
from bot.workflow import stands_for

# Where GitHub itself says why a job ended: its kind, and whether a retry could help.
_BY_ENDING = {
    Ending.TIMEOUT: ("timeout", False),
    Ending.RUNNER_LOST: ("runner", True),
    Ending.GITHUB_FAULT: ("runner", True),
    Ending.BILLING: ("config", False),
    Ending.NO_RUNNER: ("runner", False),
}
_NO_JOBS = Symptom(cause="The run could not start", kind="config")


@dataclass(frozen=True)
class Occurrence:
    """A failure, as one job shows it."""

    symptom: Symptom
    mark: Mark = Mark.FAILED
    allowed: bool = False


@dataclass(frozen=True)
class JobResults:
    """One job of one attempt, with what has been read about it."""

    job: Job
    fault: JobEnding | None = None  # None unless it failed in a way that is tracked
    allowed: bool = False
    report: JobReport | None = None
    junit: KeptTests | None = None
    junit_awaited: bool = False
    rules: str = ""  # today's fingerprint
    junit_expired: bool = False

    @cached_property
    def seen(self) -> dict[str, Occurrence]:
        """The failures that it names, by their keys."""
        found = {}
        tests = self.tests
        for test in tests.results.flaky if tests else ():
            found[same_test(test.name)] = Occurrence(
                self._of_test(test), Mark.RETRIED, self.allowed
            )
        allowed = self.allowed or not self.fault
        for test in tests.results.failed if tests and (self.fault or self.junit) else ():
            found[same_test(test.name)] = Occurrence(self._of_test(test), allowed=allowed)
        if self.fault and not self.unread and self._has_a_cause_of_its_own():
            found[f"cause:{self.diagnosis.signature}"] = Occurrence(self.of_job(), allowed=allowed)
        return found

    @cached_property
    def tests(self) -> KeptTests | None:
        """Its tests. A report has taken in what the log adds to it, so it wins."""
        if self.junit_awaited and self.fault:
            return None
        usable = self.report and not self.report.download.awaited
        return self.junit or (self.report.tests if self.report and usable else None)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        log = self.report.log if self.report else LogReport(unread="later")
        return with_ending(self.fault, log) if self.fault else Diagnosis()

    @cached_property
    def unread(self) -> Mark | None:
        """The mark for what its log would tell, if that has not been read by today's rules."""
        report = self.report
        if not self.fault or self.fault.ending not in WITH_A_LOG:
            return None
        if not report or report.download.awaited or self.junit_awaited:
            return Mark.UNREAD
        if report.rules != self.rules:
            return Mark.UNKNOWN if report.last_read else Mark.UNREAD
        return None if self.diagnosis.signature else Mark.UNKNOWN

    def mark(self, key: str, symptom: Symptom) -> Mark:
        if seen := self.seen.get(key):
            return seen.mark
        if key == UNEXPLAINED and self.fault:
            return Mark.FAILED
        tests = self.tests
        if symptom.test and tests and tests.names_as_passed(key):
            return Mark.PASSED
        if symptom.test and tests and tests.names_as_skipped(key):
            return Mark.ABSENT
        step = self._steps.get(symptom.step)
        if step == "skipped" or self.job.conclusion == "skipped":
            return Mark.NOT_RUN
        if self.job.conclusion == "success" or step == "success":
            gone = symptom.test and tests and tests.names_every_pass and not self.fault
            return Mark.ABSENT if gone else Mark.PASSED
        return self._mark_in_a_failed_step(symptom)

    def of_job(self) -> Symptom:
        found = self.diagnosis
        return Symptom(
            cause=found.cause.text if found.cause else "",
            kind=found.kind,
            ending=self.fault.ending if self.fault else Ending.FAILED,
            transient=found.transient,
            files=found.files,
            step=self.job.failed_step or "",
            job_url=self.job.url,
        )

    def diagnosis_of(self, symptom: Symptom) -> Diagnosis:
        """The job's diagnosis, narrowed to one of its tests if the symptom is a test's."""
        found = self.diagnosis
        if not symptom.test or (found.cause and symptom.cause in found.cause.text):
            return found
        return Diagnosis(Cause(0, symptom.cause), symptom.kind, files=symptom.files)

    def _mark_in_a_failed_step(self, symptom: Symptom) -> Mark:
        tests = self.tests
        if self.unread and not (symptom.test and tests):
            return self.unread
        if symptom.test and not tests and self.junit_expired:
            return Mark.UNKNOWN
        ran_to_its_end = tests and tests.results.complete and tests.results.failed
        if not (tests and ran_to_its_end and self.fault and self.fault.ending is Ending.FAILED):
            return Mark.NOT_RUN
        if symptom.step != (self.job.failed_step or "") and symptom.step in self._steps:
            return Mark.NOT_RUN
        if tests.results.sessions < symptom.sessions:  # `a && b` stopped after `a`
            return Mark.NOT_RUN
        return Mark.ABSENT if symptom.test and tests.names_every_pass else Mark.PASSED

    def _has_a_cause_of_its_own(self) -> bool:
        """Whether the job failed for more than its tests, as when it crashed among them."""
        results, found = self.tests.results if self.tests else None, self.diagnosis
        if not results or not results.failed:
            return True
        if results.complete or found.kind not in ("crash", "timeout", "memory", "gpu", "runner"):
            return False
        line = found.cause.text if found.cause else ""
        return not any(test.error and test.error in line for test in results.failed)

    def _of_test(self, test: FailedTest) -> Symptom:
        whole = self.of_job()
        is_the_cause = bool(test.error) and test.error in whole.cause
        return replace(
            whole,
            test=test.name,
            cause=test.error,
            ending=Ending.FAILED,
            kind=whole.kind if is_the_cause else "test",
            transient=whole.transient and is_the_cause,
            files=test.files,
            sessions=self.tests.results.sessions if self.tests else 0,
        )

    @cached_property
    def _steps(self) -> dict[str, str | None]:
        """Each step's conclusion. Of steps that share a name, one that failed speaks."""
        ordered = sorted(self.job.steps, key=lambda step: step.conclusion != "skipped")
        steps = {step.name: step.conclusion for step in ordered}
        return steps | ({self.job.failed_step: "failure"} if self.job.failed_step else {})


@dataclass(frozen=True)
class AttemptResults:
    """One attempt of a run, with what has been read about its jobs."""

    at: RunRef
    green: bool
    jobs: Mapping[str, list[JobResults]] | None  # by name; None if they have not been read
    could_not_start: bool = False

    def seen(self) -> Iterator[tuple[str, str, Occurrence]]:
        """The job, the key and the particulars of each failure that it names."""
        if self.could_not_start:
            yield WHOLE_RUN, "cause:no_jobs", Occurrence(replace(_NO_JOBS, job_url=self.at.url))
        for name, namesakes in (self.jobs or {}).items():
            for job in namesakes:
                yield from ((name, key, seen) for key, seen in job.seen.items())

    def mark(self, name: str, key: str, symptom: Symptom, *, allowed: bool) -> Mark:
        """What it shows of that failure of the job with that name."""
        if self.jobs is None:
            return Mark.PASSED if self.green and not allowed else Mark.UNREAD
        if self.could_not_start:
            return Mark.FAILED if name == WHOLE_RUN else Mark.NOT_RUN
        if name == WHOLE_RUN:
            return Mark.PASSED if self.jobs or self.green else Mark.NOT_RUN
        if namesakes := self.jobs.get(name):
            marks = [job.mark(key, symptom) for job in namesakes]
            return marks[0] if len(marks) == 1 else min(marks, key=STRONGEST_FIRST.index)
        return Mark.NOT_RUN if self._skipped_with_its_matrix(name) else Mark.ABSENT

    def _skipped_with_its_matrix(self, name: str) -> bool:
        if name not in self._hidden:
            jobs = self.jobs or {}
            skipped = (n for n in jobs if jobs[n][0].job.conclusion in ("skipped", "cancelled"))
            self._hidden[name] = not (jobs or self.green) or any(
                stands_for(n, name) for n in skipped
            )
        return self._hidden[name]

    @cached_property
    def _hidden(self) -> dict[str, bool]:
        return {}


# Where several jobs speak of one failure: a pass counts only if none of them may hide it.
STRONGEST_FIRST = (
    *(Mark.FAILED, Mark.RETRIED, Mark.UNREAD, Mark.UNKNOWN),
    *(Mark.NOT_RUN, Mark.PASSED, Mark.ABSENT),
)


def showing(
    attempt: Run,
    latest: Run,
    snapshot: Snapshot,
    reports: Mapping[int, JobReport],
    junit: RunReports | None,
    rules: str,
) -> AttemptResults:
    """Puts an attempt of the run `latest` together with its logs' and test reports' records."""
    at = RunRef.of(attempt)
    if attempt.jobs is None:
        return AttemptResults(at, attempt.conclusion == "success", None)
    outcome = judge(attempt, snapshot)
    faults = {fault.job.id: fault for fault in root_faults(outcome.endings, snapshot.file)}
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
                junit_awaited=bool(snapshot.watch.tests) and (not junit or junit.download.awaited),
                rules=rules,
                junit_expired=bool(junit and junit.expired),
            )
        )
    return AttemptResults(at, outcome.state is State.PASSING, jobs, outcome.detail == "no_jobs")


def with_ending(fault: JobEnding, report: LogReport) -> Diagnosis:
    """The log's diagnosis, or GitHub's own word where it says why the job ended."""
    found = report.diagnosis
    if fault.ending in _BY_ENDING:
        kind, transient = _BY_ENDING[fault.ending]
        return Diagnosis(None, kind, transient, fault.ending.value, excerpt=found.excerpt)
    if not found.cause and not report.unread:  # then the step is all that tells faults apart
        step = (fault.job.failed_step or "").encode()
        return replace(found, signature=hashlib.sha256(step).hexdigest()[:12])
    return found


def _may_fail(job: Job, attempt: Run, snapshot: Snapshot) -> bool:
    """Whether the job failed under `continue-on-error`."""
    if job.conclusion != "failure" or not decides(snapshot.watch, job):
        return False
    spec = spec_of(job, snapshot.file)
    return attempt.conclusion == "success" or bool(spec and spec.may_fail)
