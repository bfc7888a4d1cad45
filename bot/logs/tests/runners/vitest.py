"""Reads Vitest's output. A test's name is its file and its titles."""

import re
from dataclasses import replace
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner, counts

_BEGINS = re.compile(r" ?RUN  v\d+\.\S* ?(.*)")
_SECTION = re.compile(r"⎯+ (Failed Tests|Failed Suites|Unhandled Errors?)\b.*")
_FAILED = re.compile(r" ?FAIL +(\S.* > .*|\S.*?)(?: \[ .* \])?")  # a file's path is said twice
_TOTALS = re.compile(r" *Tests  (.*\((\d{1,9})\)|no tests)")
_VERBOSE = re.compile(
    r"(?m)^ *([✓↓□]) +((?:\S+ +)?\S+\.\w+ > .+?)"
    r"(?: \d+ms)?( \(retry x\d+\))?(?: \d+ MB heap used)?$"
)


class Vitest(Runner):
    signs = (r"RUN [ \x1b^].*v\d", r"Failed (?:Tests|Suites) \d", r"Test Files ")
    lines = (*signs, r"FAIL[ \x1b^]", r"Unhandled Error", r"  Tests[ \x1b^]")

    _section = ""
    _headings = 0
    _sharing: tuple[str, ...] = ()  # tests with one error are listed together, above it

    def read_line(self, line: str) -> None:
        if match := _BEGINS.match(line):
            self.interrupt("")
            self.current().setting = match[1]  # its folder
        elif match := _SECTION.fullmatch(line):
            self.end_report()
            self._section = match[1]
            self.current().complete &= self._section == "Failed Tests"
        elif self._section.startswith("Failed") and (match := _FAILED.fullmatch(line)):
            self._headings += self._section == "Failed Tests"
            self.begin_report(partial(self._describe, _name(match[1])))
        elif line.lstrip().startswith("Test Files "):
            self.end_report()
            self.current()
        elif self.session and (match := _TOTALS.fullmatch(line)):
            self._read_totals(counts(match[1]), int(match[2] or 0))

    def read_between(self, raw: bytes) -> None:
        if (session := self.session) and not self._section and b" > " in raw:
            for mark, name, retried in _VERBOSE.findall(self.log.plain(raw)):
                (session.add_passed if mark == "✓" else session.add_skipped)([_name(name)])
                if retried:
                    session.recover(_name(name))

    def interrupt(self, crash: str) -> None:
        self._finish(complete=False)

    def _describe(self, name: str, report: str) -> FailedTest:
        own = report.partition("\n⎯")[0]
        test = failed_test(name, own, message_line(own))
        if not own.strip():
            self._sharing += (name,)
            return test
        for other in self._sharing:
            self.current().fail(replace(test, name=other))
        self._sharing = ()
        return test

    def _read_totals(self, totals: dict[str, int], planned: int) -> None:
        passed = totals.get("passed", 0) + totals.get("expected", 0)  # "expected fail"
        failed, skipped = totals.get("failed", 0), totals.get("skipped", 0) + totals.get("todo", 0)
        session = self.current()
        # Two tests can have one title, and one test can have two reports.
        seen = min(max(failed, len(session.failed)), self._headings)
        session.set_totals(passed=passed, failed=failed, skipped=skipped, seen=seen)
        self._finish(complete=passed + failed + skipped >= planned)

    def _finish(self, *, complete: bool) -> None:
        self.end(complete=complete)
        self._section, self._headings, self._sharing = "", 0, ()


def _name(printed: str) -> str:
    """A project's name stands between bars without colours, and between spaces with them."""
    return re.sub(r"^\|?([^\s|]+)(?:\| | {2})", r"\1 ", printed)
