"""Reads the output of `bun test`. A test's name is its file and its titles."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test, message_line
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner, counts

_FILE = r"(?:##\[group\]|::group::)?(\S+\.[cm]?[jt]sx?):"
_TITLE = r" (.+?)( \(attempt \d+\))?(?: \[[\d.]+m?s\])?"
_FILE_OR_OUTCOME = re.compile(rf"(?m)^(?:{_FILE}|(\(pass\)|\(skip\)|\(todo\)|[✓»✎]){_TITLE})$")
_FAILED = re.compile(rf"(?:\(fail\)|✗){_TITLE}")
_RECAP = re.compile(r"\d+ tests (?:failed|skipped|todo):")
_ENDS = re.compile(r"Ran \d+ tests? across \d+ files?\. ")
_FIGURES = re.compile(r"(?m)^ *\d+ (?:pass|fail|skip|todo|errors?)$")
_EARLIER_TEST = re.compile(rf"(?m)^(?:\((?:pass|fail|skip|todo)\) |[✓✗»✎] |{_FILE}$)")
_ERROR = re.compile(r"(?m)^(?:error|\w*Error): ")
_TIMED_OUT = re.compile(r" *\^ (this test timed out after \w+)")


class Bun(Runner):
    signs = (r"bun test \S*v\d", r"\(pass\) ", r"\(fail\) ")
    lines = (signs[0], signs[2], r"✗", r" tests (?:failed|skipped|todo):", r" across ")
    turns = Turns(passes=r"\(pass\) |✓ ", ends=r"\((?:fail|skip|todo)\) |✗ |# Unhandled error")

    _file = ""
    _in_recap = False
    _failures = 0

    def read_line(self, line: str) -> None:
        if line.startswith("bun test v"):
            self.interrupt("")
            self.current()
        elif (match := _FAILED.fullmatch(line)) and (self.session or line.startswith("(")):
            if not self._in_recap:
                self._read_failure(match[1])
        elif self.session and _RECAP.fullmatch(line):
            self._in_recap = True
        elif self.session and _ENDS.match(line):
            own = self.log.before(min(self.log.line_start - self.session.start + 1, 1024))
            self._read_totals(counts("\n".join(reversed(_FIGURES.findall(own)))))

    def read_between(self, raw: bytes) -> None:
        if self._in_recap or not (self.session or b"(pass) " in raw):
            return
        for file, mark, title, retried in _FILE_OR_OUTCOME.findall(self.log.plain(raw)):
            if file:
                self._file = file.replace("\\", "/")
                continue
            if not self.session:
                self._begin_late(self.log.line_start - len(raw))
            name = self._name(title)
            if mark not in ("(pass)", "✓"):
                self.current().add_skipped([name])
            elif retried:
                self.current().recover(name)
            else:
                self.current().add_passed([name])

    def interrupt(self, crash: str) -> None:
        self._finish(complete=False)

    def _begin_late(self, place: int) -> None:
        """Begins a session whose first line is missing."""
        self.current().start = place
        files = re.findall(rf"(?m)^{_FILE}$", self.log.plain(self.log.raw(place - 8192, place)))
        self._file = self._file or "".join(files[-1:]).replace("\\", "/")

    def _name(self, title: str) -> str:
        return f"{self._file} > {title}" if self._file else title

    def _read_failure(self, title: str) -> None:
        """A test's error stands before its outcome, and a timeout after it."""
        if not self.session:
            self._begin_late(self.log.line_start)
        own = _EARLIER_TEST.split(self.log.before(8192))[-1]
        self._failures += 1
        self.begin_report(partial(_describe, self._name(title), own))

    def _read_totals(self, totals: dict[str, int]) -> None:
        """After `--bail` there are none. An error outside any test may count as a failure."""
        self.end_report()
        errors = totals.get("error", totals.get("errors", 0))
        if totals:
            self.current().set_totals(
                passed=totals.get("pass", 0),
                failed=max(
                    totals.get("fail", 0) - errors, min(totals.get("fail", 0), self._failures)
                ),
                skipped=totals.get("skip", 0) + totals.get("todo", 0),
                seen=self._failures,
            )
        self._finish(complete=bool(totals) and not errors)

    def _finish(self, *, complete: bool) -> None:
        self.end(complete=complete)
        self._file, self._in_recap, self._failures = "", False, 0


def _describe(name: str, printed: str, following: str) -> FailedTest:
    timeout, error = _TIMED_OUT.match(following), _ERROR.search(printed)
    message = message_line(printed[error.start() :]) if error else ""
    return failed_test(name, printed, timeout[1] if timeout else message)
