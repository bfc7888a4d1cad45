"""Tells from a failed step's end whether it may have kept tests from running."""

import re
from collections import deque

from bot.logs.tests.outcomes import Outcomes
from bot.logs.tests.tail import LogTail

ENDS = (r"##\[error\](?:Process completed|The operation was cancel|The action .*timed)",)
# What Mocha, Jest, Vitest and pytest print when they die before their first test.
FALSE_STARTS = (
    *(r"Exception during run: ", r"  at .*node_modules[/\\]mocha[/\\]lib[/\\]cli[/\\]"),
    *(r"● \S*Validation Error", r"Jest: Failed to parse", r"⎯ \S* ?Startup Error"),
    *(r"No test(?:s| files) found", r"while loading conftest", r"file or directory not found: "),
)

# `timeout` exits with 124, and 130, 137 and 143 follow a signal to stop. Any other code is a crash.
# Such an end may have cut short a session that had printed nothing, or kept one from starting.
_KILLED = re.compile(rb"cancel|timed|exit code (?:124|1[3-5]\d|-?\d{4,})\b")
_CRASH = re.compile(rb"exit code (?!(?:124|130|137|143)\b)(-?\d+)")


def crash_in(line: bytes) -> str:
    """How the step's process died, by the line that ends it. Empty if it was told to stop."""
    crash = _CRASH.search(line)
    return f"Exited with code {crash[1].decode()}" if crash else ""


class StepEnds:
    def __init__(self, log: LogTail, outcomes: Outcomes) -> None:
        self._log, self._outcomes = log, outcomes
        self._false_starts: deque[int] = deque(maxlen=100)

    def note_false_start(self, place: int) -> None:
        self._false_starts.append(place)

    def hid_tests(self, line: bytes) -> bool:
        """Whether the step that this line ends was killed, or had a runner die as it started."""
        end, places = self._log.line_start, []
        while self._false_starts and self._false_starts[0] < end:
            places.append(self._false_starts.popleft())
        if _KILLED.search(line):
            return True
        if not places:
            return False
        start = self._log.step_start() or 0
        sessions = self._outcomes.between(start, end)  # a test may print the same words
        return any(start <= place and not sessions.around(place) for place in places)
