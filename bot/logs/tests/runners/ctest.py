"""Reads CTest's output."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners import googletest
from bot.logs.tests.runners.base import Runner

_BEGINS = re.compile(r"Test project (.+)")
_RESULT = re.compile(
    r" *(?:\d+/(\d{1,9}) +)?Test +#(\d+): (.+?) \.*+ *(?:\*\*\*)?"
    r"((?:Passed|Failed|Timeout|Skipped|Not Run|Exception|Exit code|Subprocess|Child|Bad)\b.*?)"
    r"(?: *[\d.]+ sec)?"
)
_ENDS = re.compile(r"\d+% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})")
_NEXT_TEST = re.compile(r"(?m)^ *Start +\d+: ")
_LISTED = re.compile(r"(?m)^\s+\d+ - (.+) \((?!Skipped|Disabled)([^()]+)\)[ \w-]*$")


class CTest(Runner):
    signs = lines = (r"Test project ", r"Test +#\d+: ", r"% tests passed")

    _planned = _skipped_itself = 0
    _inner: dict[str, list[str]]  # the GoogleTest tests that failed inside each test

    def read_line(self, line: str) -> None:
        if match := _RESULT.fullmatch(line):
            self.end_report()
            self._planned = int(match[1] or self._planned)
            self._read_result(match[2], match[3], match[4])
        elif match := _BEGINS.fullmatch(line):
            self.interrupt("")
            self.current().setting = self.current().home = match[1]
        elif match := _ENDS.search(line):
            self.end_report()
            self._read_end(int(match[1] or 0), int(match[2]))

    def interrupt(self, crash: str) -> None:
        self.end(complete=False)
        self._planned = self._skipped_itself = 0

    def _read_result(self, number: str, name: str, status: str) -> None:
        session = self.current()
        if not session.failed:
            self._inner = {}
        if status == "Passed":
            session.passed.add(name)
            if name in session.failed:  # --repeat until-pass
                session.recover(name)
                for inner in self._inner.pop(name, ()):
                    self.tally.excuse(inner)
        elif status == "Skipped" or "Disabled" in status:
            session.skipped.add(name)
            self._skipped_itself += status == "Skipped"
        else:
            self.begin_report(partial(self._describe, name, status, self._printed_by(number)))

    def _printed_by(self, number: str) -> str:
        """With `-V`, a test's output comes before its outcome, each line after its number."""
        label = number.encode() + b": "
        start = self.log.last(b"%sTest timeout computed" % label)
        if start is None:
            return ""
        lines = self.log.raw(start, self.log.line_start).split(b"\n")[1:]
        own = re.compile(rb"(?:^|\s)" + label)
        return self.log.plain(b"\n".join(filter(own.search, lines)))

    def _describe(self, name: str, status: str, printed: str, report: str) -> FailedTest:
        text = printed + _NEXT_TEST.split(report)[0]
        self._inner[name] = [inner for inner, _ in googletest.FAILED.findall(text)]
        error = status if status == "Timeout" else ""
        return failed_test(name, text, error, otherwise="" if status == "Failed" else status)

    def _read_end(self, failed: int, ran: int) -> None:
        session = self.current()
        if failed > len(session.failed):  # the log begins late, or --progress hid the lines
            following = self.log.plain(self.log.raw(self.log.line_end, self.log.end))
            listing = following.partition("The following tests FAILED:\n")[2].partition("\n\n")[0]
            for name, status in _LISTED.findall(listing)[:failed]:
                session.fail(failed_test(name, error="" if status == "Failed" else status))
        skipped = len(session.skipped)
        # CTest's total has the tests that skipped themselves, but not the disabled ones.
        session.set_totals(
            passed=ran - failed - self._skipped_itself, failed=failed, skipped=skipped
        )
        self.end(complete=ran + session.skipped_count >= self._planned)
        self._planned = self._skipped_itself = 0
