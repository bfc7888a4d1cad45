"""Histories of test results, written as text, for calling the account with no store or server."""

from dataclasses import dataclass, field, replace

from bot.core.runs import Step
from bot.failures.account import account
from bot.failures.legs import RunsInHand
from bot.failures.results import results_of
from bot.logs.records import Cause, Diagnosis, LogReport
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.records import FailedTest, TestResults
from tests import builders

RULES = "rules"
TEST = "tests/test_ring.py::test_sum"
ERRORS = {
    "A": "NotImplementedError: no kernel",
    "B": "TypeError: wrong operand",
    "C": "KeyError: 'rank'",
    "D": "ValueError: empty tensor",
    "E": "IndexError: past the end",
}


@dataclass
class Ran:
    """One job. `failed` and `retried` map tests to errors; `passed` names tests, if it is given."""

    name: str = "test"
    failed: dict = field(default_factory=dict)
    passed: list | None = None
    retried: dict = field(default_factory=dict)
    skipped: tuple = ()
    own_error: str = ""  # of its failed tests, whose errors are then their children's
    other_errors: tuple = ()  # of those children's other ranks
    unnamed: int = 0  # failed tests that the runner only counts
    cause: str = ""  # of a job that fails before any test
    other_cause: str = ""  # a line that came close to it
    kind: str = "error"
    before: str = ""  # a fault that it prints before its failed tests
    after: str = ""  # and one after them, which earlier rules only quote
    machine: str = ""  # as its log names it
    read: bool = True
    expired: bool = False
    rules: str = RULES
    green: bool = False  # whatever its tests did
    failed_steps: tuple = ()
    logged_steps: tuple = ()  # the same, as the log shows them
    annotations: tuple = ()
    counts: tuple = (100, 0)  # of the passed and the skipped tests, where they are not named

    def job(self):
        is_red = (self.failed or self.cause) and not self.green
        job = builders.job(self.name, "failure" if is_red else "success")
        job = replace(job, annotations=self.annotations)
        steps = tuple(Step(name, "failure") for name in self.failed_steps)
        return replace(job, steps=steps or job.steps)

    def report(self):
        if self.expired:
            return JobReport(LogReport(unread="expired"), rules=self.rules, last_read=True)
        if self.cause:
            return JobReport(
                LogReport(self._diagnosis(self.cause)), rules=self.rules, last_read=True
            )
        results = TestResults(
            failed=tuple(
                FailedTest(*one, own_error=self.own_error, other_errors=self.other_errors)
                for one in self.failed.items()
            ),
            flaky=tuple(FailedTest(*one) for one in self.retried.items()),
            passed=frozenset(self.passed or ()),
            skipped=frozenset(self.skipped),
            passed_count=self.counts[0] if self.passed is None else len(self.passed),
            failed_count=len(self.failed) + self.unnamed,
            skipped_count=self.counts[1] or len(self.skipped),
        )
        found = Diagnosis(signature="s", excerpt=self.after)
        log = LogReport(found, failed_steps=self.logged_steps, hosts=(self.machine,))
        if self.after and self.rules == RULES:
            log = replace(log, after_tests=self._diagnosis(self.after))
        log = replace(log, before_tests=(self._diagnosis(self.before),) if self.before else ())
        return JobReport(log, KeptTests.of(results), self.rules, last_read=self.rules != RULES)

    def _diagnosis(self, cause):
        found = Diagnosis(Cause(1, cause), self.kind, signature=self.rules + cause, excerpt=cause)
        others = (Cause(2, self.other_cause),) * bool(self.other_cause)
        return replace(found, other_causes=others, is_clear=True)


def written(letters, name="test"):
    """One test's nights in one job.

    `.` passes, a capital fails with that error, and a small letter fails and passes on a retry.
    `-` is a broken build, `?` a failed job whose log is unread, and `!` one whose log is gone.
    """
    special = {
        ".": Ran(name),
        "-": Ran(name, cause="a.cpp: error", kind="compile"),
        "!": Ran(name, cause="unreadable", expired=True),
        "?": Ran(name, cause="unread", read=False),
    }
    how = {True: "failed", False: "retried"}
    return [
        [special.get(one) or Ran(name, **{how[one.isupper()]: {TEST: ERRORS[one.upper()]}})]
        for one in letters
    ]


def side_by_side(**jobs):
    nights = zip(*(written(letters, name) for name, letters in jobs.items()), strict=True)
    return [[job for (job,) in night] for night in nights]


def in_hand(nights, file=None, **more):
    """Each night is a list of jobs, or a tuple of such lists for the attempts of one run."""
    attempts = []
    for number, night in enumerate(nights, 1):
        run = None
        for jobs in night if isinstance(night, tuple) else [night]:
            made = [one.job() for one in jobs]
            run = builders.rerun(run, *made) if run else builders.run(number, *made)
            pairs = zip(run.jobs, jobs, strict=True)
            reports = {job.id: one.report() for job, one in pairs if one.read}
            snapshot = builders.snapshot(run, file=file)
            attempts.append(results_of(run, run, snapshot, reports, None, RULES))
    return RunsInHand(attempts, len(nights), snapshot.file, **{"from_the_start": True, **more})


def failures(nights, **more):
    return account("nightly", in_hand(nights, **more))


def night_by_night(nights, **more):
    """The account as a bot keeps it that has only the last 30 runs in hand each night."""
    whole, stored = in_hand(nights, **more), []
    for number in range(1, len(nights) + 1):
        recent = [one for one in whole.attempts if number - 30 < one.at.number <= number]
        runs = replace(whole, attempts=recent, deciding=number, from_the_start=number <= 30)
        stored = account("nightly", runs, stored)
    return stored


def standing(leg):
    """Its status, its first bad run and its last good one."""
    return leg.status, leg.first.number, leg.last_good and leg.last_good.number


def of_tests(found):
    return [one for one in found if one.lead.is_test]
