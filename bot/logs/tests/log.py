"""Reads the tests in a job's log, block by block, for every framework at once."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.logs.tests.frameworks.base import Framework, marks
from bot.logs.tests.frameworks.cargo import Cargo, Nextest
from bot.logs.tests.frameworks.ctest import CTest
from bot.logs.tests.frameworks.go import Go, GoJson
from bot.logs.tests.frameworks.googletest import GoogleTest
from bot.logs.tests.frameworks.lit import Lit
from bot.logs.tests.frameworks.pytest import Pytest
from bot.logs.tests.frameworks.unittest import Unittest
from bot.logs.tests.records import TestResults
from bot.logs.tests.sessions import Tally
from bot.logs.tests.text import LogTail

_LINE_BYTES = 8 * 1024  # the rest of a longer line is not read
_STEP_END = marks(r"##\[error\](?:Process completed|The (?:operation was cancel|action .*timed))")
# `timeout` exits with 124, and 130, 137 and 143 follow a signal to stop. Any other code is a crash.
# Such an end may have cut short a session that had printed nothing, or kept one from starting.
_KILLED = re.compile(rb"cancel|timed|exit code (?:124|1[3-5]\d|-?\d{4,})\b")
_CRASH = re.compile(rb"exit code (?!(?:124|130|137|143)\b)(-?\d+)")


class LogTests:
    """Give `add` each block of a log, in whole UTF-8 lines, and then ask for the `results`."""

    def __init__(self) -> None:
        self._log = log = LogTail()
        self._tally = tally = Tally()
        nextest = Nextest(log, tally)
        self._frameworks: list[Framework] = [
            *(kind(log, tally) for kind in (Pytest, Unittest, GoogleTest, Go, GoJson)),
            Cargo(log, tally, inside=nextest),
            nextest,
            *(kind(log, tally) for kind in (Lit, CTest)),
        ]

    def add(self, block: bytes) -> None:
        offset = self._log.end
        step_ends = set(_lines(_STEP_END, block, 0))
        if any(_KILLED.search(block, start, end) for start, end in step_ends):
            self._tally.note_hidden_tests()
        self._log.add(block)
        read_to = {
            framework: start
            for framework in self._frameworks
            if (start := _first_line_for(framework, block)) is not None
        }
        marked = _marked_lines(block, read_to, step_ends)
        for start in {line[0] for line in marked}:
            self._log.cleaner.learn(block, start)
        for start, end, framework, ends_step in marked:
            self._log.line_start, self._log.line_end = offset + start, offset + end
            if start > read_to[framework]:
                framework.read_between(block[read_to[framework] : start])
            read_to[framework] = end
            line = block[start : min(end, start + _LINE_BYTES)]
            if ends_step:
                crash = _CRASH.search(line)
                framework.interrupt(f"Exited with code {crash[1].decode()}" if crash else "")
            else:
                framework.read_line(self._log.plain(line).rstrip().rpartition("\n")[2])
        self._log.line_start = self._log.line_end = self._log.end
        for framework, start in read_to.items():
            framework.read_between(block[start:])

    def results(self) -> TestResults | None:
        """What the log said, or None if no test framework spoke. It ends any open session."""
        for framework in self._frameworks:
            framework.interrupt("")
        return self._tally.results()


def _first_line_for(framework: Framework, block: bytes) -> int | None:
    """Where a framework's reader has to begin in a block, if at all."""
    if framework.is_waiting():
        return 0
    found = [match.start() for sign in framework.signs if (match := sign.search(block))]
    return block.rfind(b"\n", 0, min(found)) + 1 if found else None


def _marked_lines(
    block: bytes, starts: dict[Framework, int], step_ends: set[tuple[int, int]]
) -> list[tuple[int, int, Framework, bool]]:
    """Each line that a framework wants, in order, and whether it is the end of a step."""
    lines = [
        (start, end, framework, (start, end) in step_ends)
        for framework, first in starts.items()
        for start, end in step_ends.union(_lines(framework.lines, block, first))
        if start >= first
    ]
    return sorted(lines, key=lambda line: line[0])


def _lines(patterns: Iterable[Any], block: bytes, first: int) -> Iterator[tuple[int, int]]:
    for pattern in patterns:
        end = first
        while match := pattern.search(block, end):
            position = match.start()
            end = block.find(b"\n", position) + 1 or len(block)
            yield block.rfind(b"\n", 0, position) + 1, end
