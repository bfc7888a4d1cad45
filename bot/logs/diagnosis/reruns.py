"""Finds the tests that failed and then passed, by their names, and the lines that are theirs."""

import re
from bisect import bisect
from functools import cached_property
from typing import NamedTuple

from bot.logs.lines import lines_with, plain
from bot.logs.patterns import either, first_matching, regex

_PYTEST = rb"(?P<test>[^\s\[]+\.py::[^\s\[]+(?:\[.*?\])?)"
_UNITTEST = rb"(?P<test>\w+ \([\w.]+\))"
_CTEST = rb"Test +#\d+: (?P<test>\S+) \.* *"

# How pytest, unittest, GoogleTest, CTest and Go say what became of a test.
_LINES = {
    "failed": (
        _PYTEST + rb" (?:FAILED|ERROR)\b",
        rb"(?:FAILED|ERROR) " + _PYTEST + rb"(?: - |\s*$)",
        rb"(?:FAIL|ERROR): " + _UNITTEST,
        rb"\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)",
        _CTEST + rb"(?:\*\*\*|\w+ aborted)",
        rb"--- FAIL: (?P<test>\S+)",
    ),
    "passed": (
        _PYTEST + rb" PASSED\b",
        rb"PASSED " + _PYTEST + rb"\s*$",
        _UNITTEST + rb" \.\.\. ok",
        rb"\[ +OK \] (?P<test>\S+)",
        _CTEST + rb"Passed",
        rb"--- PASS: (?P<test>\S+)",
    ),
    "began": (rb"(?:\[ RUN +\]|=== RUN) +(?P<test>\S+)", rb"__ (?P<test>\w\S*(?:\[.*\])?) __"),
    "ended": (rb"=== .* ===(?P<test>)", rb"(?:Ran \d+ tests? in|% tests passed, )(?P<test>)"),
}
_MEANINGS = {pattern: what for what, patterns in _LINES.items() for pattern in patterns}
_PATTERNS = tuple(_MEANINGS)
_FILE = re.compile(rb"^[^\[]*?\.py::")


class _Event(NamedTuple):
    start: int  # of its line
    what: str
    test: bytes


class Reruns:
    """Answers for the lines of `data`, by where they start. It searches only when first asked."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def passed_later(self, position: int) -> bool:
        """Whether the line is from a test that passed in the end, while another did not.

        With no other failure it may still be the cause: a step can run one test in several setups.
        """
        if not self._recovered:
            return False
        at = bisect(self._events, position, key=lambda event: event.start)
        return at > 0 and self._events[at - 1].test in self._recovered

    @cached_property
    def _events(self) -> list[_Event]:
        events = []
        any_of = either(pattern.replace(b"?P<test>", b"") for pattern in _PATTERNS)
        for start, end in lines_with([regex(any_of)], self._data):
            line = plain(self._data[start:end])
            if (first := first_matching(_PATTERNS, line)) is not None:
                pattern = _PATTERNS[first]
                events.append(
                    _Event(start, _MEANINGS[pattern], regex(pattern).search(line)[b"test"])
                )
        return events

    @cached_property
    def _recovered(self) -> set[bytes]:
        if not regex(either(_LINES["passed"])).search(self._data):
            return set()
        verdicts = [event for event in self._events if event.what in ("failed", "passed")]
        last = {event.test: event.what for event in verdicts}
        failed = {event.test for event in verdicts if event.what == "failed"}
        standing = {test for test in failed if last[test] == "failed"}
        return _with_headings(failed - standing) - _with_headings(standing) if standing else set()


def _with_headings(tests: set[bytes]) -> set[bytes]:
    """The names, and the shorter ones under which pytest explains each failure."""
    return tests | {_FILE.sub(b"", test).replace(b"::", b".") for test in tests}
