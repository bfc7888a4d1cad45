"""Reads the output of `go test`. Each package is a session."""

import json
import re
from dataclasses import replace

from bot.logs.tests.failure import failed_test
from bot.logs.tests.frameworks.base import Framework, marks
from bot.logs.tests.sessions import Session, Tally
from bot.logs.tests.text import EXCERPT_BYTES, LogTail

_FAILED = re.compile(r"--- FAIL: (\S+) \(-?[\d.]+s\)$")
_OTHER = re.compile(r"--- (PASS|SKIP): (\S+) \(-?[\d.]+s\)(?!\\n)")
_PACKAGE = re.compile(r"(ok|FAIL) *\t(\S+)(?:\t(?:[\d.]+s|\(cached\))| \[(\w+) failed\]).*")
_DEATH = re.compile(r"(?m)^(?:panic|fatal error): .*")
_RUNNING = re.compile(r"(?m)^\t\t(Test\S*) \(\w+\)$")
_RUNS = re.compile(rb'=== RUN (?<!"=== RUN )')  # with the quote, it is inside a JSON event
_ANOTHER_TEST = re.compile(r"(?m)^ *(?:=== [A-Z]+ |--- [A-Z]+: |FAIL$)")


class Go(Framework):
    lines = marks(r"FAIL(?:: \S+ \(|\t)", r"k  \t")
    signs = (*lines, *marks(r"=== RUN "))

    _failing: tuple[str, str, int] | None = None  # a test, what it printed, and where more follows

    def read_line(self, line: str) -> None:
        if match := _FAILED.search(line):
            self._end_output()
            self.current()
            self._failing = (match[1], self._printed_by(match[1]), self.log.line_end)
        elif match := _PACKAGE.fullmatch(line):
            self._end_output()
            self._end_package(match[2], failed=match[1] == "FAIL", built=not match[3])

    def read_between(self, raw: bytes) -> None:
        if _RUNS.search(raw) or (self.session and b"--- " in raw):
            outcomes = _OTHER.findall(raw.decode(errors="replace"))
            self.current().add_passed(name for status, name in outcomes if status == "PASS")
            self.current().add_skipped(name for status, name in outcomes if status == "SKIP")

    def interrupt(self, crash: str) -> None:
        self._end_output()
        self.end(complete=False)

    def _printed_by(self, name: str) -> str:
        """With `-v`, a test's output comes before its outcome, under a line with its name."""
        ending = (
            b"\r\n" if self.log.raw(self.log.line_end - 2, self.log.line_end) == b"\r\n" else b"\n"
        )
        start = self.log.last(b"  " + name.encode() + ending)
        text = "" if start is None else self.log.since(start)
        return _ANOTHER_TEST.split(text, 2)[1] if text.startswith("=== ") else ""

    def _end_output(self) -> None:
        if self._failing:
            name, printed, start = self._failing
            self._failing = None
            text = self.log.since(start)
            self.current().fail(failed_test(name, printed + _ANOTHER_TEST.split(text, 1)[0]))
            self.current().complete &= not _DEATH.search(text)

    def _end_package(self, package: str, *, failed: bool, built: bool) -> None:
        session = self.current()
        if failed and built:
            self._read_timeout()
            session.complete &= bool(session.failed) and "-failfast" not in self.log.command()
        _inherit_errors(session)
        session.failed = {
            f"{package}::{name}": replace(test, name=f"{package}::{name}")
            for name, test in session.failed.items()
        }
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


class GoJson(Framework):
    """Reads `go test -json`, where the events of several packages are mixed."""

    signs = lines = marks(r'Action":"(?:pass|fail|skip|run|output)","Package"')

    def __init__(self, log: LogTail, tally: Tally) -> None:
        super().__init__(log, tally)
        self._packages: dict[str, Session] = {}
        self._running: dict[tuple[str, str], str] = {}  # a package and test: its latest output

    def read_line(self, line: str) -> None:
        try:
            event = json.loads(line[max(line.find("{"), 0) :])
            action, package, test = (
                event["Action"],
                str(event["Package"]),
                str(event.get("Test", "")),
            )
        except (ValueError, LookupError, TypeError, RecursionError):
            return
        session, name = self._packages.setdefault(package, Session()), f"{package}::{test}"
        if not test:
            if action != "output":
                self._end_package(package, failed=action == "fail")
        elif action in ("run", "output"):
            output = self._running.get((package, test), "") + str(event.get("Output", ""))
            self._running[package, test] = output[-EXCERPT_BYTES:]
        elif action == "fail":
            output = self._running.pop((package, test), "")
            session.fail(failed_test(name, output))
            session.complete &= not _DEATH.search(output)
        else:
            self._running.pop((package, test), None)
            (session.add_passed if action == "pass" else session.add_skipped)([name])

    def read_between(self, raw: bytes) -> None:
        """Nothing is needed: each event has a line of its own."""

    def interrupt(self, crash: str) -> None:
        for package in list(self._packages):
            self._packages[package].complete = False
            self._end_package(package, failed=False)

    def is_waiting(self) -> bool:
        return bool(self._packages)

    def _end_package(self, package: str, *, failed: bool) -> None:
        session = self._packages.pop(package)
        for key in [key for key in self._running if key[0] == package]:
            if death := _DEATH.search(output := self._running.pop(key)):
                session.fail(failed_test("::".join(key), output, death[0]))
                session.complete = False
        if failed:
            session.complete &= bool(session.failed) and "-failfast" not in self.log.command()
        _inherit_errors(session)
        self.tally.add(session)


def _inherit_errors(session: Session) -> None:
    """A test that failed only through its subtests takes the error of the first of them."""
    for name, test in list(session.failed.items()):
        while test.error and (name := name.rpartition("/")[0]):
            if (parent := session.failed.get(name)) and not parent.error:
                session.failed[name] = replace(parent, error=test.error)
