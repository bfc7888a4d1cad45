"""Reads the output of lit, LLVM's test runner."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner

_BEGINS = re.compile(r"-- Testing: (?:\d+ of )?\d+ tests")
_FAILED = re.compile(r"(FAIL|XPASS|UNRESOLVED|TIMEOUT): (.+ :: .+) \(\d+ of \d+.*\)")
_OTHER = re.compile(
    r"(?m)^(PASS|XFAIL|FLAKYPASS|UNSUPPORTED|SKIPPED): ((?>.+? :: ).+) \(\d+ of \d+"
)
_LISTED = re.compile(
    r"(?m)^(Failed|Failing|Unresolved|Timed Out|Unexpected\w* Pass\w+) Tests \(\d+\):\n"
    r"((?: +.+\n)+)"
)
_FIGURE = re.compile(r"(?m)^  ([A-Z][A-Za-z ]+?) *: +(\d{1,9})")
_EXIT = re.compile(r"Exit Code: -?\d+|Test has no .*")
_PASSES = ("Passed", "Expectedly Failed", "Passed With Retry", "Expected Passes")
_FAILURES = ("Failed", "Unresolved", "Timed Out", "Unexpectedly Passed", "Unexpected Failures")
_STATUS = {"XPASS": "Passed, though it is expected to fail", "TIMEOUT": "Timed out"}


class Lit(Runner):
    signs = (r"-- Testing: \d", r"Testing Time: ", r"FAIL: .* :: ")
    lines = (*signs, r"XPASS: ", r"UNRESOLVED: ", r"TIMEOUT: ", r"Tests \(\d+\):", r"d Tests: \d")

    _lists_start: int | None = None
    _summary: str | None = None  # what has followed the time, while more figures may come

    def read_line(self, line: str) -> None:
        if _BEGINS.search(line):
            self.interrupt("")
            self.current()
        elif match := _FAILED.fullmatch(line):
            self.current()
            self.begin_report(partial(_describe, match[2], match[1]))
        elif line.startswith("XFAIL: ") and self.session:
            self._read_outcomes(line)
        elif line.startswith(("Testing Time: ", "Total Discovered Tests: ")) and self.session:
            self.end_report()
            self._summary = ""
        elif line.endswith("):") and self.session and self._lists_start is None:
            self.end_report()
            self._lists_start = self.log.line_start

    def read_between(self, raw: bytes) -> None:
        if self._summary is not None:
            self._summary += self.log.plain(raw[:4096])
            if re.search(r"(?m)^  \S.*\n(?!  ).*\n", self._summary) or len(self._summary) > 2048:
                self.interrupt("")
        elif self.session and (b"PASS: " in raw or b"ED: " in raw):
            self._read_outcomes(self.log.plain(raw))

    def interrupt(self, crash: str) -> None:
        self.end_report()
        figures = {word: int(number) for word, number in _FIGURE.findall(self._summary or "")}
        if (session := self.session) and figures:
            self._read_lists()
            session.set_totals(
                passed=sum(figures.get(word, 0) for word in _PASSES),
                failed=sum(figures.get(word, 0) for word in _FAILURES),
                skipped=figures.get("Unsupported", 0) + figures.get("Skipped", 0),
            )
        # lit calls a test skipped when --max-failures, --max-time or an interrupt kept it out.
        self.end(complete=bool(figures) and "Skipped" not in figures)
        self._summary = self._lists_start = None

    def _read_outcomes(self, text: str) -> None:
        session, outcomes = self.current(), _OTHER.findall(text)
        not_run = ("UNSUPPORTED", "SKIPPED")
        session.add_passed(name for status, name in outcomes if status not in not_run)
        session.add_skipped(name for status, name in outcomes if status in not_run)
        session.retried |= {name: failed_test(name) for how, name in outcomes if how == "FLAKYPASS"}

    def _read_lists(self) -> None:
        """Adds the failures that only the closing lists name, as with `--quiet`."""
        session = self.current()
        if self._lists_start is not None:
            text = self.log.plain(self.log.raw(self._lists_start, self.log.line_start))
            for status, names in _LISTED.findall(text):
                for name in map(str.strip, names.splitlines()):
                    if name not in session.failed:
                        session.fail(
                            failed_test(name, error="" if status.startswith("Fail") else status)
                        )


def _describe(name: str, status: str, report: str) -> FailedTest:
    text = report.partition("\n" + "*" * 20 + "\n")[0]
    exited = _EXIT.search(text)
    otherwise = exited[0] if exited else "" if status == "FAIL" else status.capitalize()
    return failed_test(name, text, _STATUS.get(status, ""), otherwise)
