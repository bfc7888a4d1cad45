"""Reads the tests in a job's log, block by block, for every test runner at once."""

from functools import cached_property
from importlib import import_module

from bot.logs.line_search import LineSearch
from bot.logs.tests import step_ends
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

# A key of the search is a runner's place in RUNNERS for its lines, or one of these.
_ENDS_STEP = len(RUNNERS)
_FALSE_START = _ENDS_STEP + 1
_WAKES = {_FALSE_START + 1 + n: n for n in range(len(RUNNERS))}  # for its signs
_SEARCH = LineSearch(
    {n: kind.lines for n, kind in enumerate(RUNNERS)}
    | {key: RUNNERS[n].signs for key, n in _WAKES.items()}
    | {_ENDS_STEP: step_ends.ENDS, _FALSE_START: step_ends.FALSE_STARTS},
    once=_WAKES,
)


class LogTests:
    """Give `add` each block of a log, in whole UTF-8 lines, and then ask for the `results`."""

    def __init__(self) -> None:
        self._log = LogTail()
        self._tally = Tally(self._log)
        self._runners = [kind(self._log, self._tally) for kind in RUNNERS]
        self._outer = [runner for runner in self._runners if runner.repeats_others]
        self._step_ends = step_ends.StepEnds(self._log, self._tally.outcomes)

    def add(self, block: bytes) -> None:
        log, runners = self._log, self._runners
        offset = log.end
        log.add(block)
        read_to, wanted = self._find(block)
        for start, _, _ in wanted[:_LESSONS]:
            log.cleaner.learn(block, start)
        raw = [block[start : end - 1][:_LINE_BYTES] for start, end, _ in wanted]
        for (start, end, readers), line in zip(wanted, log.cleaner.lines(raw), strict=True):
            log.line_start, log.line_end = offset + start, offset + end
            for n in readers or read_to:
                if start > read_to[n]:
                    runners[n].read_between(block[read_to[n] : start])
                read_to[n] = max(end, read_to[n])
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
                self._step_ends.note_false_start(self._log.end - len(block) + start)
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
        crash = step_ends.crash_in(line)
        for runner in self._runners:
            runner.interrupt(crash)
        if self._step_ends.hid_tests(line):
            self._tally.note_hidden_tests()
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
