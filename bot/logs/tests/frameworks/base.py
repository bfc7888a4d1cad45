"""What the readers of all test frameworks have in common."""

import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import re2

from bot.logs.tests.sessions import Session, Tally, announces_retry
from bot.logs.tests.text import LogTail

_RETRY_NOTICE_BYTES = 4096  # a script says that it tries again this soon after a session

_ONLY_FAILURES = re.compile(r"--(?:lf|last-failed)\b")

_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.never_nl = True
_OPTIONS.never_capture = True


def marks(*patterns: str) -> tuple[Any, ...]:
    """Patterns that find lines in a raw block, where colours and prefixes are still in place.

    Begin each with one fixed and rare character, even in the middle of a word: RE2 skips to such
    a character twenty times as fast as it reads.
    """
    return tuple(re2.compile(f"(?m){pattern}".encode(), _OPTIONS) for pattern in patterns)


def counts(summary: str) -> dict[str, int]:
    """The figures of a line such as `3 passed, 1 failed`, by the word after each."""
    return {word: int(n) for n, word in reversed(re.findall(r"\b(\d{1,9}) ([a-z]+)", summary))}


class Framework(ABC):
    """Follows one framework's sessions through a log.

    It sleeps until a block has one of its `signs`. From there it is given the lines that match
    its `lines`, one by one, and the text between them in bulk.
    """

    signs: ClassVar[tuple[Any, ...]]
    lines: ClassVar[tuple[Any, ...]]

    def __init__(self, log: LogTail, tally: Tally) -> None:
        self.log = log
        self.tally = tally
        self.session: Session | None = None
        self._failed_last: tuple[Session, int] | None = None  # and where that session ended

    @abstractmethod
    def read_line(self, line: str) -> None:
        """Takes a plain line that matched one of `lines`."""

    @abstractmethod
    def read_between(self, raw: bytes) -> None:
        """Takes the other lines. The tests that passed are found here, many at a time."""

    def interrupt(self, crash: str) -> None:
        """Ends a session that did not end by itself.

        `crash` says how its process died. It is empty after a timeout, a cancellation or a cut
        log, where the test that was running is not to blame.
        """
        self.end(complete=False)

    def is_waiting(self) -> bool:
        """Whether it needs the next block, even without a sign in it."""
        return self.session is not None

    def current(self) -> Session:
        """The open session. One is begun if need be, since its first lines may be missing."""
        self.session = self.session or Session(start=self.log.line_start)
        return self.session

    def end(self, *, complete: bool = True) -> None:
        if session := self.session:
            self.session = None
            session.complete &= complete
            self.tally.add(session, repeats=self._repeated_by(session))
            self._failed_last = (
                (session, session.end or self.log.line_end) if session.failed else None
            )

    def _repeated_by(self, session: Session) -> Session | None:
        """The last session, if this one is a new try of its failures or of all its tests."""
        if not self._failed_last:
            return None
        earlier, end = self._failed_last
        if session.repeats_failures:
            return earlier
        if session.size() not in (earlier.size(), len(earlier.failed)):
            return None
        if session.size() == len(earlier.failed) and _ONLY_FAILURES.search(self.log.command()):
            return earlier
        between = self.log.raw(end, min(session.start, end + _RETRY_NOTICE_BYTES))
        return earlier if announces_retry(self.log.plain(between)) else None
