"""One job of one attempt, with its tests and its cause, as far as they have been read."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.core.runs import Job
from bot.failures.errors import OF_THE_CODE, error_signature
from bot.failures.records import UNEXPLAINED, Mark, Symptom
from bot.health.endings import WITH_A_LOG
from bot.health.records import Ending, JobEnding
from bot.logs.complaints import has_line
from bot.logs.diagnosis.hosts import hosts_in
from bot.logs.diagnosis.signature import steady_words
from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.rank_errors import remoteness
from bot.logs.records import Cause, Diagnosis, LogReport
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.names import last_title
from bot.logs.tests.records import FailedTest, TestResults

# Where GitHub itself says why a job ended: its kind, and whether a retry could help.
_BY_ENDING = {
    Ending.TIMEOUT: ("timeout", False),
    Ending.RUNNER_LOST: ("runner", True),
    Ending.GITHUB_FAULT: ("runner", True),
    Ending.BILLING: ("config", False),
    Ending.NO_RUNNER: ("runner", False),
}
# Earlier releases named all the failed tests of the other runners, though 0.2 kept only so many.
_ONCE_MISREAD = ("bun", "maven", "mocha", "nextest")
_MOST_ONCE_NAMED = 200
# What the names of steps say.
RUNS_TESTS = re.compile(r"(?i)test|check|spec|tox|\brun\b|verif")
PASSES_RESULTS_ON = re.compile(
    r"(?i)report|result|publish|upload|summar|(?<![a-z])cover|fail|status|\bpost\b|notif|clean"
    r"|collect|archiv"
)


@dataclass(frozen=True)
class ReadJob:
    job: Job
    fault: JobEnding | None = None  # None unless it failed in a way that is tracked
    allowed: bool = False
    report: JobReport | None = None
    junit: KeptTests | None = None
    junit_awaited: bool = False
    rules: str = ""  # today's fingerprint
    junit_expired: bool = False
    allowed_by_guess: bool = False  # neither a file nor its own run shows that it may fail
    step_keys: Mapping[str, str] = field(default_factory=dict)  # see `crashed_steps`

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
        return self.symptom_by(self.diagnosis)

    @property
    def after_tests(self) -> Diagnosis | None:
        """A second fault, which its log shows after the failed tests."""
        return self.report.log.after_tests if self.report else None

    @cached_property
    def failed_steps(self) -> list[str]:
        return [step.name for step in self.job.steps if step.conclusion == "failure"]

    @property
    def of_an_earlier_step(self) -> Diagnosis | None:
        """Why a step failed before the one with its failed tests, which ran all the same."""
        log, steps = self.report.log if self.report else LogReport(), self.failed_steps
        # Under `continue-on-error` a step fails only in the log. Then the names have to tell.
        tested = ["test" in one.lower() for one in steps[:2]]
        by_names = tested == [False, True] and not PASSES_RESULTS_ON.search(steps[1])
        counts = log.steps_failed == len(steps) or by_names
        return log.of_an_earlier_step if counts else None

    @property
    def step_of_tests(self) -> str:
        return (
            self.failed_steps[1]
            if self.of_an_earlier_step and self.failed_steps[1:]
            else self.symptom.step
        )

    @cached_property
    def possible_faults(self) -> dict[str, Symptom]:
        """What may be faults before its failed tests, by the keys that they have as failures."""
        found = self.report.log.before_tests if self.report and self.fault else ()
        return {self.key_of(one): self.symptom_by(one) for one in found}

    def key_of(self, cause: Diagnosis) -> str:
        """The key of the failure that has this cause."""
        return self.step_keys.get(key := UNEXPLAINED + cause.signature, key)

    def printed(self, causes: Mapping[str, Symptom]) -> dict[str, Symptom]:
        """Those of some other run's causes, by their keys, whose lines stand in this log too."""
        return {
            key: self.possible_faults.get(key) or replace(symptom, job_url=self.job.url)
            for key, symptom in causes.items()
            if key in self.possible_faults or self._has_the_line_of(symptom)
        }

    def _has_the_line_of(self, symptom: Symptom) -> bool:
        """Whether its failed step printed that cause apart from its own."""
        own = self.symptom
        if symptom.test or not (self.report and self.fault) or symptom.step != own.step:
            return False
        hosts = own.hosts + symptom.hosts
        if steady_words(symptom.cause, hosts) == steady_words(own.cause, hosts):
            return False
        return _stands_alone(symptom) and has_line(self.report.log.complaints, symptom.cause)

    def hosts_in(self, error: str) -> tuple[str, ...]:
        """The words of an error that name this job's machine."""
        return hosts_in(error, (self.report and self.report.log.hosts) or (self.job.runner,))

    def signature_of(self, error: str) -> str:
        return error_signature(error, self.hosts_in(error))

    def symptom_by(self, found: Diagnosis) -> Symptom:
        return Symptom(
            cause=found.cause.text if found.cause else "",
            kind=found.kind,
            ending=self.fault.ending if self.fault else Ending.FAILED,
            transient=found.transient,
            is_clear=found.is_clear,
            shows_no_test=self._shows_no_test,
            files=found.files,
            hosts=self.hosts_in(found.cause.text) if found.cause else (),
            step=self.job.failed_step or "",
            job_url=self.job.url,
        )

    def symptom_of(self, test: FailedTest) -> Symptom:
        whole, results = self.symptom, self.tests.results if self.tests else None
        is_the_cause = bool(test.error) and test.error in " ".join(whole.cause.split())
        return Symptom(
            test=test.name,
            cause=test.error,
            kind=whole.kind if is_the_cause else "test",
            transient=whole.transient and is_the_cause,
            files=test.files,
            statements=test.statements,
            within=test.within,
            whole_file=bool(self.tests and self.tests.ran_all_beside(test.name)),
            is_guessed=test.is_guessed,
            hosts=self.hosts_in(test.error),
            step=self.step_of_tests,
            in_report=bool(self.junit) and not test.is_unreported,
            job_url=whole.job_url,
            sessions=max(results.sessions if results else 0, 1),
            counts=(results.passed_count, results.skipped_count) if results else None,
        )

    def diagnosis_of(self, symptom: Symptom) -> Diagnosis:
        """The job's diagnosis, narrowed to the test or the second fault that has this symptom."""
        found, log = self.diagnosis, self.report.log if self.report else LogReport()
        if not symptom.test:
            alone = (log.after_tests, log.deadly_exit, log.of_an_earlier_step)
            others = (*log.before_tests, *log.of_other_ranks, *alone)
            same = (one for one in others if one and one.cause and one.cause.text == symptom.cause)
            if second := next(same, None):
                return second
            if log.after_tests and log.after_tests.kind == symptom.kind:
                return log.after_tests
        is_apart = symptom.test or self._has_the_line_of(symptom)
        if not is_apart or (found.cause and symptom.cause in found.cause.text):
            return found
        return Diagnosis(Cause(0, symptom.cause), symptom.kind, files=symptom.files)

    @property
    def retries_tests(self) -> bool:
        passed_a_retry = self._logged and self._logged.results.flaky_count
        return bool(passed_a_retry or (self.report and self.report.retries))

    def once_quoted(self, fault: str) -> bool:
        """Whether earlier rules, which kept no fault beside failed tests, quoted this one."""
        lines = self.diagnosis.excerpt.splitlines() if self.is_stale and self.tests else ()
        return bool(fault) and steady_words(fault) in map(steady_words, lines)

    def once_named(self, test: str) -> bool:
        """Whether earlier rules, which did not list this test as failed, quoted its name."""
        found = self.diagnosis
        if not self.is_stale or self.tests:  # xdist quotes the test that ended a worker
            return self.is_stale and f"'{test}', <Worker" in found.excerpt
        title = re.compile(rf"(?<!\w){re.escape(last_title(test))}(?!\w)")
        return any(map(title.search, (*found.failed_tests, found.excerpt)))

    @property
    def runners(self) -> set[str]:
        """The test runners whose failures its log names."""
        steps = self.report.log.failed_steps if self.report else ()
        return {one.runner for step in steps for one in step.runners}

    def may_hide_failed_tests(self, runners: set[str]) -> bool:
        """Whether earlier rules may have left failed tests of these runners unnamed."""
        found = self.diagnosis
        if not self.is_stale or self.tests:
            return False
        if runners and runners.isdisjoint(_ONCE_MISREAD):
            return len(found.failed_tests) == _MOST_ONCE_NAMED
        kinds = ("test", "error") if "bun" in runners else ("test",)
        return bool(found.failed_tests) or found.kind in kinds

    @property
    def _shows_no_test(self) -> bool:
        is_read = self.report and not (self.unread or self.report.log.unread)
        found = self.tests.results if self.tests else TestResults()
        return bool(is_read) and not (found.collected or found.passed_count or found.failed_count)

    @property
    def _is_diagnosed(self) -> bool:
        """Whether its cause is known, if only by earlier rules."""
        waits = self.junit_awaited or (self.report and self.report.download.awaited)
        return not self.unread or bool(self.report and not waits)

    @property
    def _logged(self) -> KeptTests | None:
        return self.report.tests if self.report and not self.report.download.awaited else None


def _stands_alone(symptom: Symptom) -> bool:
    """Whether its line means one fault wherever it stands. A lost peer or a hiccup does not."""
    may_follow = symptom.transient or symptom.tests_lost or remoteness(symptom.cause)
    is_its_own = symptom.kind in OF_THE_CODE or not may_follow
    return symptom.is_clear and is_its_own and has_specific_words(symptom.cause)
