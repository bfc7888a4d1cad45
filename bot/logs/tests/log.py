"""Reads the tests in a job's log, block by block, for every test runner at once."""

import re
from collections import deque
from functools import cached_property
from importlib import import_module

from bot.logs.line_search import LineSearch
from bot.logs.tests.outcomes import Outcomes
from bot.logs.tests.records import TestResults
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.tail import LogTail
from bot.logs.tests.tally import Tally

# A test runner's module in `runners/`, and its class.
_REGISTERED = {
    "pytest": "Pytest",
    "unittest": "Unittest",
    "googletest": "GoogleTest",
    "go": "Go",
    "go_json": "GoJson",
    "cargo": "Cargo",
    "nextest": "Nextest",
    "lit": "Lit",
    "ctest": "CTest",
    "jest": "Jest",
    "vitest": "Vitest",
    "mocha": "Mocha",
    "bun": "Bun",
    "maven": "Maven",
    "gradle": "Gradle",
}
RUNNERS: list[type[Runner]] = [
    getattr(import_module(f"bot.logs.tests.runners.{module}"), name)
    for module, name in _REGISTERED.items()
]

_LINE_BYTES = 8 * 1024  # the rest of a longer line is not read
_LESSONS = 8  # so many marked lines of a block are searched for an unknown prefix
_STEP_END = rb"##\[error\](?:Process completed|The operation was cancel|The action .*timed)"
# `timeout` exits with 124, and 130, 137 and 143 follow a signal to stop. Any other code is a crash.
# Such an end may have cut short a session that had printed nothing, or kept one from starting.
_KILLED = re.compile(rb"cancel|timed|exit code (?:124|1[3-5]\d|-?\d{4,})\b")
# What Mocha, Jest, Vitest and pytest print when they die before their first test.
_FALSE_STARTS = (
    *(r"Exception during run: ", r"  at .*node_modules[/\\]mocha[/\\]lib[/\\]cli[/\\]"),
    *(r"● \S*Validation Error", r"Jest: Failed to parse", r"⎯ \S* ?Startup Error"),
    *(r"No test(?:s| files) found", r"while loading conftest", r"file or directory not found: "),
)
_CRASH = re.compile(rb"exit code (?!(?:124|130|137|143)\b)(-?\d+)")

# A key of the search is a runner's place in RUNNERS for its lines, or one of these.
_ENDS_STEP = len(RUNNERS)
_FALSE_START = _ENDS_STEP + 1
_WAKES = {_FALSE_START + 1 + n: n for n in range(len(RUNNERS))}  # for its signs
_SEARCH = LineSearch(
    {n: kind.lines for n, kind in enumerate(RUNNERS)}
    | {key: RUNNERS[n].signs for key, n in _WAKES.items()}
    | {_ENDS_STEP: [_STEP_END], _FALSE_START: _FALSE_STARTS},
    once=_WAKES,
)


class LogTests:
    """Give `add` each block of a log, in whole UTF-8 lines, and then ask for the `results`."""

    def __init__(self) -> None:
        self._log = LogTail()
        self._tally = Tally(self._log)
        self._runners = [kind(self._log, self._tally) for kind in RUNNERS]
        self._outer = [runner for runner in self._runners if runner.repeats_others]
        self._false_starts: deque[int] = deque(maxlen=100)  # their places

    def add(self, block: bytes) -> None:
        log, runners = self._log, self._runners
        offset = log.end
        log.add(block)
        read_to, wanted = self._find(block)
        for start, _, _ in wanted[:_LESSONS]:
            log.cleaner.learn(block, start)
        lines = log.cleaner.lines(
            [block[start : end - 1][:_LINE_BYTES] for start, end, _ in wanted]
        )
        for (start, end, readers), line in zip(wanted, lines, strict=True):
            log.line_start, log.line_end = offset + start, offset + end
            for n in readers or read_to:
                if start >= read_to[n]:
                    if start > read_to[n]:
                        runners[n].read_between(block[read_to[n] : start])
                    read_to[n] = end
            if readers:
                self._read_line(line, readers)
            else:
                self._end_step(block[start:end])
        log.line_start = log.line_end = log.end
        for n, start in read_to.items():
            runners[n].read_between(block[start:])

    def _find(self, block: bytes) -> tuple[dict[int, int], list[tuple[int, int, list[int]]]]:
        """Where each runner that is needed begins to read, and the lines that are read one by one.

        Each line has its start, its end and its readers. A line with no reader ends a step.
        """
        begins = {n: 0 for n, runner in enumerate(self._runners) if runner.is_waiting()}
        wanted: list[tuple[int, int, list[int]]] = []
        for start, end, keys in _SEARCH.lines(block):
            for key in keys:
                if key in _WAKES and _WAKES[key] not in begins:
                    begins[_WAKES[key]] = start
                    self._log.cleaner.learn(block, start)
            if _FALSE_START in keys:
                self._false_starts.append(self._log.end - len(block) + start)
            if _ENDS_STEP in keys:
                wanted.append((start, end, []))
            elif readers := begins.keys() & keys:
                wanted.append((start, end, sorted(readers)))
        return dict(sorted(begins.items())), wanted

    def _read_line(self, line: str, readers: list[int]) -> None:
        runners = [self._runners[n] for n in readers]
        for outer in self._outer:
            if outer.session:
                runners = [outer] if outer in runners else []
        for runner in runners:
            runner.read_line(line)

    def _end_step(self, line: bytes) -> None:
        crash = _CRASH.search(line)
        for runner in self._runners:
            runner.interrupt(f"Exited with code {crash[1].decode()}" if crash else "")
        if _KILLED.search(line) or self._has_a_false_start():
            self._tally.note_hidden_tests()
        self._tally.note_failed_step()

    def _has_a_false_start(self) -> bool:
        """Whether a runner died before its first test, in the step that has just failed."""
        end, places = self._log.line_start, []
        while self._false_starts and self._false_starts[0] < end:
            places.append(self._false_starts.popleft())
        if not places:
            return False
        start = self._log.step_start() or 0
        sessions = self._tally.outcomes.between(start, end)
        return any(start <= place and not sessions.around(place) for place in places)

    def results(self) -> TestResults | None:
        """What the log said, or None if no test runner spoke. Call it at the log's end."""
        return self._results

    def outcomes(self) -> Outcomes:
        """Where tests failed and passed. Call it at the log's end."""
        self.results()
        return self._tally.outcomes

    @cached_property
    def _results(self) -> TestResults | None:
        for runner in self._runners:
            runner.interrupt("")
        return self._tally.results()
