"""Splits a log into its steps, and keeps the few that may have failed the job."""

import re
from collections import deque
from dataclasses import dataclass

from bot.logs.diagnosis.rules import Rules
from bot.logs.diagnosis.scanner import HELD_BYTES, StepScanner
from bot.logs.lines import COLUMNS, ERROR, line_at, lines_with, plain
from bot.logs.patterns import regex

_RUN = b"##[group]Run "
_EXIT = b"##[error]Process completed with exit code"
_CLEANUP = (b"Post job cleanup.", b"Cleaning up orphan processes")
_SETTINGS = (b"with:", b"env:", b"shell: ", b"##[endgroup]")
_COLUMNS = re.compile(COLUMNS)
_MARKS = (regex(rb"##\[(?:group\]Run |error\])"), *(regex(re.escape(text)) for text in _CLEANUP))
_KEPT = 3


@dataclass
class LogStep:
    scanner: StepScanner
    number: int = 0  # how many steps had begun with it
    title: bytes = b""
    named: bool = False  # it is the one that GitHub says failed
    cleanup: bool = False
    failed: bool = False


class LogSteps:
    def __init__(self, rules: Rules, failed_step: str | None) -> None:
        self._complete = False  # the job got as far as its clean-up
        self.failed_in: int | None = None
        self._rules = rules
        self._hint = (failed_step or "").strip().encode(errors="replace")
        self._line = 1  # where the current step began
        self._exited = False
        self._step = LogStep(StepScanner(rules, 1, echoed=False))
        self._first_failed: list[LogStep] = []
        self._last_failed: deque[LogStep] = deque(maxlen=_KEPT)
        self._latest: deque[LogStep] = deque(maxlen=_KEPT)
        self._named: deque[LogStep] = deque(maxlen=1)

    def add(self, block: bytes) -> dict[int, int]:
        """Returns the number of each step in the block, by where it starts."""
        position = 0
        numbers = {0: self._step.number}
        for start, end in sorted(set(lines_with(_MARKS, block))):
            line = plain(block[start:end])
            following = block[end : line_at(block, end)[1]]
            if line.startswith(ERROR):
                self._step.failed = True
                self.failed_in = self.failed_in or self._step.number
                self._exited |= line.startswith(_EXIT)
                # After the exit code, the runner may add why the process ended.
                if not self._exited or plain(following).startswith(ERROR):
                    continue
                start, line = end, b""
            elif line not in _CLEANUP and not _is_echo(line, following):
                continue
            self._step.scanner.add(block[position:start])
            self._close()
            self._open(line, _COLUMNS.match(block, start))
            position = start
            numbers[start] = self._step.number
        self._step.scanner.add(block[position:])
        return numbers

    def suspects(self, *, known_to_fail: bool) -> list[LogStep]:
        """The steps that may have failed the job. Call it once, at the log's end.

        They are those in which the runner reported an error. If there are none, they are the last
        few of a job that is known to have failed, or else the one in which the log breaks off.
        """
        self._close()
        failed = [*self._first_failed, *self._last_failed]
        if named := [step for step in self._named if step.failed or not failed]:
            return named
        if failed:
            return [step for step in failed if not step.cleanup] or failed
        if known_to_fail:
            return list(self._latest)
        return [] if self._complete else list(self._latest)[-1:]

    def _open(self, title: bytes, columns: re.Match[bytes] | None) -> None:
        self._exited = False
        names = (title.removeprefix(b"##[group]"), columns[2] if columns else None)
        self._complete |= title in _CLEANUP
        self._step = LogStep(
            StepScanner(self._rules, self._line, echoed=title.startswith(_RUN)),
            number=self._step.number + title.startswith(_RUN),
            title=title,
            named=bool(self._hint) and self._hint in names,
            cleanup=title in _CLEANUP,
        )

    def _close(self) -> None:
        step = self._step
        has_output, self._line = step.scanner.following > self._line, step.scanner.following
        if step.named and has_output and not any(earlier.failed for earlier in self._named):
            self._named.append(step)
        if step.failed:
            is_early = len(self._first_failed) < _KEPT
            (self._first_failed if is_early else self._last_failed).append(step)
        elif has_output and not step.cleanup:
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
