"""Says where in a log tests failed and passed, so that the diagnosis need not read them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.logs.tests.sessions import Session

MAX_SESSIONS = 20_000  # the latest are remembered
_PAGE_BYTES = 32 * 1024
_MAX_RECOVERED = 200  # tests of one session that failed and then passed


class Turns(NamedTuple):
    """RE2 patterns for the raw lines that tell whose turn it is to print, within one session."""

    begins: str = ""  # a test begins; without this pattern, one does when the last has ended
    passes: str = ""  # it has passed, or will be tried again
    ends: str = ""  # it has ended in any other way
    passed_before: str = ""  # what follows was printed by tests that have passed


@dataclass
class Stretch:
    """The part of a log that one session printed. Places are bytes from the log's start."""

    start: int
    end: int
    turns: Turns | None
    failed: list[str]  # as printed, whether or not they passed later
    reports: list[tuple[str, int, int]]
    is_whole: bool  # it ran to its end, and named all its failures
    runner: str  # this and `home` are as in Session
    home: str
    exact_names: list[str]  # of the tests that failed even once, as the runner itself gave them
    was_repeated: bool = False  # a later session ran its failures again


class Outcomes:
    """Ask it only when the whole log has been read."""

    def __init__(self, standing: Callable[[str], str | None]) -> None:
        """`standing` gives the kept name of a printed one, if that test has not passed since."""
        self._standing = standing
        self.stretches: deque[Stretch] = deque(maxlen=MAX_SESSIONS)

    def add(self, session: Session, repeats: Session | None, turns: Turns | None) -> None:
        if repeats:
            earlier = (one for one in reversed(self.stretches) if one.start == repeats.start)
            if stretch := next(earlier, None):
                stretch.was_repeated = True
        is_whole = session.complete and not session.unnamed_failures and session.size() > 0
        exact = [name for name in session.failed | session.retried if name not in session.guessed]
        self.stretches.append(
            Stretch(
                *(session.start, session.end, turns, list(session.failed), session.reports),
                *(is_whole, session.runner, session.home, exact),
            )
        )

    def between(self, start: int, end: int) -> "StepOutcomes":
        """The sessions of one step."""
        inside = [one for one in self.stretches if one.start < end and one.end > start]
        return StepOutcomes(inside, self._standing)


class StepOutcomes:
    """What became of the tests that one step ran."""

    def __init__(self, stretches: list[Stretch], standing: Callable[[str], str | None]) -> None:
        self.stretches = stretches
        self._pages: dict[int, list[Stretch]] = {}  # a step can have thousands of sessions
        self._standing = standing

    @cached_property
    def failed(self) -> tuple[str, ...]:
        """The tests that failed and did not pass later."""
        names = (self._standing(name) for stretch in self.stretches for name in stretch.failed)
        return tuple(dict.fromkeys(filter(None, names)))

    def around(self, place: int) -> list[Stretch]:
        """The sessions that printed a line. One runner can start another, as CTest does."""
        first = place - place % _PAGE_BYTES
        if first not in self._pages:
            last = first + _PAGE_BYTES
            self._pages[first] = [s for s in self.stretches if s.start < last and s.end > first]
        return [one for one in self._pages[first] if one.start <= place < one.end]

    def passed(self, place: int, line: bytes) -> bool:
        """Whether a line is from a session that passed or was repeated, or from a flaky test.

        With no other failure and no retry, a flaky test may still have failed the step: a script
        can run one test in several setups.
        """
        sessions = self.around(place)
        if any(one.was_repeated for one in sessions):
            return True
        if sessions and all(one.is_whole and not one.failed for one in sessions):
            return True
        return bool(self.failed) and any(
            start <= place < end or (end <= start and _names(line, name))
            for name, start, end in self._recovered
        )

    @cached_property
    def _recovered(self) -> list[tuple[str, int, int]]:
        """The reports of tests that passed later. An empty one stands for lines with that name."""
        reports = (
            report
            for stretch in self.stretches
            for report in (*stretch.reports, *((name, 0, 0) for name in stretch.failed))
        )
        return [report for report in reports if not self._standing(report[0])][-_MAX_RECOVERED:]


NO_TESTS = StepOutcomes([], lambda _: None)


def _names(line: bytes, test: str) -> bool:
    return f" {test} ".encode(errors="replace") in b" " + line + b" "
