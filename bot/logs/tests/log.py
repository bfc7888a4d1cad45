"""Reads the tests in a job's log, block by block, for every test runner at once."""

import re
from functools import cached_property
from importlib import import_module

from bot.logs.lines import line_at, lines_with
from bot.logs.patterns import all_matching, either, regex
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
_CRASH = re.compile(rb"exit code (?!(?:124|130|137|143)\b)(-?\d+)")

_SIGNS = tuple(either(map(str.encode, kind.signs)) for kind in RUNNERS)
_LINES = tuple(either(map(str.encode, kind.lines)) for kind in RUNNERS)


class LogTests:
    """Give `add` each block of a log, in whole UTF-8 lines, and then ask for the `results`."""

    def __init__(self) -> None:
        self._log = LogTail()
        self._tally = Tally(self._log)
        self._runners = [kind(self._log, self._tally) for kind in RUNNERS]
        self._outer = [runner for runner in self._runners if runner.repeats_others]

    def add(self, block: bytes) -> None:
        log = self._log
        offset = log.end
        log.add(block)
        read_to, step_ends = self._wake(block), set(lines_with([regex(_STEP_END)], block))
        wanted: dict[tuple[int, int], list[int]] = {line: [] for line in step_ends}
        for n, first in read_to.items():
            for place in lines_with([regex(_LINES[n])], block, first):
                wanted.setdefault(place, []).append(n)
        for count, (start, end) in enumerate(sorted(wanted)):
            log.line_start, log.line_end = offset + start, offset + end
            if count < _LESSONS:
                log.cleaner.learn(block, start)
            ends_step = (start, end) in step_ends
            for n in read_to if ends_step else wanted[start, end]:
                if start > read_to[n]:
                    self._runners[n].read_between(block[read_to[n] : start])
                read_to[n] = max(end, read_to[n])
            line = block[start : min(end, start + _LINE_BYTES)]
            if ends_step:
                self._end_step(line)
            else:
                self._read_line(log.plain(line).rstrip().rpartition("\n")[2], wanted[start, end])
        log.line_start = log.line_end = log.end
        for n, start in read_to.items():
            self._runners[n].read_between(block[start:])

    def _wake(self, block: bytes) -> dict[int, int]:
        """Where in the block each runner that is needed begins to read."""
        begins = {n: 0 for n, runner in enumerate(self._runners) if runner.is_waiting()}
        for n in sorted(set(all_matching(_SIGNS, block)) - begins.keys()):
            begins[n] = line_at(block, regex(_SIGNS[n]).search(block).start())[0]
            self._log.cleaner.learn(block, begins[n])
        return dict(sorted(begins.items()))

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
        self._tally.note_failed_step()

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
