"""Reads Mocha's closing report, which most of its reporters share. It names no passed test."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.tail import EXCERPT_BYTES

_PASSING = re.compile(r" +(\d{1,9}) passing \(\d+\w+\)")
_FIGURE = re.compile(r" +(\d{1,9}) (pending|failing)")
_NUMBERED = re.compile(r" {1,3}(\d{1,9})\)(?: (.*))?")
_TITLES = re.compile(r"(.*?):\n(?! {7,}\S)", re.DOTALL)  # an error is indented less than a title
_FRAME = re.compile(rb"    at \S")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook|Uncaught error outside')
_FIRST_FAILURE = re.compile(r"(?m)^ +(?:1\) .*|\d+ passing \(.*)$")  # or an earlier session's end
_LATER_PASS = re.compile(r"(?m)^ {2,}(?:[✔✓√] \S|[.,\u2024]*!(?:\n  )?,*[.\u2024][.,\u2024]*$)")
_BAIL = re.compile(r"--bail\b(?![= ]false)|mocha\b.* -b\b")


class Mocha(Runner):
    signs = (r"\d passing",)
    lines = (*signs, r"\d pending", r"\d failing", r"  \d+\)\s")

    _passed = _pending = _failing = _listed = 0
    _went_on = False  # a test passed after the first failure

    def read_line(self, line: str) -> None:
        if match := _PASSING.fullmatch(line):
            self.interrupt("")
            self.current().end = self.log.line_end
            self._passed = int(match[1])
            since_failure = _FIRST_FAILURE.split(self.log.before(EXCERPT_BYTES))[-1]
            self._went_on = bool(_LATER_PASS.search(since_failure))
        elif not self.session:
            return
        elif match := _FIGURE.fullmatch(line):
            if match[2] == "pending":
                self._pending = int(match[1])
            else:
                self._failing = int(match[1])
                self.session.complete &= not _BAIL.search(self.log.command())
        elif (match := _NUMBERED.fullmatch(line)) and self._listed < int(match[1]) <= self._failing:
            self._listed += 1
            self.begin_report(partial(self._describe, match[2] or ""))
            self.session.end = 0

    def read_between(self, raw: bytes) -> None:
        """No line closes the report, so it is taken to end at the last failure's stack."""
        session = self.session
        if session and not session.end and (frame := _FRAME.search(raw)):
            session.end = self.log.line_start - len(raw) + frame.end()

    def interrupt(self, crash: str) -> None:
        self.end_report()
        if session := self.session:
            session.set_totals(
                passed=self._passed, failed=self._failing, skipped=self._pending, seen=self._listed
            )
            # Mocha never says that `--bail` stopped it, so the log must show that it went on.
            self.end(complete=len(session.failed) != 1 or self._went_on)
        self._pending = self._failing = self._listed = 0

    def _describe(self, first_title: str, report: str) -> FailedTest:
        """The titles stand one under the other, and the last ends in a colon."""
        text = f"{first_title}\n{report}"
        match = _TITLES.match(text, 0, 4096)
        titles, report = (match[1], text[match.end() :]) if match else (first_title, report)
        self.current().complete &= not _HOOK.search(titles)
        name = " > ".join(filter(None, map(str.strip, titles.split("\n"))))
        return failed_test(name, report, message_line(report))
