"""Splits a log into its steps, and keeps the few that may have failed the job."""

import re
from collections import deque
from dataclasses import dataclass, field

from bot.logs.diagnosis import services
from bot.logs.diagnosis.rules import Rules
from bot.logs.diagnosis.scanner import HELD_BYTES, StepScanner
from bot.logs.failed_steps import StepEchoes
from bot.logs.line_search import LineSearch
from bot.logs.lines import COLUMNS, ERROR, line_at, plain

_RUN = b"##[group]Run "
_EXIT = b"##[error]Process completed with exit code"
_CLEANUP = (b"Post job cleanup.", b"Cleaning up orphan processes")
_SETTINGS = (b"with:", b"env:", b"shell: ", b"##[endgroup]")
_COLUMNS = re.compile(COLUMNS)
_SIGNS = (rb"##\[group\]Run ", rb"##\[error\]", rb"Post job cleanup", rb"Cleaning up orphan")
_IN_GITHUBS = LineSearch({"any": _SIGNS})
_IN_ANY_LOG = LineSearch({"any": (*_SIGNS, *services.SIGNS)})
_KEPT = 3
HEAD_BYTES = 2 * 1024 * 1024
TAIL_BYTES = 256 * 1024


@dataclass
class LogStep:
    scanner: StepScanner
    number: int = 0  # how many steps had begun with it
    title: bytes = b""
    named: bool = False  # it is the one that GitHub says failed
    cleanup: bool = False
    failed: bool = False
    head: bytearray = field(default_factory=bytearray)  # the start of its output
    tail: bytes = b""  # and its end

    def add(self, lines: bytes) -> None:
        self.scanner.add(lines)
        self.head += lines[: HEAD_BYTES - len(self.head)]
        self.tail = (self.tail + lines[-TAIL_BYTES:])[-TAIL_BYTES:]

    def held(self, start: int, end: int) -> bytes:
        """Its output between two places in the log, as far as its head and its tail have that."""
        first, later = self.scanner.start_place, self.scanner.end_place - len(self.tail)
        start = max(start, first)
        early = self.head[start - first : max(min(end, later) - first, 0)]
        return bytes(early) + self.tail[max(start - later, 0) : max(end - later, 0)]

    def start_of_line(self, place: int) -> int:
        return place - len(self.held(place - 4096, place).rpartition(b"\n")[2])


class LogSteps:
    def __init__(self, rules: Rules, failed_step: str | None) -> None:
        self.failed_in: int | None = None
        self.failed_count = 0  # of steps
        # Whether the job failed, if GitHub or the log's own end says so.
        self.job_failed: bool | None = None if failed_step is None else True
        self.echoes = StepEchoes()
        self._is_told = failed_step is not None
        self._rules = rules
        self._hint = (failed_step or "").strip().encode(errors="replace")
        self._exited = False
        self._step = LogStep(StepScanner(rules, 1, 0, echoed=False))
        self._first_failed: list[LogStep] = []
        self._last_failed: deque[LogStep] = deque(maxlen=_KEPT)
        self._latest: deque[LogStep] = deque(maxlen=_KEPT)
        self._named: deque[LogStep] = deque(maxlen=1)

    def add(self, block: bytes) -> dict[int, int]:
        """Returns the number of each step in the block, by where it starts."""
        position = 0
        numbers = {0: self._step.number}
        self.echoes.add(block)
        for start, end, _ in (_IN_GITHUBS if self.is_githubs else _IN_ANY_LOG).lines(block):
            line = plain(block[start:end])
            following = block[end : line_at(block, end)[1]]
            if self._ends_step(line, following):
                start, line = end, b""
            elif line not in _CLEANUP and not _is_echo(line, following):
                continue
            self._step.add(block[position:start])
            self._close()
            self._open(line, _COLUMNS.match(block, start))
            self.echoes.add(block, start)
            position = start
            numbers[start] = self._step.number
        self._step.add(block[position:])
        return numbers

    def suspects(self) -> list[LogStep]:
        """The steps that may have failed the job. Call it once, at the log's end.

        They are those in which the runner reported an error. If there are none, they are the last
        few of a job that is known to have failed, or else the one in which the log breaks off.
        """
        self._close()
        failed = self.failed
        if named := [step for step in self._named if step.failed or not failed]:
            return named
        if failed and (self.job_failed is not False or self.is_githubs):
            return [step for step in failed if not step.cleanup] or failed
        if self.job_failed is None:
            return list(self._latest)[-1:]
        return list(self._latest) if self.job_failed else []

    @property
    def failed(self) -> list[LogStep]:
        """The first and the last few steps in which the runner reported an error."""
        return [*self._first_failed, *self._last_failed]

    @property
    def is_githubs(self) -> bool:
        """Whether GitHub's markers are in the log, so that every failed step has `##[error]`."""
        return self._step.number > 0 or self.failed_in is not None

    def _ends_step(self, line: bytes, following: bytes) -> bool:
        """Notes what a line says of its step and its job, and whether it is the step's last."""
        if line.startswith(ERROR):
            self._step.failed = True
            self.echoes.note_failure()
            self.failed_in = self.failed_in or self._step.number
            self._exited |= line.startswith(_EXIT)
            # After the exit code, the runner may add why the process ended.
            return self._exited and not plain(following).startswith(ERROR)
        if self.is_githubs:  # what looks like another service's line is a program's output
            return False
        if (verdict := services.job_failed(line)) is not None:
            self._conclude(failed=verdict)
        failed = services.command_failed(line)
        self._step.failed |= bool(failed)
        return failed is not None

    def _conclude(self, *, failed: bool | None) -> None:
        self.job_failed = self._is_told or failed

    def _open(self, title: bytes, columns: re.Match[bytes] | None) -> None:
        self._exited = False
        names = (title.removeprefix(b"##[group]"), columns[2] if columns else None)
        if title and self.is_githubs:
            self._conclude(failed=False if title in _CLEANUP else None)
        last = self._step.scanner
        self.echoes.begin(last.end_place, last.following, echoed=title.startswith(_RUN))
        self._step = LogStep(
            StepScanner(self._rules, last.following, last.end_place, echoed=title.startswith(_RUN)),
            number=self._step.number + title.startswith(_RUN),
            title=title,
            named=bool(self._hint) and self._hint in names,
            cleanup=title in _CLEANUP,
        )

    def _close(self) -> None:
        step = self._step
        has_output = step.scanner.end_place > step.scanner.start_place
        if step.named and has_output and not any(earlier.failed for earlier in self._named):
            self._named.append(step)
        if step.failed:
            self.failed_count += 1
            is_early = len(self._first_failed) < _KEPT
            (self._first_failed if is_early else self._last_failed).append(step)
        else:
            step.head.clear()
            if has_output and not step.cleanup:
                self._latest.append(step)
        room = HELD_BYTES  # for all the steps that have ended
        for kept in (
            *reversed(self._latest),
            *self._last_failed,
            *self._first_failed,
            *self._named,
        ):
            kept.scanner.catch_up(room)
            room -= kept.scanner.held


def _is_echo(header: bytes, following: bytes) -> bool:
    """A script can open a group called "Run tests" too; only the runner's echoes the step."""
    if not header.startswith(_RUN):
        return False
    if b"[36;1m" in following or not (text := plain(following)):
        return True
    return text.startswith((header.removeprefix(_RUN), *_SETTINGS))
