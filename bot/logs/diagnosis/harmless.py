"""Tells from what a step printed next whether an error in it was expected or was overcome.

The lines that mark an outcome, such as a test's start or a run's summary, each become a letter.
What became of an error is then a pattern over the letters on either side of it.
"""

from bisect import bisect
from functools import cached_property

from bot.logs.diagnosis.reruns import Reruns
from bot.logs.lines import lines_with
from bot.logs.patterns import either, first_matching, regex

# The marks are looked for in raw lines, where a time or a prefix may come before them.
_START, _END = rb"(?:^|[\s\]])", rb"\s*$"

_RETRY = (
    rb"(?i:%b(?:retrying|re-?running|will retry|trying again)|attempt #?\d+(?:/| of | failed))"
    % _START
)

# Of the marks that fit a line, the first counts.
_TESTS = {
    # A section of pytest's report that lists no failures, and pytest-retry's report.
    "X": rb"= (?:PASSES|XFAILURES|warnings summary|rerun test summary info"
    rb"|the following tests were retried) =",
    # A test failed, or a line says all there is to say about one.
    "-": rb"\[  FAILED  \]|--- FAIL|=== (?:CONT|NAME) |=== .* ===|"
    rb"\.py::.* (?:PASSED|FAILED|ERROR|SKIPPED|RERUN|XFAIL)|(?:PASSED|FAILED|ERROR) \S+\.py::|"
    rb" \.\.\. (?:ok|FAIL|ERROR|skipped)|%b(?:FAILED|FAIL|ERROR)(?: +\[ *\d+%%\])?%b"
    % (_START, _END),
    # A test passed, or will be tried again.
    "P": rb"\[ +OK \]|--- PASS: |(?:^|Z )(?:ok|(?:PASSED|RERUN|XFAIL)(?: +\[ *\d+%%\])?)%b" % _END,
    # A test began.
    "B": rb"\[ RUN +\]|=== RUN |\.py::\w|\) \.\.\. ",
}
_IN_A_PASSING_TEST = rb"B\|P|X\|"

_SESSIONS = {
    # A run of tests started.
    "S": rb"= test session starts =|%b(?:running \d+ tests?%b|Test project )" % (_START, _END),
    # It began to list its failures.
    "F": rb"= (?:FAILURES|ERRORS) =|Required test coverage of .* not reached|Coverage failure: ",
    # It ended red.
    "R": rb"\d (?:failed|errors?)(?:, .*)? in \d|FAILED \((?:failures|errors)=|test result: FAILED"
    rb"|, [1-9]\d* tests failed out of",
    # It ended green. A runner that marks no start gets a small letter.
    "G": rb"\d passed(?:, .*)? in \d|test result: ok|100% tests passed",
    "g": rb"(?:^|Z )OK(?: \(.*\))?%b" % _END,
    # A retry is said to have worked.
    "Y": rb"(?i:(?:passed|succeeded) (?:on|after|in) (?:retry|re-?run|attempt|new process)"
    rb"|completed after \d+ attempt)",
    # pytest runs only what failed last time.
    "L": rb"run-last-failure: rerun ",
    # A retry is announced.
    "T": _RETRY,
}
_IN_A_PASSING_SESSION = rb"ST*\|T*G|\|(?:[FT]*RT+S?)+T*[Gg]|\|(?:[FT]*R?T+S?)+Y"
# The failed tests ran again, so what still fails is in the later report.
_IN_A_REPEATED_SESSION = rb"\|F*R(?:T+S|T*SL)T*(?:FT*R|G)"

_WORK = {
    # A tool confirmed that something failed.
    "F": rb"\*\*\* |FAILED|Failed (?:building|to)|##\[error\]",
    # It will be tried again.
    "T": _RETRY,
    # More work got done.
    "W": rb"%b(?:[Dd]ownloading|Compiling|Installing|Collecting|Unpacking|Setting up|Cloning into"
    rb"|Successfully) | SUCCESS\b| successfully%b" % (_START, _END),
}
_WORK_WENT_ON = rb"\|(?:T*W){3}"
_WORKED_ON_RETRY = rb"\|T+W"
_SIGHT = 50  # how many marks on each side of an error are considered


class HarmlessErrors:
    """Answers for the lines of `data`, by where they start. It searches only when first asked."""

    def __init__(self, data: bytes) -> None:
        self._tests = _Timeline(data, _TESTS)
        self._sessions = _Timeline(data, _SESSIONS)
        self._work = _Timeline(data, _WORK)
        self._reruns = Reruns(data)

    def passed(self, position: int) -> bool:
        """Whether the line belongs to a test or a run of tests that passed, at once or on retry."""
        return (
            self._tests.fits(_IN_A_PASSING_TEST, position)
            or self._sessions.fits(_IN_A_PASSING_SESSION, position)
            or self._sessions.fits(_IN_A_REPEATED_SESSION, position)
            or self._reruns.passed_later(position)
        )

    def went_on(self, position: int) -> bool:
        """Whether the step went on downloading, installing or building as if nothing were wrong."""
        return self._work.fits(_WORK_WENT_ON, position)

    def was_retried(self, position: int) -> bool:
        """Whether a retry was announced after the line, and work followed."""
        return self._work.fits(_WORKED_ON_RETRY, position)


class _Timeline:
    """The marks in some output as letters."""

    def __init__(self, data: bytes, marks: dict[str, bytes]) -> None:
        self._data = data
        self._marks = marks
        self._answers: dict[tuple[bytes, int], bool] = {}

    @cached_property
    def _found(self) -> tuple[list[int], bytes]:
        starts, letters = [], ""
        names, marks = tuple(self._marks), tuple(self._marks.values())
        for start, end in lines_with([regex(either(marks))], self._data):
            starts.append(start)
            first = first_matching(marks, self._data[start:end])
            letters += "-" if first is None else names[first]
        return starts, letters.encode()

    def fits(self, pattern: bytes, position: int) -> bool:
        """Whether the letters around a line match a pattern, in which `|` is that line."""
        starts, letters = self._found
        at = bisect(starts, position)
        if (pattern, at) not in self._answers:
            seen = letters[max(0, at - _SIGHT) : at] + b"|" + letters[at : at + _SIGHT]
            self._answers[pattern, at] = bool(regex(pattern).search(seen))
        return self._answers[pattern, at]
