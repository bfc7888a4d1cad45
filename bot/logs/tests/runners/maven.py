"""Reads the output of Maven's Surefire and Failsafe. Each module is a session."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner

_LEVEL = re.compile(r"\[(?:INFO|WARNING|WARN|ERROR)\] ?")
_TOTALS = re.compile(
    r"Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
    r"(?:, Flakes: \d+)?(, Time elapsed: .*?(?: in (.+))?)?"
)
_FAILED = re.compile(r"(\S.*?)(?: --)? +Time elapsed: .* <<< (?:FAILURE|ERROR)!")
_CLASS_BEHIND = re.compile(r"(.+)\(((?:[a-z]\w*\.)+[A-Z][\w$]*|\w*(?:Test|IT)\w*)\)")
_QUALIFIED = re.compile(r"(?:[a-z]\w*\.)*[A-Z][\w$]*(?:\.|$)")
_FLAKE = re.compile(r"(?m)^(?:\[WARN(?:ING)?\] )?([^\s\[].*?) *\n(?:\[\w+\])? +Run 1: ")
# The build stopped, or a forked JVM died, before every test had run.
_HIDES_TESTS = re.compile(
    r"\.+ ?SKIPPED$|Failed to execute goal (?!.*test failures)|The forked VM terminated"
    r"|Crashed tests:|There was a timeout"
)


class Maven(Runner):
    signs = (r" T E S T S", r"Tests run: \d", r"<<< (?:FAILURE|ERROR)!")
    lines = (
        *signs,
        *(r"Flakes: ?\S{0,9}\s?$", r"\. \S{0,9}SKIPPED", r"Failed to execute goal "),
        *(r"The forked VM term", r"Crashed tests:", r"There was a timeout"),
    )
    turns = Turns(
        begins=r"Running [\w.$]+\s*$",
        passes=r"Tests run: \d+, Failures: 0, Errors: 0,.* Time elapsed",
        ends=r"Tests run: \d",
    )

    _class = ""  # whose results are being printed
    _flakes_start: int | None = None
    _has_run = False

    def read_line(self, line: str) -> None:
        line = _LEVEL.sub("", line, 1).strip()
        if line == "T E S T S":
            self.end(complete=False)
            self.current()
        elif match := _TOTALS.fullmatch(line):
            self.end_report()
            self.current()
            self._class = match[6] or ""
            if not match[5]:
                ran, failures, errors, skipped = map(int, match.group(1, 2, 3, 4))
                self._read_totals(ran, failures + errors, skipped)
        elif match := _FAILED.fullmatch(line):
            self.current()
            self.begin_report(partial(_describe, self._name(match[1])))
        elif line == "Flakes:" and self.session:
            self._flakes_start = self.log.line_end
        elif _HIDES_TESTS.search(line):
            self.tally.note_hidden_tests()
        self._has_run |= bool(self.session)

    def interrupt(self, crash: str) -> None:
        self.end(complete=False)
        self._flakes_start = None

    def is_waiting(self) -> bool:
        return self._has_run  # what hid tests is said at the build's end

    def _name(self, printed: str) -> str:
        """`ring.RingTest.sums`, however this version of Surefire writes it."""
        if match := _CLASS_BEHIND.fullmatch(printed):
            printed = match[1] if _QUALIFIED.match(match[1]) else f"{match[2]}.{match[1]}"
        is_whole = _QUALIFIED.match(printed) and "." in printed
        return printed if is_whole or not self._class else f"{self._class}.{printed}"

    def _read_totals(self, ran: int, failed: int, skipped: int) -> None:
        session = self.current()
        if self._flakes_start is not None:
            for printed in _FLAKE.findall(self.log.since(self._flakes_start)):
                if (name := self._name(printed)) in session.failed:
                    session.recover(name)
        self._flakes_start = None
        session.set_totals(passed=ran - failed - skipped, failed=failed, skipped=skipped)
        # A class that could not be set up is named in place of its tests.
        self.end(complete=not any(_QUALIFIED.fullmatch(name) for name in session.failed))


def _describe(name: str, report: str) -> FailedTest:
    own = _LEVEL.split(report, 1)[0]
    return failed_test(name, own, message_line(own))
