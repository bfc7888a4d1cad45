"""Reads CTest's output."""

import re

from bot.logs.tests.failure import failed_test, steady
from bot.logs.tests.frameworks import googletest
from bot.logs.tests.frameworks.base import Framework, marks

_BEGINS = re.compile(r"Test project (.+)")
_RESULT = re.compile(
    r" *(?:\d+/(\d{1,9}) +)?Test +#(\d+): (.+?) \.*+ *(?:\*\*\*)?"
    r"((?:Passed|Failed|Timeout|Skipped|Not Run|Exception|Exit code|Subprocess|Child|Bad)\b.*?)"
    r"(?: *[\d.]+ sec)?"
)
_ENDS = re.compile(r"\d+% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})")
_NEXT_TEST = re.compile(r"(?m)^ *Start +\d+: ")
_LISTED = re.compile(r"(?m)^\s+\d+ - (.+) \((?!Skipped|Disabled)([^()]+)\)[ \w-]*$")


class CTest(Framework):
    signs = lines = marks(r"Test (?:project | *#\d+: )", r"% tests passed")

    _planned = 0
    # A test, its status, what it has printed, and where more follows.
    _failing: tuple[str, str, str, int] | None = None
    _inner: dict[str, list[str]]  # the GoogleTest tests that failed inside each test

    def read_line(self, line: str) -> None:
        if match := _RESULT.fullmatch(line):
            self._end_output()
            self._planned = int(match[1] or self._planned)
            self._read_result(match[2], steady(match[3]), match[4])
        elif match := _BEGINS.fullmatch(line):
            self.interrupt("")
            self.current().setting = match[1]
        elif match := _ENDS.search(line):
            self._end_output()
            self._read_end(int(match[1] or 0), int(match[2]))

    def read_between(self, raw: bytes) -> None:
        """Nothing is needed: each test has a line of its own."""

    def interrupt(self, crash: str) -> None:
        self._end_output()
        self.end(complete=False)
        self._planned = 0

    def _read_result(self, number: str, name: str, status: str) -> None:
        session = self.current()
        if not session.failed:
            self._inner = {}
        if status == "Passed":
            session.passed.add(name)
            if earlier := session.failed.pop(name, None):  # --repeat until-pass
                session.retried[name] = earlier
                for inner in self._inner.pop(name, ()):
                    self.tally.excuse(inner)
        elif status == "Skipped" or "Disabled" in status:
            session.skipped.add(name)
        else:
            self._failing = (name, status, self._printed_by(number), self.log.line_end)

    def _printed_by(self, number: str) -> str:
        """With `-V`, a test's output comes before its outcome, each line after its number."""
        label = number.encode() + b": "
        start = self.log.last(b"%sTest timeout computed" % label)
        if start is None:
            return ""
        lines = self.log.raw(start, self.log.line_start).split(b"\n")[1:]
        own = re.compile(rb"(?:^|\s)" + label)
        return self.log.plain(b"\n".join(filter(own.search, lines)))

    def _end_output(self) -> None:
        if self._failing:
            name, status, printed, start = self._failing
            self._failing = None
            text = printed + _NEXT_TEST.split(self.log.since(start))[0]
            error = status if status == "Timeout" else ""
            otherwise = "" if status == "Failed" else status
            self.current().fail(failed_test(name, text, error, otherwise))
            self._inner[name] = [inner for inner, _ in googletest.FAILED.findall(text)]

    def _read_end(self, failed: int, ran: int) -> None:
        session = self.current()
        if failed > len(session.failed):  # the log begins late, or --progress hid the lines
            following = self.log.plain(self.log.raw(self.log.line_end, self.log.end))
            listing = following.partition("The following tests FAILED:\n")[2].partition("\n\n")[0]
            for name, status in _LISTED.findall(listing)[:failed]:
                session.fail(failed_test(name, error="" if status == "Failed" else status))
        session.unnamed_failures = max(failed - len(session.failed), 0)
        session.skipped_count = len(session.skipped)
        session.passed_count = ran - failed - session.skipped_count
        self.end(complete=ran + session.skipped_count >= self._planned)
        self._planned = 0
