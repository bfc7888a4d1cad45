"""Adds up a job's test sessions in order, and tells which failures passed on a later try."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.logs.tests.failure import steady_names
from bot.logs.tests.records import FailedTest, TestResults

MAX_FAILED = 200_000  # failed tests that are kept; more are only counted
MAX_NAMED = 1_000_000  # names of passed tests that are kept, and as many of skipped ones

_ABOUT_RETRIES = re.compile(r"(?i)retr[yi]|attempt|re-?run|again")
_RETRYING = re.compile(
    r"(?i)retrying|re-?running|will retry|trying again|retry #?\d|attempt #?(?:[2-9]|\d+ failed)"
)
_GIVING_UP = re.compile(r"(?i)\b(?:not|no|non|final|last|giving up|exhausted|exceeded|reached)\b")


@dataclass
class Session:
    """One start of a test framework, as far as it has been read."""

    start: int = 0  # its place in the log
    end: int = 0  # of its last line, if that is not the line at which it is ended
    setting: str = ""  # a pass under another interpreter or in another folder excuses nothing
    failed: dict[str, FailedTest] = field(default_factory=dict)
    retried: dict[str, FailedTest] = field(default_factory=dict)  # flaky, if they also passed
    passed: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    passed_count: int = 0  # as the framework's own summary gives them
    skipped_count: int = 0
    unnamed_failures: int = 0
    complete: bool = True
    repeats_failures: bool = False  # it says that it runs the last session's failures again

    def fail(self, test: FailedTest) -> None:
        """Keeps a test's first error, since a later one is often only its teardown's."""
        known = self.failed.get(test.name)
        if not known and len(self.failed) >= MAX_FAILED:
            self.unnamed_failures += 1
        elif not (known and known.error):
            self.failed[test.name] = test

    def add_passed(self, names: Iterable[str]) -> None:
        if len(self.passed) < MAX_NAMED:
            self.passed |= steady_names(names)

    def add_skipped(self, names: Iterable[str]) -> None:
        if len(self.skipped) < MAX_NAMED:
            self.skipped |= steady_names(names)
        else:
            self.complete = False  # a skipped test that is not named would be taken for passed

    def size(self) -> int:
        return max(self.passed_count, len(self.passed)) + self.skipped_count + len(self.failed)


def announces_retry(text: str) -> bool:
    """Whether the last word on retries in a script's output is that one follows."""
    line = next(filter(_ABOUT_RETRIES.search, reversed(text.split("\n"))), "")
    return bool(_RETRYING.search(line)) and not _GIVING_UP.search(line)


class Tally:
    """The results of all the sessions that have ended."""

    def __init__(self) -> None:
        self._all = Session()
        self._flaky: dict[str, FailedTest] = {}
        self._failed_in: dict[str, set[str]] = {}  # a test's name: the settings where it fails
        self._sessions = 0

    def add(self, session: Session, repeats: Session | None = None) -> None:
        """`repeats` is an earlier session whose failures this one ran again."""
        total = self._all
        self._sessions += 1
        session.passed.difference_update(session.failed)
        again = set(repeats.failed) - session.skipped if repeats and session.complete else set()
        for name in (session.passed & total.failed.keys()) | again.difference(session.failed):
            settings = self._failed_in.get(name, set())
            settings.discard(repeats.setting if repeats and name in again else session.setting)
            if not settings:
                self.excuse(name)
        for name, test in session.retried.items():
            if name in session.passed and name not in total.failed:
                self._flaky.setdefault(name, test)
        for name, test in session.failed.items():
            total.fail(test)
            if name in total.failed:
                self._failed_in.setdefault(name, set()).add(session.setting)
        if len(total.passed) < MAX_NAMED:
            total.passed |= session.passed
        if len(total.skipped) < MAX_NAMED:
            total.skipped |= session.skipped
        else:
            total.complete = False
        if not repeats:  # or the same tests would be counted twice
            total.passed_count += max(session.passed_count - len(session.passed), 0)
            total.skipped_count += max(session.skipped_count - len(session.skipped), 0)
        total.unnamed_failures += session.unnamed_failures
        total.complete &= session.complete

    def excuse(self, name: str) -> None:
        """Takes a failed test for flaky, since it has now passed."""
        if test := self._all.failed.pop(name, None):
            self._flaky[name] = test
            del self._failed_in[name]

    def note_hidden_tests(self) -> None:
        self._all.complete = False

    def results(self) -> TestResults | None:
        if not self._sessions:
            return None
        total = self._all
        flaky = [test for name, test in sorted(self._flaky.items()) if name not in total.failed]
        passed = frozenset(total.passed.difference(total.failed, self._flaky))
        skipped = frozenset(total.skipped.difference(total.failed, self._flaky, passed))
        return TestResults(
            failed=tuple(total.failed.values()),
            flaky=tuple(flaky),
            passed=passed,
            skipped=skipped,
            passed_count=len(passed) + len(flaky) + total.passed_count,
            failed_count=len(total.failed) + total.unnamed_failures,
            skipped_count=len(skipped) + total.skipped_count,
            flaky_count=len(flaky),
            complete=total.complete and not total.unnamed_failures,
            sessions=self._sessions,
        )
