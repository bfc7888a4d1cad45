"""What one job shows of each failure: that it failed, passed or did not run.

Absence is not a pass. A failure has passed only if its job is seen to have got past it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from bot.failures.errors import OF_THE_CODE
from bot.failures.occurrences import JobFailures
from bot.failures.records import UNEXPLAINED, Mark, Symptom
from bot.health.records import Ending
from bot.logs.diagnosis.other_processes import OF_A_RANK
from bot.logs.reports import KeptTests
from bot.logs.tests.names import key_of, steady_form

_OF_A_SETUP = (*OF_THE_CODE, "dependency", "config")
_MAY_CUT_A_LOG = ("timeout", "runner")


@dataclass(frozen=True)
class JobResults(JobFailures):
    """A job with its failures, which can also say how any other failure did in it."""

    def mark(self, key: str, symptom: Symptom, *, varies: bool = False) -> Mark:
        """What it shows of one failure. `varies` says that the test's name is new each time."""
        if found := self.failures.get(key):
            return found.mark
        if key == UNEXPLAINED and self.fault:
            return Mark.FAILED
        if key in self.possible_faults:  # it may be noise here, but it has not gone
            return Mark.NOT_RUN
        if not symptom.test and self._may_have_killed_its_rank(symptom):
            return Mark.NOT_RUN
        tests = self.tests if symptom.test else None
        if tests and self._lost and (steady_form(key) if varies else key) in self._lost:
            return Mark.NOT_RUN
        if self.fault and self._has_kept_back(symptom.step):
            return Mark.NOT_RUN  # though another step may have run the same test, in another setup
        if tests and self.names_as_passed(key, varies=varies):
            return Mark.PASSED
        if tests and (tests.names_as_skipped(key) or key in self._parents):
            return Mark.ABSENT
        if tests and self._passed_with_others(symptom, tests):
            return Mark.PASSED
        mark = self.mark_by_its_step(symptom)
        if mark is not Mark.PASSED or not tests:
            return mark
        return Mark.ABSENT if self._seems_left_out(key, symptom, tests, varies) else mark

    def _seems_left_out(self, key: str, symptom: Symptom, tests: KeptTests, varies: bool) -> bool:
        """Whether a test that it does not name was skipped or is gone, though its step ran."""
        # When a file failed no test ran, so all that was skipped then were files.
        files = sum(count for at, count in tests.results.skipped_files if at <= symptom.sessions)
        more_skipped = symptom.counts and files > symptom.counts[1]
        if _is_a_file(symptom) and more_skipped and not tests.may_leave_out(key):
            return True
        unnamed = tests.names_every_pass and (tests.forms is not None or not varies)
        is_unlisted = symptom.is_guessed or self._may_be_of_an_unreported_session(symptom)
        is_unlisted |= _got_past(symptom, tests)
        if unnamed and (is_unlisted or tests.may_leave_out(key)):
            return False
        return unnamed or _looks_skipped(symptom, tests)

    def may_have_skipped(self, symptom: Symptom) -> bool:
        """Whether it skipped more tests than when this one failed, and may have skipped that."""
        tests = self.tests
        if (
            not (tests and symptom.counts)
            or tests.passed
            or self._passed_with_others(symptom, tests)
        ):
            return False
        return tests.results.skipped_count > symptom.counts[1]

    def _has_kept_back(self, step: str) -> bool:
        """Whether that step was skipped after a failure, and so not just by its own `if`."""
        later = dropwhile(lambda one: one.conclusion in ("success", "skipped"), self.job.steps)
        return self._steps.get(step) == "skipped" and any(one.name == step for one in later)

    def _passed_with_others(self, symptom: Symptom, tests: KeptTests) -> bool:
        """Whether its file ran whole without its failing, or the test that runs it has passed."""
        if symptom.within and tests.names_as_passed(key_of(symptom.within)):
            return True
        test, results = symptom.test or "", tests.results
        # A fixture's parameters can make pytest come back to a file, unless it stops first.
        may_come_later = symptom.sessions > 1 or ("[" in test and not results.complete)
        are_all_named = results.failed_count == len(results.failed)
        return are_all_named and not may_come_later and tests.ran_all_beside(test)

    def names_as_passed(self, key: str, *, varies: bool = False) -> bool:
        """Its log counts beside its report, since not every session writes one."""
        sources = (self.tests, self.junit and self._logged) if self.tests else ()
        return any(one and one.names_as_passed(key, varies=varies) for one in sources)

    def _may_be_of_an_unreported_session(self, symptom: Symptom) -> bool:
        """Whether its log counts more passes than its report, in which this test never was."""
        logged, report = self._logged, self.junit
        if symptom.in_report or not (logged and report) or logged.names_every_pass:
            return False
        return logged.results.passed_count > report.results.passed_count

    def lacks(self, key: str) -> bool:
        """Whether it names all its tests, and this is not one of them."""
        tests = self.tests
        if not tests or not tests.names_every_pass or key in self.failures or key in self._lost:
            return False
        is_named = self.names_as_passed(key) or tests.names_as_skipped(key)
        return not is_named and not tests.may_leave_out(key)

    def _may_have_killed_its_rank(self, symptom: Symptom) -> bool:
        """Whether it is a rank's exception, and another rank's has ended the launch this time."""
        cause = self.after_tests and self.after_tests.cause
        if not cause or symptom.step != self.symptom.step:
            return False
        return all(OF_A_RANK.search(line.encode()) for line in (cause.text, symptom.cause))

    def mark_by_its_step(self, symptom: Symptom) -> Mark:
        """What the end of its step shows of a failure that the job does not name."""
        step, tests = self._steps.get(symptom.step), self.tests
        if step == "skipped" or self.job.conclusion == "skipped":
            return Mark.NOT_RUN
        if self.job.conclusion == "success" or step == "success":
            return Mark.PASSED
        if self.unread and not (symptom.test and tests):
            return self.unread
        if symptom.test and not tests and self.junit_expired:
            return Mark.UNKNOWN
        if not (tests and (tests.results.complete or _got_past(symptom, tests))):
            return Mark.NOT_RUN
        # With no failed test, something else failed the step, and may have kept this one back.
        more_passed = symptom.counts and tests.results.passed_count > symptom.counts[0]
        if not (tests.results.failed or more_passed):
            return Mark.NOT_RUN
        if not self.fault or self.fault.ending is not Ending.FAILED:
            return Mark.NOT_RUN
        if symptom.step != self.step_of_tests and symptom.step in self._steps:
            return Mark.NOT_RUN
        # `a && b` stops after `a`.
        return Mark.NOT_RUN if tests.results.sessions < symptom.sessions else Mark.PASSED

    @cached_property
    def _parents(self) -> frozenset[str]:
        """The keys of Go's tests whose subtests have failed. Those count in their place."""
        failed = self.tests.results.failed if self.tests else ()
        names = (test.name for test in failed if "::Test" in test.name)
        ends = ((name, n) for name in names for n in range(name.index("::"), len(name)))
        return frozenset(key_of(name[:n]) for name, n in ends if name[n] == "/")

    @cached_property
    def _lost(self) -> frozenset[str]:
        """The keys, and their steady forms, of the tests that another failure took with it."""
        results = self.tests.results if self.tests else None
        names = (*results.failed, *results.flaky) if results and self.fault else ()
        keys = frozenset(key_of(test.name) for test in names).difference(self.failures)
        keys = keys.union(self.victims)
        return keys.union(map(steady_form, keys))

    @cached_property
    def _steps(self) -> dict[str, str | None]:
        """Each step's conclusion. Of steps that share a name, one that failed speaks."""
        ordered = sorted(self.job.steps, key=lambda step: step.conclusion != "skipped")
        steps = {step.name: step.conclusion for step in ordered}
        return steps | ({self.job.failed_step: "failure"} if self.job.failed_step else {})


def _got_past(symptom: Symptom, now: KeptTests) -> bool:
    """Whether tests that stopped early, as under `-x`, got past what once kept them all back."""
    if now.results.complete or not now.results.failed:
        return False
    if symptom.test:
        return now.results.collected and _is_a_file(symptom)
    # A runner that does not announce its tests may have been killed among them, unseen.
    was_seen = now.results.collected and symptom.kind not in _MAY_CUT_A_LOG
    return symptom.shows_no_test and (was_seen or symptom.kind in _OF_A_SETUP)


def _is_a_file(symptom: Symptom) -> bool:
    """Whether it is a whole file of pytest's, which fails only while that collects it."""
    return (symptom.test or "").endswith(".py")


def _looks_skipped(symptom: Symptom, now: KeptTests) -> bool:
    """Whether more tests were skipped than when it failed, and in its file, or no more passed."""
    passed, skipped = symptom.counts or (0, 0)
    is_likely = (symptom.whole_file and bool(now.whole_files)) or now.results.passed_count <= passed
    return now.results.skipped_count > skipped and is_likely
