"""The failures that one job names: its tests, a fault of its machine, or its cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest

from bot.core.serialization import digest
from bot.failures.errors import MANY_TESTS, error_signature, machine_fault
from bot.failures.read_job import PASSES_RESULTS_ON, RUNS_TESTS, ReadJob
from bot.failures.records import UNEXPLAINED, Mark, Symptom
from bot.health.records import Ending
from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.records import Diagnosis
from bot.logs.tests.names import key_of, steady_form
from bot.logs.tests.records import FailedTest, TestResults, victims_among

_STOPS_A_SESSION = ("crash", "timeout", "memory", "gpu", "runner", "disk", "network")
_NOT_ZERO = re.compile(r"(?:AssertionError: )?assert -?\d+ == 0(?![.\d])")
_LATER_STEP = "The step {} failed too"
_UNNAMED = "More tests failed than are named"
_WHOLE_FILE = re.compile(
    r"\.[cm]?[jt]sx?$"
)  # where Jest names no tests, their file stands for them


@dataclass(slots=True, eq=False)
class Occurrence:
    """A failure as one job shows it. A run has thousands, so a test's symptom is made on demand."""

    mark: Mark  # FAILED or RETRIED
    error: str  # the signature of a test's error; empty for a cause, whose key is its signature
    allowed: bool
    job: ReadJob | None  # None if the run had no jobs, or is no longer in hand
    subject: FailedTest | Symptom
    in_hindsight: bool = False  # only a later run showed it to be a failure
    others: tuple["Occurrence", ...] = ()  # the same test, with the error of each other rank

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
    def of_each_rank(self) -> tuple["Occurrence", ...]:
        return (self, *self.others)

    def explains(self, error: str) -> bool:
        """Whether it only adds its child's error to an assertion with that signature."""
        own = self.subject.own_error if isinstance(self.subject, FailedTest) else ""
        return bool(own) and error_signature(own) == error

    def repeats(self, other: "Occurrence") -> bool:
        """Whether they say the same, but for the places in which either names its own machine."""
        one, two = self.symptom, other.symptom
        if not (hosts := one.hosts + two.hosts):
            return False
        pairs = zip_longest(one.cause.split(), two.cause.split(), fillvalue="")
        rest = [pair for pair in pairs if not any(host in " ".join(pair) for host in hosts)]
        return len({error_signature(" ".join(words)) for words in zip(*rest, strict=True)}) == 1

    @property
    def is_stale(self) -> bool:
        """Whether it is a cause that other rules than today's have found."""
        return bool(self.job and self.job.is_stale and not self.symptom.test)


@dataclass(frozen=True)
class JobFailures(ReadJob):
    """A job that has been read, with the failures that it names."""

    # For some errors, whether the tests that have them are one failure, whatever their number.
    groupings: Mapping[str, bool] = field(default_factory=dict)
    # By their keys, further faults in its log that its past, or only its future, shows to count.
    second_faults: Mapping[str, Symptom] = field(default_factory=dict)
    faults_in_hindsight: Mapping[str, Symptom] = field(default_factory=dict)

    @cached_property
    def failures(self) -> dict[str, Occurrence]:
        """The failures that it names, by their keys."""
        results = self.tests.results if self.tests else None
        allowed = self.allowed or not self.fault
        found: dict[str, Occurrence] = {}
        if results:
            flaky = tuple(test for test in results.flaky if not test.spoiled_by)
            found |= self._of_tests(flaky, Mark.RETRIED, self.allowed)
        if results and (self.fault or self.junit):
            found |= self._of_tests(results.failed, Mark.FAILED, allowed)
        if self.fault and self._has_a_cause_of_its_own():
            key = self.key_of(self.diagnosis) if self._is_diagnosed else UNEXPLAINED
            found[key] = Occurrence(Mark.FAILED, "", allowed, self, self.symptom)
            for fault in self._of_other_ranks:
                of_a_rank = Occurrence(Mark.FAILED, "", allowed, self, self.symptom_by(fault))
                found.setdefault(self.key_of(fault), of_a_rank)
        elif self.fault and results:
            found |= self._beside_the_tests(results)
        for key, symptom in sorted({**self.second_faults, **self.faults_in_hindsight}.items()):
            is_late = key in self.faults_in_hindsight
            found[key] = Occurrence(Mark.FAILED, "", allowed, self, symptom, is_late)
        if self.fault and results and results.failed:
            found |= self._of_later_steps()
        return found

    @cached_property
    def vague_causes(self) -> list[str]:
        """The keys of its crashes, hangs and other vague causes."""
        return [key for key, one in self.failures.items() if not one.test and is_vague(one.symptom)]

    @cached_property
    def ignored_failures(self) -> dict[str, Occurrence]:
        """The tests that failed in the log of a green job, as after `|| true`."""
        failed = self.tests.results.failed if self.tests and not self.fault else ()
        return self._of_tests(failed, Mark.FAILED, allowed=True)

    @property
    def has_unnamed_failures(self) -> bool:
        """Whether it names failed tests, and more may have failed than those."""
        results = self.tests.results if self.tests and self.fault and not self.allowed else None
        if not results or not results.failed or UNEXPLAINED in self.failures:
            return False
        is_cut = bool(self.report and self.report.log.unread and not self.junit)
        return is_cut or results.failed_count > len(results.failed)

    @cached_property
    def failures_by_form(self) -> dict[str, list[Occurrence]]:
        """Its failures by the steady forms of their keys."""
        found = defaultdict(list)
        for key, one in self.failures.items():
            found[steady_form(key)].append(one)
        return dict(found)

    @cached_property
    def victims(self) -> dict[str, str]:
        """By their keys, the errors of the tests that only ran after another spoiled the GPU."""
        found = victims_among(self.tests.results.failed if self.tests else ())
        return {key_of(name): self.signature_of(test.error) for name, test in found.items()}

    @cached_property
    def machine_faults(self) -> dict[str, int]:
        """How many tests failed with each error that may be the machine's, by its signature."""
        failed = self._by_error(self.tests.results.failed if self.tests else ())
        return {e: len(alike) for e, alike in failed.items() if self._fault_of_the_machine(alike)}

    def _of_tests(
        self, tests: tuple[FailedTest, ...], mark: Mark, allowed: bool
    ) -> dict[str, Occurrence]:
        """One for each test, but one for all those that a fault of the machine took with it.

        There is none for a test that only ran after another had spoiled the GPU.
        """
        found, victims = {}, victims_among(tests)
        taken = Counter(test.spoiled_by for test in victims.values())
        own = tuple(test for test in tests if test.name not in victims)
        for error, alike in self._by_error(own).items():
            are_one = self.groupings.get(error, len(alike) >= MANY_TESTS)
            if are_one and (kind := self._fault_of_the_machine(alike)):
                lost = replace(self.symptom, cause=alike[0].error, files=(), tests_lost=len(alike))
                hosts = self.hosts_in(lost.cause)
                lost = replace(lost, kind=kind, ending=Ending.FAILED, hosts=hosts)
                found[UNEXPLAINED + digest(error)] = Occurrence(mark, "", allowed, self, lost)
                continue
            for test in alike:
                key = key_of(test.name)
                compared = self._logged_errors.get(key) or error
                if self.unread is Mark.UNKNOWN and _may_blame_a_child(test):
                    compared = ""  # only its log has the child's error
                others = tuple(
                    Occurrence(
                        mark, self.signature_of(one), allowed, self, replace(test, error=one)
                    )
                    for one in test.other_errors
                )
                count = taken.get(test.name)
                subject = replace(self.symptom_of(test), tests_lost=count) if count else test
                found[key] = Occurrence(mark, compared, allowed, self, subject, others=others)
        return found

    def _beside_the_tests(self, results: TestResults) -> dict[str, Occurrence]:
        """One each for a fault after the tests, a deadly exit code, and the tests not named."""
        later = self.after_tests or self._cause_after_tolerated_tests()
        end = self.report.log.deadly_exit if self.report else None
        faults = [later] if later and end and _explains(later, end) else [later, end]
        symptoms = {
            self.key_of(one): self.symptom_by(one)
            for one in (
                self.of_an_earlier_step,
                *faults,
                *(self._of_other_ranks if self.after_tests else ()),
            )
            if one and not _is_a_tests_error(one, results)
        }
        is_by_file = any(_WHOLE_FILE.search(test.name) for test in results.failed)
        if results.failed_count > len(results.failed) and not is_by_file:
            unnamed = Symptom(cause=_UNNAMED, step=self.symptom.step, job_url=self.job.url)
            symptoms[UNEXPLAINED + digest(_UNNAMED)] = unnamed
        return {
            key: Occurrence(Mark.FAILED, "", self.allowed, self, symptom)
            for key, symptom in symptoms.items()
        }

    def _cause_after_tolerated_tests(self) -> Diagnosis | None:
        """Why the job failed, if the tests' own step passed, as under `continue-on-error`."""
        step = self.symptom.step
        if not self.report or not step or RUNS_TESTS.search(step) or PASSES_RESULTS_ON.search(step):
            return None
        return self.report.log.of_a_later_step if len(self.failed_steps) == 1 else None

    def _of_later_steps(self) -> dict[str, Occurrence]:
        """One for each step that failed after the tests, unless it may have failed with them."""
        failed = self.failed_steps[bool(self.of_an_earlier_step) :]
        logged = self.report.log.failed_steps if self.report and not self.junit else ()
        # The log shows in how many steps tests failed. Without it, any step may have had some.
        with_tests = sum(bool(one.runners) for one in logged) or len(failed)
        found = {}
        for position, step in enumerate(failed[1:], 1):
            if PASSES_RESULTS_ON.search(step) or (
                RUNS_TESTS.search(step) and position < with_tests
            ):
                continue
            why = Symptom(cause=_LATER_STEP.format(step), step=step, job_url=self.job.url)
            found[UNEXPLAINED + digest(step)] = Occurrence(Mark.FAILED, "", self.allowed, self, why)
        return found

    def _by_error(self, tests: tuple[FailedTest, ...]) -> dict[str, list[FailedTest]]:
        by_signature = defaultdict(list)
        for test in tests:
            by_signature[self.signature_of(test.error)].append(test)
        return by_signature

    def _fault_of_the_machine(self, alike: list[FailedTest]) -> str | None:
        if len(alike) < MANY_TESTS // 2 or not self.tests:
            return None
        most_tests = len(alike) >= self.tests.results.passed_count
        # Children that write straight to the log leave their reason outside their tests' reports.
        # But a test that lacks memory says nothing of the others.
        found = self.diagnosis
        is_shared = found.kind != "memory" or not _is_a_tests_error(found, self.tests.results)
        error = self.symptom.cause if alike[0].blames_a_child and is_shared else alike[0].error
        return machine_fault(error, most_tests=most_tests)

    def _has_a_cause_of_its_own(self) -> bool:
        """Whether the job failed for more than its tests, as when it crashed among them."""
        results, found = self.tests.results if self.tests else None, self.diagnosis
        if not results or not results.failed or self.symptom.ending is not Ending.FAILED:
            return True
        if results.complete or found.kind not in _STOPS_A_SESSION:
            return False
        return not _is_a_tests_error(found, results)

    @property
    def _of_other_ranks(self) -> tuple[Diagnosis, ...]:
        """There are none where GitHub ended the job, as its log's own cause then does not count."""
        is_by_its_log = self.symptom.ending is Ending.FAILED
        return self.report.log.of_other_ranks if self.report and is_by_its_log else ()

    @cached_property
    def _logged_errors(self) -> dict[str, str]:
        """The log's words for each error. They are compared, as a night may have no report."""
        failed = self._logged.results.failed if self.junit and self._logged else ()
        return {key_of(test.name): self.signature_of(test.error) for test in failed}


def is_vague(symptom: Symptom) -> bool:
    """Whether it is a job's cause that reads alike in any step, as a crash or a hang does."""
    if symptom.test or not symptom.cause or symptom.ending is not Ending.FAILED:
        return False
    return symptom.kind in ("crash", "timeout") or not has_specific_words(symptom.cause)


def has_no_known_error(symptom: Symptom) -> bool:
    """Whether all that is known is that a later step failed, or tests that are not named."""
    return symptom.cause in (_LATER_STEP.format(symptom.step), _UNNAMED)


def _may_blame_a_child(test: FailedTest) -> bool:
    """Whether it may only say that a child failed. Not every report has its code."""
    return test.blames_a_child or (not test.statements and bool(_NOT_ZERO.match(test.error)))


def _explains(fault: Diagnosis, deadly_exit: Diagnosis) -> bool:
    """Whether a fault may be what ended its step with that code. Only a time limit gives 124."""
    return fault.kind in (("timeout",) if deadly_exit.kind == "timeout" else _STOPS_A_SESSION)


def _is_a_tests_error(found: Diagnosis, results: TestResults) -> bool:
    line = " ".join(found.cause.text.split()) if found.cause else ""
    return any(test.error and test.error in line for test in results.failed)
