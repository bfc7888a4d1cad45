"""Reads the tests in a job's log, block by block, for every test runner at once."""

import re
from functools import cached_property, lru_cache
from importlib import import_module

from bot.logs.marks import Marks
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
_LESSONS = 20  # so many marked lines of a block are searched for an unknown prefix
_STEP_END = r"##\[error\](?:Process completed|The operation was cancel|The action .*timed)"
# `timeout` exits with 124, and 130, 137 and 143 follow a signal to stop. Any other code is a crash.
# Such an end may have cut short a session that had printed nothing, or kept one from starting.
_KILLED = re.compile(rb"cancel|timed|exit code (?:124|1[3-5]\d|-?\d{4,})\b")
_CRASH = re.compile(rb"exit code (?!(?:124|130|137|143)\b)(-?\d+)")

_LINES = [(n, mark) for n, kind in enumerate(RUNNERS) for mark in kind.lines]
_SIGNS = [(n, mark) for n, kind in enumerate(RUNNERS) for mark in kind.signs]
# Each pattern is compiled once. A sign that is no line's pattern need only be found once a block.
_EVERY = list(dict.fromkeys([_STEP_END, *(mark for _, mark in _LINES)]))
_ONCE = list(dict.fromkeys(mark for _, mark in _SIGNS if mark not in _EVERY))
_MARKS = Marks(_EVERY, first_only=_ONCE)


@lru_cache(maxsize=1024)
def _runners_of(numbers: frozenset[int]) -> tuple[list[int], list[int]]:
    """The runners that a line with these marks wakes, and those that want to read it."""
    marks = {(_EVERY + _ONCE)[number] for number in numbers}
    wakes, wants = ({n for n, mark in pairs if mark in marks} for pairs in (_SIGNS, _LINES))
    return sorted(wakes), sorted(wants)


class LogTests:
    """Give `add` each block of a log, in whole UTF-8 lines, and then ask for the `results`."""

    def __init__(self) -> None:
        self._log, self._tally = LogTail(), Tally()
        self._runners = [kind(self._log, self._tally) for kind in RUNNERS]
        self._outer = [runner for runner in self._runners if runner.repeats_others]

    def add(self, block: bytes) -> None:
        log = self._log
        offset = log.end
        log.add(block)
        # The runners that are awake, and how far each has read.
        read_to = {n: 0 for n, runner in enumerate(self._runners) if runner.is_waiting()}
        lessons = _LESSONS
        for start, end, marks in _MARKS.lines(block):
            wakes, wants = _runners_of(frozenset(marks))
            woken = [n for n in wakes if n not in read_to]
            read_to |= dict.fromkeys(woken, start)
            ends_step = 0 in marks
            wanted = sorted(read_to) if ends_step else [n for n in wants if n in read_to]
            log.line_start, log.line_end = offset + start, offset + end
            if woken or (lessons and wanted):
                log.cleaner.learn(block, start)
                lessons -= not woken
            for n in wanted:
                if start > read_to[n]:
                    self._runners[n].read_between(block[read_to[n] : start])
                read_to[n] = end
            line = block[start : min(end, start + _LINE_BYTES)]
            if ends_step:
                self._end_step(line)
            elif wanted:
                self._read_line(log.plain(line).rstrip().rpartition("\n")[2], wanted)
        log.line_start = log.line_end = log.end
        for n, start in sorted(read_to.items()):
            self._runners[n].read_between(block[start:])

    def _read_line(self, line: str, wanted: list[int]) -> None:
        outer = [runner for runner in self._outer if runner.session]
        for n in wanted:
            if not outer or self._runners[n] in outer:
                self._runners[n].read_line(line)

    def _end_step(self, line: bytes) -> None:
        if _KILLED.search(line):
            self._tally.note_hidden_tests()
        crash = _CRASH.search(line)
        for runner in self._runners:
            runner.interrupt(f"Exited with code {crash[1].decode()}" if crash else "")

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
