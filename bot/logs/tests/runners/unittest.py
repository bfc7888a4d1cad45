"""Reads the output of Python's unittest, which Django's and PyTorch's runners share."""

import re
from dataclasses import replace
from functools import partial

from bot.logs.tests.failure import failed_test
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.spoiled_gpu import gpu_error

_NAME = r"\w[^ \n]*+ \([^ \n(),:=]++\)"
_HEADING = re.compile(rf"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: ({_NAME})(?: .*)?")
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"(?m)^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_FIGURE = re.compile(r"([a-z][a-z ]*)=(\d{1,9})")
# A docstring's first line may follow the name, and a test's own output may precede its outcome.
_OUTCOME = r"ok$|skipped ['\"]|expected failure|FAIL$|ERROR$"
_VERBOSE = re.compile(rf"(?m)\n(?:({_NAME})(?:\n.*?)?? \.\.\. |(?={_OUTCOME}))({_OUTCOME})?")
_HIDES_TESTS = re.compile(r"setUp(?:Class|Module) |.*\(unittest\.loader\.")
_FAIL_FAST = re.compile(r"--failfast|unittest\b.* -[vbc]*f[vbc]*\b")
_FAILURES = ("failures", "errors", "unexpected successes")
_FIXTURES = ("setUp", "tearDown")
_RULE = "-" * 70
_RANKS_APART = 65536  # bytes between the totals of two ranks


class Unittest(Runner):
    lines = (r"Ran \d+ tests? in ", r"(?:FAIL|ERROR)\S*(?: \[\S+\])?: \S+ \(", r"XPECTED SUCCESS")
    signs = (*lines[:2], r"\) \.\.\. ")
    turns = Turns(
        begins=r"\) \.\.\. ",
        passes=r"(?:^|Z )ok\s*$",
        ends=r" \.\.\. (?:ok|FAIL|ERROR|skipped)|(?:^|\s)(?:FAIL|ERROR)\s*$",
    )

    _headings = 0
    _running = ""
    _ran: int | None = None  # set between the line that counts the tests and the verdict
    _ran_when_failed: int | None = None  # the same count of the last session, if it named failures

    def read_line(self, line: str) -> None:
        heading, ran = _HEADING.fullmatch(line), _RAN.fullmatch(line)
        if (heading or ran) and self._ran is not None:
            self._finish("")
        if heading:
            self.begin_report(partial(self._describe, heading[1], heading[2]))
        elif ran:
            self.end_report()
            self.current().end = self.log.line_end
            self._ran = int(ran[1])

    def read_between(self, raw: bytes) -> None:
        if self._ran is not None and (verdict := _VERDICT.search(self.log.plain(raw[:4096]))):
            self._finish(verdict[1] or "")
        if not self._report and (self._running or b") ... " in raw):
            is_new = not self.session
            self._read_verbose(self.log.plain(raw))
            if is_new and self.session:
                self.session.start -= len(raw) - max(raw.find(b") ... "), 0)

    def interrupt(self, crash: str) -> None:
        self.end_report()
        if self._ran is not None:
            self._finish("")
        elif crash and self._running and not self._headings:
            self.current().fail(failed_test(self._running, error=crash))
        self.end(complete=False)
        self._running, self._headings = "", 0

    def _read_verbose(self, text: str) -> None:
        passed, skipped = [], []
        for name, outcome in _VERBOSE.findall("\n" + text):
            self._running = name or self._running
            if outcome and self._running:
                if outcome == "ok":
                    passed.append(self._running)
                elif outcome.isupper():
                    self.current().fail(failed_test(self._running))
                else:
                    skipped.append(self._running)
                self._running = ""
        if passed or skipped or self._running.startswith("test"):
            self.current().add_passed(passed)
            self.current().add_skipped(skipped)
        elif not self.session:
            self._running = ""

    def _describe(self, kind: str, name: str, report: str) -> FailedTest | None:
        if _RULE not in report and not name.startswith(("test", *_FIXTURES)):
            return None  # it was some program's message
        self.current().complete &= not _HIDES_TESTS.match(name)
        self._headings += 1
        own = re.split(r"\nStd(?:out|err):\n", report)[0]
        # Any other report has an error, though another rank's output may have cut it off.
        test = failed_test(name, own, otherwise="Unexpected success" * kind.endswith("SUCCESS"))
        met = gpu_error(own.partition(_RULE)[2].lstrip())
        return replace(test, gpu_error=met) if met else test

    def _is_a_failing_rank(self) -> bool:
        """Whether its failures are named, and the last session or the next ran as many tests."""
        if self._ran == self._ran_when_failed:
            return True
        end = self.current().end
        following = self.log.raw(end, end + _RANKS_APART)
        return bool(self.current().failed) and f"Ran {self._ran} test".encode() in following

    def _finish(self, verdict: str) -> None:
        session = self.current()
        figures = {word: int(number) for word, number in _FIGURE.findall(verdict)}
        failures = sum(figures.get(word, 0) for word in _FAILURES)
        skipped = figures.get("skipped", 0) + figures.get("expected failures", 0)
        ran_and_failed = sum(not name.startswith(_FIXTURES) for name in session.failed)
        passed = (self._ran or 0) - skipped - ran_and_failed - max(failures - self._headings, 0)
        # A skipped class or subtest counts as skipped, but not as run.
        passed = max(passed, min(len(session.passed), passed + skipped))
        # Ranks print side by side, and so mix up and break each other's reports.
        is_a_rank = bool(failures) and self._is_a_failing_rank()
        seen = failures if is_a_rank else self._headings
        if seen != self._headings:
            session.passed.clear()  # an `ok` may be another rank's, for another test
            session.complete &= seen < self._headings  # a broken heading may be any test's
        session.set_totals(passed=passed, failed=failures, skipped=skipped, seen=seen)
        self._ran_when_failed = self._ran if session.failed or is_a_rank else None
        # Only the command tells that unittest stopped at its first failure.
        self.end(complete=not (failures == 1 and _FAIL_FAST.search(self.log.command())))
        self._ran, self._running, self._headings = None, "", 0
