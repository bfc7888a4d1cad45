"""One start of a test runner, and whether a script says that another start repeats it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bot.logs.lines import line_at, plain
from bot.logs.rank_errors import separate_faults
from bot.logs.tests.records import FailedTest

MAX_FAILED = 200_000  # failed tests that are kept; more are only counted
MAX_NAMED = 1_000_000  # names of passed tests that are kept, and as many of skipped ones
RETRY_NOTICE_BYTES = 4096  # a script says that it tries again this soon after a session

_ABOUT_RETRIES = (b"retry", b"retri", b"attempt", b"rerun", b"re-run", b"again")
_RETRYING = re.compile(
    rb"(?i)retrying|re-?running|will retry|trying again|retry #?\d|attempt #?(?:[2-9]|\d+ failed)"
)
_GIVING_UP = re.compile(rb"(?i)\b(?:not|no|non|final|last|giving up|exhausted|exceeded|reached)\b")


@dataclass
class Session:
    """One start of a test runner, as far as it has been read. Its names are as printed."""

    start: int = 0  # its place in the log
    end: int = 0  # of its last line, if that is not the line at which it is ended
    setting: str = ""  # a pass under another interpreter or in another folder excuses nothing
    runner: str = ""  # the name of its reader's module
    home: str = ""  # what a command must name to find its tests: CTest's folder, Gradle's task
    guessed: set[str] = field(default_factory=set)  # names pieced together from tracebacks
    failed: dict[str, FailedTest] = field(default_factory=dict)
    retried: dict[str, FailedTest] = field(default_factory=dict)  # flaky, if they also passed
    passed: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    whole_files: set[str] = field(default_factory=set)
    passed_count: int = 0  # as the runner's own summary gives them
    skipped_count: int = 0
    unnamed_failures: int = 0
    complete: bool = True
    collected: bool = False  # as in TestResults
    skipped_files: int = 0  # that pytest skipped whole
    misread: bool = False  # the runner's totals disagree with what was read
    repeats_failures: bool = False  # it says that it runs the last session's failures again
    # Where the log reports a failed try of a test: its name, and the report's start and end.
    reports: list[tuple[str, int, int]] = field(default_factory=list)

    def fail(self, test: FailedTest) -> None:
        """Notes a failed test. A later error of it, such as its teardown's, stands second."""
        known = self.failed.get(test.name)
        if not known and len(self.failed) >= MAX_FAILED:
            self.unnamed_failures += 1
        elif not (known and known.error):
            self.failed[test.name] = test
        elif test.error and test.error != known.error:
            errors = [known.error, *known.other_errors, test.error]
            others = tuple(errors[position] for position in separate_faults(errors)[1:])
            self.failed[test.name] = replace(known, other_errors=others)

    def add_report(self, name: str, start: int, end: int) -> None:
        if len(self.reports) < MAX_FAILED:
            self.reports.append((name, start, end))

    def add_passed(self, names: Iterable[str]) -> None:
        if len(self.passed) < MAX_NAMED:
            self.passed.update(names)

    def add_skipped(self, names: Iterable[str]) -> None:
        if len(self.skipped) < MAX_NAMED:
            self.skipped.update(names)
        else:
            self.complete = False  # a skipped test that is not named would be taken for passed

    def recover(self, name: str) -> None:
        """Notes that the runner itself tried a test again, and that it passed."""
        self.retried[name] = self.failed.pop(name, FailedTest(name))
        self.passed.add(name)

    def set_totals(
        self, *, passed: int, failed: int, skipped: int, seen: int | None = None
    ) -> None:
        """Takes the runner's own totals, and holds what was read against them.

        `seen` is how many failures were read, if a test can count as more than one.
        """
        seen = len(self.failed) if seen is None else seen
        self.passed_count, self.skipped_count = max(passed, 0), skipped
        self.unnamed_failures = max(failed - seen, 0)
        passes = len(self.passed) - len(self.passed.intersection(self.failed))
        self.misread = seen != failed or passes > self.passed_count

    def size(self) -> int:
        return max(self.passed_count, len(self.passed)) + self.skipped_count + len(self.failed)


def announces_retry(raw: bytes) -> bool:
    """Whether the last word on retries in a script's output is that one follows."""
    lower = raw.lower()
    place = max(map(lower.rfind, _ABOUT_RETRIES))
    line = plain(raw[slice(*line_at(raw, place))]) if place >= 0 else b""
    return bool(_RETRYING.search(line)) and not _GIVING_UP.search(line)
