"""Reads what Gradle prints of its tests. Each build is a session."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner, counts
from bot.logs.tests.sessions import Session

_NAME = r"[^\s>].{0,300}? > .{1,1000}?"
_FAILED = re.compile(rf"({_NAME}) FAILED")
_OTHER = re.compile(rf"(?m)^({_NAME}) (PASSED|SKIPPED) *$")
_TOTALS = re.compile(r"\d{1,9} tests? completed, \d.*")
_FAILED_TASK = re.compile(r"Execution failed for task '(.*)'")
_TEST_TASK = re.compile(r"(?i):(?!compile)[^:]*test$")
_INDENTED = re.compile(r"(?:[ \t].*\n|\n)*")
_HIDES_TESTS = ("initializationError", "classMethod", "executionError")


class Gradle(Runner):
    """Gradle prints totals only for a task in which a test failed, and by default no passes."""

    signs = (r" > .*(?:FAILED|PASSED)", r"\d tests? completed, ")
    lines = (r" > .*FAILED", signs[1], r"BUILD (?:FAILED|SUCCESSFUL)", r"Execution failed for task")
    turns = Turns(r" > .* STANDARD_(?:OUT|ERROR)", r" > .* PASSED", r" > .* (?:FAILED|SKIPPED)")

    _failures = 0
    _failed_tasks: tuple[str, ...] = ()
    # Of all the tasks so far. They go to another stream, and so may come before their failures.
    _totals: tuple[dict[str, int], ...] = ()

    def read_line(self, line: str) -> None:
        if (match := _FAILED.fullmatch(line)) and ".py::" not in line:
            self._failures += 1
            self._open().complete &= not match[1].endswith(_HIDES_TESTS)
            self.begin_report(partial(_describe, match[1]))
        elif _TOTALS.fullmatch(line):
            self._open()
            self._totals += (counts(line.replace("test ", "tests ")),)
        elif self.session and (match := _FAILED_TASK.match(line)):
            self._failed_tasks += (match[1],)
            # Without `--continue`, no task starts after one has failed.
            went_on = _TEST_TASK.search(match[1]) and "--continue" in self.log.command()
            self.session.complete &= bool(went_on)
        elif self.session and line.startswith("BUILD "):
            self._finish(complete=True)

    def read_between(self, raw: bytes) -> None:
        if b" > " in raw and (b"PASSED" in raw or b"SKIPPED" in raw):
            for name, outcome in _OTHER.findall(self.log.plain(raw)):
                if ".py::" not in name:
                    session = self._open()
                    session.start = min(session.start, self.log.line_start - len(raw))
                    (session.add_passed if outcome == "PASSED" else session.add_skipped)([name])

    def interrupt(self, crash: str) -> None:
        self._finish(complete=False)

    def _open(self) -> Session:
        session = self.current()
        # Two modules may each have a test of one name, so a pass in one says nothing.
        session.setting = session.setting or str(session.start)
        return session

    def _finish(self, *, complete: bool) -> None:
        self.end_report()
        if (session := self.session) and (self._totals or complete):
            ran, failed, skipped = (
                sum(task.get(word, 0) for task in self._totals)
                for word in ("tests", "failed", "skipped")
            )
            # Tasks that passed have printed no totals, though they may have named their tests.
            passed = max(ran - failed - skipped, len(session.passed.difference(session.failed)))
            session.set_totals(passed=passed, failed=failed, skipped=skipped, seen=self._failures)
        if self.session and len(set(self._failed_tasks)) == 1:
            self.session.home = self._failed_tasks[0]
        self.end(complete=complete)
        self._failures, self._totals, self._failed_tasks = 0, (), ()


def _describe(name: str, report: str) -> FailedTest:
    own = match[0] if (match := _INDENTED.match(report)) else ""
    return failed_test(name, own, message_line(own))
