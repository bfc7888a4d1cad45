"""Reads the output of Python's unittest, which Django's and PyTorch's runners share."""

import re

from bot.logs.tests.failure import failed_test
from bot.logs.tests.frameworks.base import Framework, marks

_NAME = r"\w\S* \([\w.<>]+\)"
_HEADING = re.compile(rf"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: ({_NAME})(?: .*)?")
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"(?m)^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_FIGURE = re.compile(r"([a-z][a-z ]*)=(\d{1,9})")
# A docstring's first line may follow the name, and a test's own output may precede its outcome.
_OUTCOME = r"ok$|skipped ['\"]|expected failure|FAIL$|ERROR$"
_VERBOSE = re.compile(rf"(?m)^(?:({_NAME})(?:\n.*?)? \.\.\. |(?={_OUTCOME}))({_OUTCOME})?")
_HIDES_TESTS = re.compile(r"setUp(?:Class|Module) |.*\(unittest\.loader\.")
_FAIL_FAST = re.compile(r"--failfast|unittest\b.* -[vbc]*f[vbc]*\b")
_RULE = "-" * 70


class Unittest(Framework):
    lines = marks(
        r"R(?:an \d+ tests? in |OR\S*(?: \[\S+\])?: \S+ \()",
        r"FAIL\S*(?: \[\S+\])?: \S+ \(",
        r"XPECTED SUCCESS\S*: ",
    )
    signs = (*lines[:2], *marks(r"\) \.\.\. "))

    _heading: tuple[str, str, int] | None = None  # of the traceback being printed, and its place
    _headings = 0
    _running = ""
    _ran: int | None = None  # set between the line that counts the tests and the verdict

    def read_line(self, line: str) -> None:
        heading, ran = _HEADING.fullmatch(line), _RAN.fullmatch(line)
        if (heading or ran) and self._ran is not None:
            self._finish("")
        if heading:
            self._end_traceback()
            self._heading = (heading[1], heading[2], self.log.line_end)
        elif ran:
            self._end_traceback()
            self.current().end = self.log.line_end
            self._ran = int(ran[1])

    def read_between(self, raw: bytes) -> None:
        if self._ran is not None and (verdict := _VERDICT.search(self.log.plain(raw[:4096]))):
            self._finish(verdict[1] or "")
        if not self._heading and (self._running or b") ... " in raw):
            self._read_verbose(self.log.plain(raw))

    def interrupt(self, crash: str) -> None:
        self._end_traceback()
        if self._ran is not None:
            self._finish("")
        elif crash and self._running and not self._headings:
            self.current().fail(failed_test(self._running, error=crash))
        self.end(complete=False)
        self._running, self._headings = "", 0

    def is_waiting(self) -> bool:
        return bool(self.session or self._heading)

    def _read_verbose(self, text: str) -> None:
        passed, skipped = [], []
        for name, outcome in _VERBOSE.findall(text):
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

    def _end_traceback(self) -> None:
        if not self._heading:
            return
        kind, name, start = self._heading
        self._heading = None
        text = self.log.since(start)
        if _RULE in text or kind == "UNEXPECTED SUCCESS":  # else it was some program's message
            own = re.split(r"\nStd(?:out|err):\n", text)[0]
            self.current().fail(failed_test(name, own, otherwise=kind.capitalize()))
            self.current().complete &= not _HIDES_TESTS.match(name)
            self._headings += 1

    def _finish(self, verdict: str) -> None:
        session = self.current()
        figures = {word: int(number) for word, number in _FIGURE.findall(verdict)}
        failures = sum(figures.get(word, 0) for word in ("failures", "errors"))
        session.unnamed_failures = max(failures - self._headings, 0)
        session.skipped_count = figures.get("skipped", 0) + figures.get("expected failures", 0)
        not_passed = session.skipped_count + session.unnamed_failures + len(session.failed)
        session.passed_count = max((self._ran or 0) - not_passed, 0)
        # Only the command tells that unittest stopped at its first failure.
        self.end(complete=not (failures == 1 and _FAIL_FAST.search(self.log.command())))
        self._ran, self._running, self._headings = None, "", 0
