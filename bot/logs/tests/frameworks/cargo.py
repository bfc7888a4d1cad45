"""Reads the output of `cargo test` and of cargo-nextest."""

import re

from bot.logs.tests.failure import failed_test
from bot.logs.tests.frameworks.base import Framework, counts, marks
from bot.logs.tests.sessions import Tally
from bot.logs.tests.text import LogTail

_BEGINS = re.compile(r"running \d+ tests?")
_ENDS = re.compile(r"test result: (?:ok|FAILED)\. (.*)")
_OUTCOME = re.compile(r"\n(?:test (.+?) \.\.\. |(?=ok\n|FAILED\n))(ok(?=\s)|FAILED|ignored)?")
_SIGNAL = re.compile(r"\((signal: \d+, .*|exit code: 0x.*)\)$")
_OUTPUT = re.compile(r"(?m)^---- (.+) stdout ----$")
_LISTED = re.compile(r"\nfailures:\n((?: {3,4}\S.*\n)+)\s*$")
# A doctest's line moves with every edit above it.
_UNSTEADY = re.compile(r" \(line \d+\)| - (?:should panic|compile fail|compile)$")

_NEXTEST_BEGINS = re.compile(r" *Starting \d+ tests? across ")
_NEXTEST_ENDS = re.compile(r" *Summary \[.*?\] (\d+/)?\d+ tests? run: (.*)")
_FIRST_PRINTED = re.compile(r" stdout ----\n\s*(.+)")
_TIMED = r" \[[ \d.]+s\] (?:\([ \d/─]+\) )?(\S+ .+)"
_NEXTEST_PASSED = re.compile(r"(?:PASS|LEAK)" + _TIMED)
_NEXTEST_FAILED = re.compile(r" *(TRY \d+ )?(FAIL|SIG[A-Z]+|SEGV|ABO?RT|TIMEOUT|TMT)" + _TIMED)


class Nextest(Framework):
    signs = marks(r"Starting\S* \S+ tests? across ")
    lines = marks(
        r"S(?:tarting.* across |ummary.* run: |(?:IG[A-Z]+|EGV)\S* \[)",
        r"A(?:IL|BO?RT)\S* \[",
        r"M(?:EOU)?T\S* \[",
    )

    _failing: tuple[str, str, int] | None = None  # a test, its status, and its output's place

    def read_line(self, line: str) -> None:
        if _NEXTEST_BEGINS.match(line):
            self.interrupt("")
            self.current()
        elif self.session and (match := _NEXTEST_FAILED.fullmatch(line)):
            self._end_output()
            self._failing = (match[3], match[2], self.log.line_end)
        elif (session := self.session) and (match := _NEXTEST_ENDS.fullmatch(line)):
            self._end_output()
            for name in session.passed.intersection(session.failed):
                session.retried[name] = session.failed.pop(name)
            totals = counts(match[2])
            session.passed_count = totals.get("passed", 0)
            session.skipped_count = totals.get("skipped", 0)
            session.unnamed_failures = max(totals.get("failed", 0) - len(session.failed), 0)
            self.end(complete=not match[1])

    def read_between(self, raw: bytes) -> None:
        if self.session:
            self.session.add_passed(_NEXTEST_PASSED.findall(self.log.plain(raw)))

    def interrupt(self, crash: str) -> None:
        self._end_output()
        self.end(complete=False)

    def _end_output(self) -> None:
        if self._failing:
            name, status, start = self._failing
            self._failing = None
            text = self.log.since(start)
            printed = match[1] if (match := _FIRST_PRINTED.search(text)) else ""
            otherwise = printed or ("" if status == "FAIL" else status)
            self.current().fail(failed_test(name, text, otherwise=otherwise))


class Cargo(Framework):
    """Each test program is a session."""

    signs = marks(r"g \d+ tests?\r?$")
    lines = (
        *signs,
        *marks(r": \S*(?:ok|FAILED)\S*\. \d+ passed", r"gets? failed:", r"didn't exit succ"),
    )

    _running = ""  # with one thread, a test's name comes first and its outcome after its output
    _may_have_stopped = False  # cargo starts no more programs after one fails, by default

    def __init__(self, log: LogTail, tally: Tally, inside: Nextest) -> None:
        super().__init__(log, tally)
        self._nextest = inside  # it shows this output for each test that fails

    def read_line(self, line: str) -> None:
        if self._nextest.session:
            return
        if _BEGINS.fullmatch(line):
            self.end(complete=False)
            self._running = ""
            # Two crates may each have a test of one name, so a pass in one says nothing.
            self.current().setting = str(self.log.line_start)
        elif match := _ENDS.match(line):
            self._read_end(counts(match[1]))
        elif self.session and (match := _SIGNAL.search(line)):
            if self._running:
                self.session.fail(failed_test(self._running, error=match[1]))
            self.end(complete=False)
        elif line.startswith("error: "):  # only --no-fail-fast lists the targets that failed
            self._may_have_stopped = False

    def read_between(self, raw: bytes) -> None:
        if session := self.session:
            outcomes = []
            for name, how in _OUTCOME.findall("\n" + self.log.plain(raw)):
                test = (_steady(name) if " " in name else name) or self._running
                self._running = "" if how else test
                if test and how:
                    outcomes.append((test, how))
            session.add_passed(name for name, how in outcomes if how == "ok")
            session.add_skipped(name for name, how in outcomes if how == "ignored")
            for name in (name for name, how in outcomes if how == "FAILED"):
                session.fail(failed_test(name))

    def interrupt(self, crash: str) -> None:
        self.end(complete=False)
        if self._may_have_stopped:
            self.tally.note_hidden_tests()
        self._may_have_stopped = False

    def is_waiting(self) -> bool:
        return bool(self.session) or self._may_have_stopped

    def _read_end(self, totals: dict[str, int]) -> None:
        session = self.current()
        session.passed_count = totals.get("passed", 0)
        session.skipped_count = totals.get("ignored", 0)
        if failed := totals.get("failed", 0):
            text = self.log.plain(self.log.raw(session.start, self.log.line_start))
            listed = match[1].splitlines() if (match := _LISTED.search(text)) else []
            _, *parts = _OUTPUT.split(text)
            outputs = dict(zip(parts[::2], parts[1::2], strict=True))
            for name in map(str.strip, listed):
                output = outputs.get(name) or _panic_of(name, text)
                first_line = output.strip().partition("\n")[0]
                session.fail(failed_test(_steady(name), output, otherwise=first_line))
            session.unnamed_failures = max(failed - max(len(listed), len(session.failed)), 0)
            self._may_have_stopped |= not any("(line " in name for name in listed)  # these go last
        self.end()


def _steady(name: str) -> str:
    return _UNSTEADY.sub("", name)


def _panic_of(name: str, text: str) -> str:
    """With --nocapture, a test's panic stands among the output of the others."""
    start = text.find(f"thread '{name}'")
    return text[start : start + 2048] if start >= 0 else ""
