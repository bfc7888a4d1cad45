"""Reads Mocha's closing report, which most of its reporters share. It names no passed test."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner

_PASSING = re.compile(r" +(\d{1,9}) passing \(\d+\w+\)")
_FIGURE = re.compile(r" +(\d{1,9}) (pending|failing)")
_NUMBERED = re.compile(r" {1,3}(\d{1,9})\)(?: (.*))?")
_TITLES = re.compile(r"(.*?):\n", re.DOTALL)
_FRAME = re.compile(rb"    at \S")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook|Uncaught error outside')
_LAST_TO_RUN = re.compile(r"(?:\n +1\) .*|[.\u2024]*!)\s*$")


class Mocha(Runner):
    signs = (r"\d passing",)
    lines = (*signs, r"\d pending", r"\d failing", r"  \d+\)\s")

    _passed = _pending = _failing = _listed = 0
    _may_have_stopped = False

    def read_line(self, line: str) -> None:
        if match := _PASSING.fullmatch(line):
            self.interrupt("")
            self.current().end = self.log.line_end
            self._passed = int(match[1])
            # Nothing says that `--bail` stopped the run, but then its one failure came last.
            self._may_have_stopped = bool(_LAST_TO_RUN.search(self.log.before(1024)))
        elif not self.session:
            return
        elif match := _FIGURE.fullmatch(line):
            if match[2] == "pending":
                self._pending = int(match[1])
            else:
                self._failing = int(match[1])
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
            self.end(complete=not (self._failing == 1 and self._may_have_stopped))
        self._pending = self._failing = self._listed = 0

    def _describe(self, first_title: str, report: str) -> FailedTest:
        """The titles stand one under the other, and the last ends in a colon."""
        text = f"{first_title}\n{report}"
        match = _TITLES.match(text, 0, 4096)
        titles, report = (match[1], text[match.end() :]) if match else (first_title, report)
        self.current().complete &= not _HOOK.search(titles)
        name = " > ".join(filter(None, map(str.strip, titles.split("\n"))))
        return failed_test(name, report, message_line(report))
