"""Reads Jest's output. A test's name is its file and its titles."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner, counts

_BETWEEN = " \u203a "
_ENDING = r"\.(?:[cm]?[jt]sx?|coffee|vue)"
_FILE = re.compile(rf" ?(PASS|FAIL) +(?:(\S.*?) +)??(?:\./)?(\S+{_ENDING})(?: \(.*\))?")
_HEADING = re.compile(r" {1,3}● (\S.*)")
_NO_TEST = re.compile(
    r"(?:Deprecation|Validation) Warning:?$|Cannot log after tests are|process\.exit called with"
)
# What stands under Jest's own heading `Console`. A test may have that title too.
_PRINTED = re.compile(r"\s*console\.\w+\b")
_NEXT_FILES_OUTPUT = re.compile(r"(?m)^  console\.\w+$")  # `--verbose` prints it before the file
_MORE_OF_A_TITLE = re.compile(r"(?:.+\n){1,20}(?=\n {4}\S)")
_SUITE_FAILED = "Test suite failed to run"
_TOTALS = re.compile(r" *(Test Suites|Tests): +(\d.* total)")
_LISTED = re.compile(r"( +)(?:([✓√✕\xd7○✎]) (?:skipped |todo )?)?(.+?)(?: \([\d.]+ ?m?s\))?")


class Jest(Runner):
    signs = (rf"(?:PASS|FAIL)[ \x1b^].*{_ENDING}\b", r"Test Suites: ")
    lines = (*signs, r"● ", r"Tests:  ", r"Summary of all failing")
    turns = Turns(passed_before=rf"PASS .*{_ENDING}", ends=rf"FAIL .*{_ENDING}|Test Suites: ")

    _file = ""
    _has_passed = False  # that file passed, so no heading under it is a failed test
    _is_failed = False  # that file failed, and no test of it has been named yet
    _titles: list[str] | None = None  # while `--verbose` may be listing that file's tests
    _headings = 0
    _in_recap = False
    _ran_all = True
    _failed_at: int | None = None  # where the last totals with a failure ended

    def read_line(self, line: str) -> None:
        self._titles = None
        if match := _FILE.fullmatch(line):
            self._end_file()
            self.current()
            self._file = " ".join(filter(None, (match[2], match[3].replace("\\", "/"))))
            self._is_failed, self._titles = match[1] == "FAIL", []
            self._has_passed = not self._is_failed
        elif not self.session and (self._repeats_totals() or "Test Suites: " not in line):
            return
        elif (match := _HEADING.fullmatch(line)) and not _NO_TEST.match(match[1]):
            self._read_heading(match[1])
        elif line.strip() == "Summary of all failing tests":
            self._end_file()
            self._in_recap = True
        elif match := _TOTALS.fullmatch(line):
            self._end_file()
            self._read_totals(match[1], counts(match[2]))

    def read_between(self, raw: bytes) -> None:
        """With `--verbose`, each file's tests follow it, indented under their titles."""
        if self._titles is None or not self.session:
            return
        for line in self.log.plain(raw).splitlines():
            if not (match := _LISTED.fullmatch(line.rstrip())):
                self._titles = None
                return
            self._titles[len(match[1]) // 2 - 1 :] = [match[3]]
            name = _BETWEEN.join([self._file, *self._titles])
            if match[2] in ("✓", "√"):
                self.session.add_passed([name])
            elif match[2] in ("○", "✎"):
                self.session.add_skipped([name])

    def interrupt(self, crash: str) -> None:
        self._end_file()
        self._finish(complete=False)

    def _read_heading(self, title: str) -> None:
        if title == _SUITE_FAILED:
            self._is_failed = False
            self.current().complete = False
            self.begin_report(partial(_describe, self._file))
        elif not self._has_passed:
            self.begin_report(partial(self._describe_test, self._file, title))

    def _describe_test(self, file: str, title: str, report: str) -> FailedTest | None:
        """An empty line follows the title, which may have several lines itself."""
        if title == "Console" and _PRINTED.match(report):
            return None
        if more := _MORE_OF_A_TITLE.match(report):
            title, report = " ".join([title, *more[0].split()]), report[more.end() :]
        self._headings += not self._in_recap
        self._is_failed = False
        return _describe(file + _BETWEEN + title, report)

    def _end_file(self) -> None:
        self.end_report()
        if self._is_failed:  # in a form that is not Jest's own, or over an obsolete snapshot
            self.current().fail(failed_test(self._file))
        self._is_failed = self._has_passed = False

    def _read_totals(self, of: str, totals: dict[str, int]) -> None:
        passed, failed = totals.get("passed", 0), totals.get("failed", 0)
        skipped = totals.get("skipped", 0) + totals.get("todo", 0)
        session = self.current()
        if of == "Test Suites":
            self._ran_all = passed + failed + skipped >= totals.get("total", 0)
            return
        named = sum(_BETWEEN in name for name in session.failed)
        # Two tests can have one title, and one test can have two reports.
        seen = min(max(failed, named), max(self._headings, named))
        session.set_totals(passed=passed, failed=failed, skipped=skipped, seen=seen)
        if not named:  # their files stand for them
            session.unnamed_failures = max(failed - len(session.failed), 0)
        self._finish(complete=self._ran_all)
        self._failed_at = self.log.line_end if failed else None

    def _repeats_totals(self) -> bool:
        """`--bail` prints them twice."""
        return self._failed_at is not None and self.log.line_start - self._failed_at < 1024

    def _finish(self, *, complete: bool) -> None:
        self.end(complete=complete)
        self._headings, self._in_recap, self._ran_all, self._titles = 0, False, True, None


def _describe(name: str, report: str) -> FailedTest:
    report = _NEXT_FILES_OUTPUT.split(report, 1)[0]
    return failed_test(name, report, message_line(report))
