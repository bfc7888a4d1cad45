"""What the readers of all test runners have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from bot.logs.tests.outcomes import Turns
from bot.logs.tests.records import FailedTest
from bot.logs.tests.sessions import RETRY_NOTICE_BYTES, Session, announces_retry
from bot.logs.tests.tail import LogTail
from bot.logs.tests.tally import Tally

_ONLY_FAILURES = re.compile(r"--(?:lf|last-failed|rerun-failed)\b")
_TWICE = re.compile(r"(?m)(?:^| )(\w[^|\n]{2,200}) \|\| \1 *(?:$|\|)")


def counts(summary: str) -> dict[str, int]:
    """The figures of a line such as `3 passed, 1 failed`, by the word after each."""
    return {word: int(n) for n, word in reversed(re.findall(r"\b(\d{1,9}) ([a-z]+)", summary))}


class Runner(ABC):
    """Follows one test runner's sessions through a log.

    It sleeps until a block has one of its `signs`. From there it is given the lines that match
    its `lines`, one by one, and the text between them in bulk. Both are patterns for raw
    lines, which still have their times, colours and prefixes. They can have no lookaround.
    """

    signs: ClassVar[tuple[str, ...]]
    lines: ClassVar[tuple[str, ...]]
    turns: ClassVar[Turns | None] = None  # lets the diagnosis pass over what passing tests print
    repeats_others: ClassVar[bool] = False  # it shows other runners' output for its own tests

    def __init__(self, log: LogTail, tally: Tally) -> None:
        self.log = log
        self.tally = tally
        self.session: Session | None = None
        self._failed_last: Session | None = None
        self._report: tuple[Callable[[str], FailedTest | None], int, int] | None = None

    @abstractmethod
    def read_line(self, line: str) -> None:
        """Takes a clean line that matched one of `lines`."""

    def read_between(self, raw: bytes) -> None:  # noqa: B027
        """Takes the other lines. The tests that passed are best found here, many at a time."""

    def interrupt(self, crash: str) -> None:
        """Ends a session that did not end by itself.

        `crash` says how its process died. It is empty after a timeout, a cancellation or a cut
        log, where the test that was running is not to blame.
        """
        self.end(complete=False)

    def is_waiting(self) -> bool:
        """Whether it needs the next block, even without a sign in it."""
        return bool(self.session or self._report)

    def current(self) -> Session:
        """The open session. One is begun if need be, since its first lines may be missing."""
        self.session = self.session or Session(start=self.log.line_start)
        return self.session

    def fail(self, test: FailedTest, start: int | None = None, end: int | None = None) -> None:
        """Adds a failed test. Its report runs from `start` to `end`, by default this line."""
        session = self.current()
        start = self.log.line_start if start is None else start
        session.start = min(session.start, start)
        session.fail(test)
        session.add_report(test.name, start, self.log.line_end if end is None else end)

    def begin_report(
        self, describe: Callable[[str], FailedTest | None], start: int | None = None
    ) -> None:
        """Notes that a failure's report follows this line. `describe` gets it once it has ended.

        `start` is where the test began to print, if that was before this line.
        """
        self.end_report()
        self._report = (
            describe,
            self.log.line_end,
            self.log.line_start if start is None else start,
        )

    def end_report(self) -> None:
        if self._report:
            (describe, text_start, start), self._report = self._report, None
            if test := describe(self.log.since(text_start)):
                self.fail(test, start, self.log.line_start)

    def end(self, *, complete: bool = True) -> None:
        self.end_report()
        if session := self.session:
            self.session = None
            session.runner = type(self).__module__.rpartition(".")[2]
            session.complete &= complete
            session.end = session.end or self.log.line_end
            self.tally.add(session, self._repeated_by(session), self.turns)
            self._failed_last = session if session.failed or session.unnamed_failures else None

    def _repeated_by(self, session: Session) -> Session | None:
        """The last session, if this one is a new try of its failures or of all its tests."""
        if not (earlier := self._failed_last) or session.repeats_failures:
            return earlier
        if not earlier.failed or session.size() not in (earlier.size(), len(earlier.failed)):
            return None
        command = self.log.command(since=earlier.start)
        if session.size() == len(earlier.failed) and _ONLY_FAILURES.search(self.log.command()):
            return earlier
        if session.size() == earlier.size() and _TWICE.search(command):
            return earlier
        between = self.log.raw(earlier.end, min(session.start, earlier.end + RETRY_NOTICE_BYTES))
        return earlier if announces_retry(between) else None
