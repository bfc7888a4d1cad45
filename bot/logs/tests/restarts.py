"""Tells whether a test that runs a second time is being tried again, or run in another setup."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from bot.logs.tests.sessions import RETRY_NOTICE_BYTES, Session, announces_retry
from bot.logs.tests.tail import LogTail

_PROGRAM = re.compile(
    r"(?<![\w.=-])(?:pytest|unittest|gotestsum|jest|vitest|mocha|ctest|nextest|lit|mvn|tox"
    r"|(?:go|bun|npm|yarn|pnpm|make)(?: run)? test|\./[\w./-]+)(?![\w.=/-])"
)
_STARTS_NO_TEST = re.compile(r"#|echo |cd |chmod |source |\. |.*\binstall ")
_LOOP = re.compile(r"(?:do +)?(?:for|while|until) ")
_UNTIL_IT_PASSES = re.compile(r"^until |&& *(?:break|exit 0)\b|\bretry |--rerun-fails")
_MAY_RETRY = re.compile(r"(?i)\b(?:if|until|while|break|retry|rerun|lf|last-failed)\b")


class Restart(Enum):
    RETRY = auto()
    OTHER_SETUP = auto()
    UNKNOWN = auto()


class _Extent(NamedTuple):
    size: int | None  # how many tests a session had, if it ran them all
    failed: frozenset[str]


class Restarts:
    """Give `note` each session as it ends, and then ask how it stands to an earlier one."""

    def __init__(self, log: LogTail) -> None:
        self._log = log
        self._last_end = 0
        self._announced = -1  # the start of the latest session that was announced as a retry
        self._known: dict[int, Restart] = {}
        self._latest = Session()
        self._failed: dict[int, _Extent] = {}  # the sessions with failures, by their starts

    def note(self, session: Session, *, after_failure: bool) -> None:
        if after_failure:
            end = min(session.start, self._last_end + RETRY_NOTICE_BYTES)
            if announces_retry(self._log.raw(self._last_end, end)):
                self._announced = session.start
        self._last_end, self._known, self._latest = session.end, {}, session
        if session.failed:
            size = session.size() if session.complete else None
            self._failed[session.start] = _Extent(size, frozenset(session.failed))

    def of(self, earlier: int) -> Restart:
        """What the latest session is to the one that began at this place."""
        if earlier < self._announced:
            return Restart.RETRY
        if earlier not in self._known:
            self._known[earlier] = self._judge(earlier)
        return self._known[earlier]

    def _judge(self, earlier: int) -> Restart:
        """Where the script does not tell, the tests that ran may."""
        if not self.is_in_this_step(earlier):
            return Restart.OTHER_SETUP
        restart, latest = restart_in(self._log.command()), self._latest
        size, failed = self._failed[earlier]
        if restart is not Restart.UNKNOWN or size is None:
            return restart
        if latest.size() > size:  # a retry runs no test that the first try did not
            return Restart.OTHER_SETUP
        ran_only_those = latest.size() == len(failed) and failed == {*latest.passed, *latest.failed}
        return Restart.RETRY if ran_only_those and len(failed) < size else restart

    def is_in_this_step(self, place: int) -> bool:
        return (self._log.step_start() or 0) <= place


@lru_cache(maxsize=1)
def restart_in(echo: str) -> Restart:
    """What a step's script, as GitHub echoed it, shows about a second start of its tests."""
    script = echo.partition("\n")[2].partition("\nshell: ")[0].replace("\\\n", " ")
    commands = [command for part in re.split(r"[;\n]", script) if (command := part.strip())]
    starts = [n for n, command in enumerate(commands) if _program(command)]
    if not starts:
        return Restart.UNKNOWN
    loops = sum(bool(_LOOP.match(command)) for command in commands)
    first = commands[starts[0]]
    if len(starts) == 1 and loops <= 1 and _UNTIL_IT_PASSES.search(first):
        is_retry = not loops or "$" not in first  # or each round may have its own setup
    elif len(starts) == 1:
        is_retry = not loops and _has_fallback(first)
    else:
        is_retry = not loops and len(set(map(_bare, commands[starts[0] : starts[-1] + 1]))) == 1
    if is_retry:
        return Restart.RETRY
    different = {_bare(commands[n]) for n in starts}
    may_retry = _MAY_RETRY.search(script) or any(map(_has_fallback, commands))
    if not may_retry and len(set(map(_program, different))) < len(different):
        return Restart.OTHER_SETUP
    return Restart.UNKNOWN


def _program(command: str) -> str:
    """The program in a command that may start tests, if there is one."""
    parts = (part.strip() for part in command.split("&&"))
    found = (_PROGRAM.search(part) for part in parts if not _STARTS_NO_TEST.match(part))
    return next((match[0] for match in found if match), "")


def _has_fallback(command: str) -> bool:
    """Whether a command starts its program again if that fails."""
    first, *others = map(_program, command.split("||"))
    return bool(first) and first in others


def _bare(command: str) -> str:
    return command.partition("||")[0].strip()
