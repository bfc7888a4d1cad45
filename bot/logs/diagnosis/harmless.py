"""Tells from what a step printed next whether an error in it was expected or was overcome.

The tests' readers know which sessions and tests passed. Within a session, and in other work, the
lines that mark a turn each become a letter. What became of an error is then a pattern over the
letters on either side of it.
"""

from bisect import bisect
from functools import cached_property

from bot.logs.lines import line_at
from bot.logs.patterns import either, first_matching, regex
from bot.logs.tests.outcomes import StepOutcomes, Turns

# The marks are looked for in raw lines, where a time or a prefix may come before them.
_START, _END = rb"(?:^|[\s\]])", rb"\s*$"

_RETRY = (
    rb"(?i:%b(?:retrying|re-?running|will retry|trying again)|attempt #?\d+(?:/| of | failed))"
    % _START
)

# Of the marks that fit a line, the first counts.
_WORK = {
    # A tool confirmed that something failed.
    "F": rb"\*\*\* |FAILED|Failed (?:building|to)|##\[error\]",
    # A retry is said to have worked.
    "Y": rb"(?i:(?:passed|succeeded) (?:on|after|in) (?:retry|re-?run|attempt|new process)"
    rb"|completed after \d+ attempt)",
    # It will be tried again.
    "T": _RETRY,
    # More work got done.
    "W": rb"%b(?:[Dd]ownloading|Compiling|Installing|Collecting|Unpacking|Setting up|Cloning into"
    rb"|Successfully) | SUCCESS\b| successfully%b" % (_START, _END),
}
_WORK_WENT_ON = rb"\|(?:T*[WY]){3}"
_WORKED_ON_RETRY = rb"\|T+[WY]"
_SAID_TO_HAVE_WORKED = rb"\|[FW]*T[FTW]*Y"
_SIGHT = 50  # how many marks on each side of an error are considered


class HarmlessErrors:
    """Answers for the lines of `data`, by where they start. It searches only when first asked."""

    def __init__(self, data: bytes, tests: StepOutcomes) -> None:
        self._data = data
        self._tests = tests
        self._turns: dict[Turns, _Timeline] = {}
        self._work = _Timeline(data, _WORK)

    def passed(self, position: int, place: int, line: bytes) -> bool:
        """Whether the line belongs to a test or a run of tests that passed, at once or on retry.

        `place` is where it starts in the whole log.
        """
        if self._tests.passed(place, line):
            return True
        sessions = self._tests.around(place)
        if sessions and self._work.fits(_SAID_TO_HAVE_WORKED, position):
            return True
        return any(self._in_a_passing_test(one.turns, position) for one in sessions if one.turns)

    def _in_a_passing_test(self, turns: Turns, position: int) -> bool:
        if turns not in self._turns:
            marks = {
                "X": turns.passed_before,
                "-": turns.ends,
                "P": turns.passes,
                "B": turns.begins,
            }
            given = {letter: mark.encode() for letter, mark in marks.items() if mark}
            self._turns[turns] = _Timeline(self._data, given)
        return self._turns[turns].fits(rb"B\|P|X\|" if turns.begins else rb"\|P|X\|", position)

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
        any_mark, end = regex(either(marks)), 0
        while match := any_mark.search(self._data, end):
            start, end = line_at(self._data, match.start())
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
