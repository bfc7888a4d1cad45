"""What one job shows of each failure: that it failed, passed or did not run.

Absence is not a pass. A failure has passed only if its job is seen to have got past it.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.core.runs import Job
from bot.core.serialization import digest
from bot.failures.errors import MANY_TESTS, error_signature, machine_fault
from bot.failures.records import UNEXPLAINED, Mark, Symptom
from bot.health.endings import WITH_A_LOG
from bot.health.records import Ending, JobEnding
from bot.logs.records import Cause, Diagnosis, LogReport
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.names import key_of
from bot.logs.tests.records import FailedTest, TestResults

# Where GitHub itself says why a job ended: its kind, and whether a retry could help.
_BY_ENDING = {
    Ending.TIMEOUT: ("timeout", False),
    Ending.RUNNER_LOST: ("runner", True),
    Ending.GITHUB_FAULT: ("runner", True),
    Ending.BILLING: ("config", False),
    Ending.NO_RUNNER: ("runner", False),
}
_STOPS_A_SESSION = ("crash", "timeout", "memory", "gpu", "runner", "disk", "network")
_GOES_WITH_TESTS = re.compile(  # the name of a step that runs tests, or passes on their results
    r"(?i)test|check|spec|tox|\brun\b|report|result|publish|upload|summar|cover|fail|status|post"
    r"|notif|clean|collect|archiv|verif"
)


@dataclass(slots=True, eq=False)
class Occurrence:
    """A failure as one job shows it. A run has thousands, so a test's symptom is made on demand."""

    mark: Mark  # FAILED or RETRIED
    error: str  # the signature of a test's error; empty for a cause, whose key is its signature
    allowed: bool
    job: "JobResults | None"  # None if the run had no jobs, or is no longer in hand
    subject: FailedTest | Symptom

    @property
    def symptom(self) -> Symptom:
        if isinstance(self.subject, FailedTest):
            assert self.job
            self.subject = self.job.symptom_of(self.subject)
        return self.subject

    @property
    def test(self) -> str | None:
        return self.subject.name if isinstance(self.subject, FailedTest) else self.subject.test

    @property
    def is_stale(self) -> bool:
        """Whether it is a cause that other rules than today's have found."""
        return bool(self.job and self.job.is_stale and not self.symptom.test)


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
    # For some errors, whether the tests that have them are one failure, whatever their number.
    groupings: Mapping[str, bool] = field(default_factory=dict)

    @cached_property
    def failures(self) -> dict[str, Occurrence]:
        """The failures that it names, by their keys."""
        results = self.tests.results if self.tests else None
        allowed = self.allowed or not self.fault
        found: dict[str, Occurrence] = {}
        if results:
            found |= self._of_tests(results.flaky, Mark.RETRIED, self.allowed)
        if results and (self.fault or self.junit):
            found |= self._of_tests(results.failed, Mark.FAILED, allowed)
        if self.fault and self._has_a_cause_of_its_own():
            key = UNEXPLAINED + (self.diagnosis.signature if self._is_diagnosed else "")
            found[key] = Occurrence(Mark.FAILED, "", allowed, self, self.symptom)
        if self.fault and results and results.failed:
            found |= self._of_later_steps()
        return found

    @cached_property
    def ignored_failures(self) -> dict[str, Occurrence]:
        """The tests that failed in the log of a green job, as after `|| true`."""
        failed = self.tests.results.failed if self.tests and not self.fault else ()
        return self._of_tests(failed, Mark.FAILED, allowed=True)

    @cached_property
    def machine_faults(self) -> dict[str, int]:
        """How many tests failed with each error that may be the machine's, by its signature."""
        failed = _by_error(self.tests.results.failed if self.tests else ())
        return {e: len(alike) for e, alike in failed.items() if self._fault_of_the_machine(alike)}

    @cached_property
    def tests(self) -> KeptTests | None:
        """Its tests. A report has taken in what the log adds to it, so it wins."""
        if self.junit_awaited and self.fault:
            return None
        return self.junit or self._logged

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The log's diagnosis, or GitHub's own word where it says why the job ended."""
        if not self.fault:
            return Diagnosis()
        log = self.report.log if self.report else LogReport(unread="later")
        if self.fault.ending in _BY_ENDING:
            kind, transient = _BY_ENDING[self.fault.ending]
            excerpt = log.diagnosis.excerpt
            return Diagnosis(None, kind, transient, self.fault.ending.value, excerpt=excerpt)
        if not log.diagnosis.cause and not log.unread:  # the step is all that tells faults apart
            step = (self.fault.job.failed_step or "").encode()
            return replace(log.diagnosis, signature=hashlib.sha256(step).hexdigest()[:12])
        return log.diagnosis

    @cached_property
    def is_stale(self) -> bool:
        """Whether its cause comes from a log that was read by other rules than today's."""
        from_its_log = self.fault and self.fault.ending is Ending.FAILED
        return bool(from_its_log and self.report and self.report.rules != self.rules)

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

    @cached_property
    def symptom(self) -> Symptom:
        """How the job as a whole failed."""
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

    def symptom_of(self, test: FailedTest) -> Symptom:
        whole, results = self.symptom, self.tests.results if self.tests else None
        is_the_cause = bool(test.error) and test.error in whole.cause
        return Symptom(
            test=test.name,
            cause=test.error,
            kind=whole.kind if is_the_cause else "test",
            transient=whole.transient and is_the_cause,
            files=test.files,
            step=whole.step,
            job_url=whole.job_url,
            sessions=max(results.sessions if results else 0, 1),
            counts=(results.passed_count, results.skipped_count) if results else None,
        )

    def diagnosis_of(self, symptom: Symptom) -> Diagnosis:
        """The job's diagnosis, narrowed to one of its tests if the symptom is a test's."""
        found = self.diagnosis
        if not symptom.test or (found.cause and symptom.cause in found.cause.text):
            return found
        return Diagnosis(Cause(0, symptom.cause), symptom.kind, files=symptom.files)

    def mark(self, key: str, symptom: Symptom, *, varies: bool = False) -> Mark:
        """What it shows of one failure. `varies` says that the test's name is new each time."""
        if found := self.failures.get(key):
            return found.mark
        if key == UNEXPLAINED and self.fault:
            return Mark.FAILED
        tests = self.tests if symptom.test else None
        if tests and key in self._lost:
            return Mark.NOT_RUN
        if tests and tests.names_as_passed(key, varies=varies):
            return Mark.PASSED
        if tests and tests.names_as_skipped(key):
            return Mark.ABSENT
        mark = self._mark_by_its_step(symptom)
        if mark is not Mark.PASSED or not tests:
            return mark
        unnamed = tests.names_every_pass and (tests.forms is not None or not varies)
        return Mark.ABSENT if unnamed or _looks_skipped(symptom, tests.results) else mark

    @property
    def retries_tests(self) -> bool:
        passed_a_retry = self._logged and self._logged.results.flaky_count
        return bool(passed_a_retry or (self.report and self.report.retries))

    def names_as_passed(self, key: str) -> bool:
        return bool(self.tests and self.tests.names_as_passed(key))

    def lacks(self, key: str) -> bool:
        """Whether it names all its tests, and this is not one of them."""
        tests = self.tests
        if not tests or not tests.names_every_pass or key in self.failures or key in self._lost:
            return False
        return not tests.names_as_passed(key) and not tests.names_as_skipped(key)

    def _mark_by_its_step(self, symptom: Symptom) -> Mark:
        step, tests = self._steps.get(symptom.step), self.tests
        if step == "skipped" or self.job.conclusion == "skipped":
            return Mark.NOT_RUN
        if self.job.conclusion == "success" or step == "success":
            return Mark.PASSED
        if self.unread and not (symptom.test and tests):
            return self.unread
        if symptom.test and not tests and self.junit_expired:
            return Mark.UNKNOWN
        if not (tests and tests.results.complete and tests.results.failed):
            return Mark.NOT_RUN
        if not self.fault or self.fault.ending is not Ending.FAILED:
            return Mark.NOT_RUN
        if symptom.step != self.symptom.step and symptom.step in self._steps:
            return Mark.NOT_RUN
        # `a && b` stops after `a`.
        return Mark.NOT_RUN if tests.results.sessions < symptom.sessions else Mark.PASSED

    def _of_tests(
        self, tests: tuple[FailedTest, ...], mark: Mark, allowed: bool
    ) -> dict[str, Occurrence]:
        """One for each test, but one for all those that a fault of the machine took with it."""
        found = {}
        for error, alike in _by_error(tests).items():
            are_one = self.groupings.get(error, len(alike) >= MANY_TESTS)
            if are_one and (kind := self._fault_of_the_machine(alike)):
                lost = replace(self.symptom, cause=alike[0].error, files=(), tests_lost=len(alike))
                lost = replace(lost, kind=kind, ending=Ending.FAILED)
                found[UNEXPLAINED + digest(error)] = Occurrence(mark, "", allowed, self, lost)
                continue
            for test in alike:
                key = key_of(test.name)
                logged = self._logged_errors.get(key)
                found[key] = Occurrence(mark, logged or error, allowed, self, test)
        return found

    def _of_later_steps(self) -> dict[str, Occurrence]:
        """One for each step that failed after the tests, unless it may have failed with them."""
        failed = [step.name for step in self.job.steps if step.conclusion == "failure"]
        found = {}
        for step in (name for name in failed[1:] if not _GOES_WITH_TESTS.search(name)):
            why = Symptom(cause=f"The step {step} failed too", step=step, job_url=self.job.url)
            found[UNEXPLAINED + digest(step)] = Occurrence(Mark.FAILED, "", self.allowed, self, why)
        return found

    def _fault_of_the_machine(self, alike: list[FailedTest]) -> str | None:
        if len(alike) < MANY_TESTS // 2 or not self.tests:
            return None
        most_tests = len(alike) >= self.tests.results.passed_count
        return machine_fault(alike[0].error, most_tests=most_tests)

    def _has_a_cause_of_its_own(self) -> bool:
        """Whether the job failed for more than its tests, as when it crashed among them."""
        results, found = self.tests.results if self.tests else None, self.diagnosis
        if not results or not results.failed:
            return True
        if results.complete or found.kind not in _STOPS_A_SESSION:
            return False
        line = found.cause.text if found.cause else ""
        return not any(test.error and test.error in line for test in results.failed)

    @property
    def _is_diagnosed(self) -> bool:
        """Whether its cause is known, if only by earlier rules."""
        waits = self.junit_awaited or (self.report and self.report.download.awaited)
        return not self.unread or bool(self.report and not waits)

    @property
    def _logged(self) -> KeptTests | None:
        return self.report.tests if self.report and not self.report.download.awaited else None

    @cached_property
    def _logged_errors(self) -> dict[str, str]:
        """The log's words for each error. They are compared, as a night may have no report."""
        failed = self._logged.results.failed if self.junit and self._logged else ()
        return {key_of(test.name): error_signature(test.error) for test in failed}

    @cached_property
    def _lost(self) -> frozenset[str]:
        """The keys of the tests that a fault of the machine took with it."""
        results = self.tests.results if self.tests else None
        names = (*results.failed, *results.flaky) if results and self.fault else ()
        return frozenset(key_of(test.name) for test in names).difference(self.failures)

    @cached_property
    def _steps(self) -> dict[str, str | None]:
        """Each step's conclusion. Of steps that share a name, one that failed speaks."""
        ordered = sorted(self.job.steps, key=lambda step: step.conclusion != "skipped")
        steps = {step.name: step.conclusion for step in ordered}
        return steps | ({self.job.failed_step: "failure"} if self.job.failed_step else {})


def _looks_skipped(symptom: Symptom, now: TestResults) -> bool:
    """Whether more tests were skipped than when this one failed, and no more passed."""
    passed, skipped = symptom.counts or (0, 0)
    return now.skipped_count > skipped and now.passed_count <= passed


def _by_error(tests: tuple[FailedTest, ...]) -> dict[str, list[FailedTest]]:
    by_signature = defaultdict(list)
    for test in tests:
        by_signature[error_signature(test.error)].append(test)
    return by_signature
