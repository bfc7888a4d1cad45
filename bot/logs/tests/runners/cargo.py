"""Reads the output of `cargo test`."""

import re
from collections import defaultdict

from bot.logs.tests.failure import failed_test
from bot.logs.tests.runners.base import Runner, counts

_BEGINS = re.compile(r"running \d+ tests?")
_ENDS = re.compile(r"test result: (?:ok|FAILED)\. (.*)")
_OUTCOME = re.compile(
    r"\n(?:test ([^ \n]++|.+?) \.\.\. |(?=ok\n|FAILED\n))(ok(?=\s)|FAILED|ignored)?"
)
_SIGNAL = re.compile(r"\((signal: \d+, .*|exit code: 0x.*)\)$")
_OUTPUT = re.compile(r"(?m)^---- (.+) stdout ----$")
_LISTED = re.compile(r"\nfailures:\n((?: {3,4}\S.*\n)+)\s*$")
_KIND = re.compile(r" - (?:should panic|compile fail|compile)$")


class Cargo(Runner):
    """Each test program is a session."""

    signs = (r"running \d+ tests?\s?$", r"test result: ")
    lines = (*signs, r"targets? failed:", r"didn't exit succ")

    _running = ""  # with one thread, a test's name comes first and its outcome after its output
    _may_have_stopped = False  # cargo starts no more programs after one fails, by default

    def read_line(self, line: str) -> None:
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
            outcomes = defaultdict(list)
            for name, how in _OUTCOME.findall("\n" + self.log.plain(raw)):
                test = (_KIND.sub("", name) if " - " in name else name) or self._running
                self._running = "" if how else test
                if test and not test.endswith(".rs"):  # trybuild's cases are parts of one test
                    outcomes[how].append(test)
            session.add_passed(outcomes["ok"])
            session.add_skipped(outcomes["ignored"])
            for name in outcomes["FAILED"]:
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
        if failed := totals.get("failed", 0):
            text = self.log.plain(self.log.raw(session.start, self.log.line_start))
            listed = match[1].splitlines() if (match := _LISTED.search(text)) else []
            _, *parts = _OUTPUT.split(text)
            outputs = dict(zip(parts[::2], parts[1::2], strict=True))
            for name in map(str.strip, listed):
                output = outputs.get(name) or _panic_of(name, text)
                first_line = output.strip().partition("\n")[0]
                session.fail(failed_test(_KIND.sub("", name), output, otherwise=first_line))
            self._may_have_stopped |= not any("(line " in name for name in listed)  # these go last
        passed, skipped = totals.get("passed", 0), totals.get("ignored", 0)
        session.set_totals(passed=passed, failed=failed, skipped=skipped)
        self.end()


def _panic_of(name: str, text: str) -> str:
    """With --nocapture, a test's panic stands among the output of the others."""
    start = text.find(f"thread '{name}'")
    return text[start : start + 2048] if start >= 0 else ""
