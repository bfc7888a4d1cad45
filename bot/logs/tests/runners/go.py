"""Reads the output of `go test`. Each package is a session."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from bot.logs.tests.failure import failed_test
from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.sessions import Session

_FAILED = re.compile(r"--- FAIL: (\S+) \(-?[\d.]+s\)$")
_OTHER = re.compile(r"--- (PASS|SKIP): (\S+) \(-?[\d.]+s\)(?!\\n)")
_PACKAGE = re.compile(r"(ok|FAIL) *\t(\S+)(?:\t(?:[\d.]+s|\(cached\))| \[(\w+) failed\]).*")
DEATH = re.compile(r"(?m)^(?:panic|fatal error): .*")
_RUNNING = re.compile(r"(?m)^\t\t(Test\S*) \(\w+\)$")
_RUNS = re.compile(rb'=== RUN (?<!"=== RUN )')  # with the quote, it is inside a JSON event
# A test program prints this after its last test, and so not if one of them made it exit.
_RAN_ALL = re.compile(r"(?m)^FAIL$")
_ANOTHER_TEST = re.compile(r"(?m)^ *(?:=== [A-Z]+ |--- [A-Z]+: |FAIL$)")


class Go(Runner):
    lines = (r"--- FAIL: ", r"FAIL\t", r"ok  \t")
    signs = (*lines, r"=== RUN ")
    turns = Turns(r"=== RUN ", r"--- PASS: ", r"--- (?:FAIL|SKIP)|=== (?:CONT|NAME) ")

    def read_line(self, line: str) -> None:
        if match := _FAILED.search(line):
            self.current()
            start, printed = self._printed_by(match[1])
            self.begin_report(partial(self._describe, match[1], printed), start)
        elif match := _PACKAGE.fullmatch(line):
            self.end_report()
            self._end_package(match[2], failed=match[1] == "FAIL", built=not match[3])

    def read_between(self, raw: bytes) -> None:
        if _RUNS.search(raw) or (self.session and b"--- " in raw):
            outcomes = _OTHER.findall(raw.decode(errors="replace"))
            if not self.session:
                self.current().start -= len(raw) - raw.find(b"=== RUN ")
            self.current().add_passed(name for status, name in outcomes if status == "PASS")
            self.current().add_skipped(name for status, name in outcomes if status == "SKIP")

    def interrupt(self, crash: str) -> None:
        self.end_report()
        if self.session:
            keep_leaves(self.session)
        self.end(complete=False)

    def _printed_by(self, name: str) -> tuple[int | None, str]:
        """With `-v`, a test's output comes before its outcome, under a line with its name."""
        ending = (
            b"\r\n" if self.log.raw(self.log.line_end - 2, self.log.line_end) == b"\r\n" else b"\n"
        )
        start = self.log.last(b"  " + name.encode() + ending)
        text = "" if start is None else self.log.since(start)
        return (start, _ANOTHER_TEST.split(text, 2)[1]) if text.startswith("=== ") else (None, "")

    def _describe(self, name: str, printed: str, report: str) -> FailedTest:
        self.current().complete &= not DEATH.search(report)
        return failed_test(name, printed + _ANOTHER_TEST.split(report, 1)[0])

    def _end_package(self, package: str, *, failed: bool, built: bool) -> None:
        session = self.current()
        if failed and built:
            self._read_timeout()
            own_lines = _PACKAGE.split(self.log.before(1024))[-1]
            session.complete &= bool(_RAN_ALL.search(own_lines))
            session.complete &= bool(session.failed) and "-failfast" not in self.log.command()
        # A package can fail with no failed test: in its build, its setup or a check for leaks.
        session.unnamed_failures += failed and not session.failed
        keep_leaves(session)
        session.failed = {
            f"{package}::{name}": replace(test, name=f"{package}::{name}")
            for name, test in session.failed.items()
        }
        session.reports = [(f"{package}::{name}", at, to) for name, at, to in session.reports]
        session.passed = {f"{package}::{name}" for name in session.passed}
        session.skipped = {f"{package}::{name}" for name in session.skipped}
        self.end(complete=built)

    def _read_timeout(self) -> None:
        """Blames the tests that Go lists as running when the package's time ran out."""
        start = self.log.last(b"panic: test timed out")
        earlier_package = self.log.last(b"FAIL\t") if start is not None else None
        if start is not None and start > (earlier_package or -1):
            self.current().complete = False
            text = self.log.plain(self.log.raw(start, start + 8192)).partition("\n\n")[0]
            for name in _RUNNING.findall(text):
                self.current().fail(failed_test(name, error=text.partition("\n")[0]))


def keep_leaves(session: Session) -> None:
    """Drops the tests that only hold subtests, so that each outcome counts once.

    A failed one stays if none of its subtests failed, since then the fault is its own.
    """
    above_failures = _parents(session.failed)
    parents = {name: session.failed.pop(name) for name in above_failures & session.failed.keys()}
    for name, test in session.failed.items():
        # Go prints a subtest's panic under the first of its parents.
        above = (parents[one] for one in sorted(_parents([name])) if one in parents)
        if not test.error and (parent := next((one for one in above if one.error), None)):
            session.failed[name] = replace(parent, name=name)
    session.passed -= _parents(session.passed) | _parents(session.skipped) | above_failures
    session.reports = [report for report in session.reports if report[0] not in above_failures]


def _parents(names: Iterable[str]) -> set[str]:
    """The tests above these. A package's path, before `::`, has slashes too."""
    found: set[str] = set()
    for name in names:
        while "/" in name.rpartition("::")[2] and (name := name.rpartition("/")[0]) not in found:
            found.add(name)
    return found
