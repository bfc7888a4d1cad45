"""Reads GoogleTest's output."""

import re
from dataclasses import replace

from bot.logs.tests.failure import failed_test, one_line
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import ENDED, FailedTest
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.spoiled_gpu import with_its_gpu_status

FAILED = re.compile(r"\[  FAILED  \] ([^\s,]+\.[^\s,]+)(.*)")

_BEGINS = re.compile(r"\[=+\] Running (\d{1,9}) tests? from ")
_ENDS = re.compile(r"\[=+\] (\d{1,9}) tests? from .* ran\.")
_REPEATING = re.compile(r"Repeating all tests \(iteration \d+\)")
_RUN = re.compile(r"\[ RUN      \] (\S+)")
_OK = re.compile(r"\[       OK \] (\S+)")
_SKIPPED = re.compile(r"\[  SKIPPED \] ([^\s,]+\.[^\s,]+)")
_CTEST_GOES_ON = re.compile(r"(?m)^ *(?:Start +\d+: |\d+/\d+ Test +#|\d+% tests passed)")
# What a harness or its child prints in GoogleTest's own style, unless that only says who failed.
_PRINTED_ERROR = re.compile(r"(?m)^\[ ERROR    \] (?!.* (?:reports failure|failed on command))(.+)")
_TOTAL = re.compile(r"\[  (PASSED|SKIPPED) +\] (\d{1,9}) tests?[.,]")


class GoogleTest(Runner):
    lines = (r"==\] ", r"  FAILED  \]")
    signs = (*lines, r"RUN      \]")
    turns = Turns(r"\[ RUN +\]", r"\[ +OK \]", r"\[  (?:FAILED  |SKIPPED )\]")

    _planned = 0
    _running = ""
    _spoiler = ""  # the first test with a lasting GPU error, in any round of `--gtest_repeat`
    _processes = 0  # ranks that run the same tests side by side
    _listing = False  # after its last test, a session lists its failures once more

    def read_line(self, line: str) -> None:
        if match := _BEGINS.search(line):
            session = self.session
            if not session or session.size() or session.skipped or self._running:
                self.interrupt(ENDED)
            # `--gtest_repeat` is no retry: a failure in any round fails the program.
            if repeating := _REPEATING.search(self.log.before(512)):
                self.current().setting = repeating[0]
            if not repeating or repeating[0].endswith(" 1)"):
                self._spoiler = ""
            self.current().collected = True
            self._planned, self._listing = int(match[1]), False
            self._processes += 1
        elif match := _ENDS.search(line):
            self._read_end(int(match[1]))
        elif (match := FAILED.search(line)) and (not self._listing or " ms)" in match[2]):
            start = self.log.last(b"RUN      ]") if self._running else None
            text = self.log.before(2048) if start is None else self.log.since(start)
            own = text.rpartition("[  FAILED  ]")[2]
            test = with_its_gpu_status(failed_test(match[1], own), own.split(": Failure")[1:])
            test = self._after_earlier_rounds(test)
            self.fail(test if start is None else _with_printed_error(test, own), start)
            self._running = ""

    def read_between(self, raw: bytes) -> None:
        if b"RUN      ]" not in raw and not self._running:
            return
        text = self.log.plain(raw)
        if not self.session:
            self.current().start -= len(raw)
        session = self.current()
        passed = _OK.findall(text)
        session.add_passed(passed)
        if not self._planned:  # with no header, a second start shows only in a test's second turn
            for name in session.failed.keys() & passed:
                session.recover(name)
        session.add_skipped(_SKIPPED.findall(text))
        if match := _RUN.match(text, max(text.rfind("[ RUN      ]"), 0)):
            self._running = match[1]
        if self._running in session.passed or self._running in session.skipped:
            self._running = ""

    def interrupt(self, crash: str) -> None:
        session = self.session
        if session and crash and self._running:
            start = self.log.last(b"RUN      ]")
            text = "" if start is None else self.log.since(start)
            own, *of_ctest = _CTEST_GOES_ON.split(text, 1)
            session.fail(failed_test(self._running, own, otherwise=ENDED if of_ctest else crash))
        # CTest often starts the program once for each test, and then a crash hides no other.
        self.end(complete=bool(session and self._planned == 1 == len(session.failed)))
        self._running, self._planned, self._processes = "", 0, 0

    def _after_earlier_rounds(self, test: FailedTest) -> FailedTest:
        if not (test.gpu_error and self.current().setting):
            return test
        self._spoiler = self._spoiler or test.name
        is_victim = self._spoiler != test.name
        return replace(test, gpu_error=None, spoiled_by=self._spoiler) if is_victim else test

    def _read_end(self, ran: int) -> None:
        session = self.current()
        following = self.log.plain(self.log.raw(self.log.line_end, self.log.line_end + 400))
        following = following.partition("[==========]")[0]
        totals = {word: int(count) for word, count in reversed(_TOTAL.findall(following))}
        skipped = totals.get("SKIPPED", len(session.skipped))
        passed = ran - len(session.failed) - skipped
        failed = ran - totals.get("PASSED", passed) - skipped
        if session.passed or session.skipped:  # a failed global set-up runs none, yet counts all
            passed = min(passed, len(session.passed.difference(session.failed)))
        session.set_totals(passed=passed, failed=max(failed, len(session.failed)), skipped=skipped)
        self._running, self._listing = "", True
        self._processes = max(self._processes - 1, 0)
        if not self._processes:
            self.end(complete=session.size() >= ran)


def _with_printed_error(test: FailedTest, output: str) -> FailedTest:
    """An error that was printed before an assertion says more than the status that it compares."""
    printed = _PRINTED_ERROR.findall(output.partition(": Failure")[0])
    if printed and test.error.startswith("Expected equality"):
        return replace(test, error=one_line(min(printed)), own_error=test.error)
    return test
