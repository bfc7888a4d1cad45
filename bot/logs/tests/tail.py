"""Holds the latest part of a log, so that a test runner's reader can look back in it."""

from collections import deque

from bot.logs.lines import plain_lines
from bot.logs.prefixes import Cleaner

WINDOW_BYTES = 2 * 1024**2  # how far back a framework's reader can look
EXCERPT_BYTES = 32 * 1024  # of a failed test's output, this much is read at each end

_STEP = b"##[group]Run "


class LogTail:
    """The last few blocks of a log. Places in it are counted in bytes from the log's start."""

    def __init__(self) -> None:
        self.line_start = 0  # of the line that is being read
        self.line_end = 0
        self.end = 0
        self.cleaner = Cleaner()
        self.plain = self.cleaner.text
        self._blocks: deque[tuple[int, bytes]] = deque()

    def add(self, block: bytes) -> None:
        while len(self._blocks) > 1 and self._blocks[1][0] < self.end - WINDOW_BYTES:
            self._blocks.popleft()
        self._blocks.append((self.end, block))
        self.end += len(block)

    def raw(self, start: int, end: int) -> bytes:
        """As much of the log between two places as is still held."""
        parts = []
        for offset, block in reversed(self._blocks):
            if offset < end:
                parts.append(block[max(start - offset, 0) : end - offset])
            if offset <= start:
                break
        return b"".join(reversed(parts))

    def since(self, start: int) -> str:
        """The plain text from a place up to the current line. A long one loses its middle."""
        end = self.line_start
        if end - start <= 2 * EXCERPT_BYTES:
            return self.plain(self.raw(start, end))
        head = self.raw(start, start + EXCERPT_BYTES)
        return self.plain(head[: head.rfind(b"\n") + 1]) + self.before(EXCERPT_BYTES)

    def before(self, size: int) -> str:
        """The whole plain lines among the `size` bytes before the current line."""
        start = self.line_start - size
        raw = self.raw(start, self.line_start)
        return self.plain(raw.partition(b"\n")[2] if start > 0 else raw)

    def last(self, needle: bytes, within: int = 8 * EXCERPT_BYTES) -> int | None:
        """Where the last line with this text begins, among those before the current line."""
        end = self.line_start
        for offset, block in reversed(self._blocks):
            found = block.rfind(needle, max(end - within - offset, 0), max(end - offset, 0))
            if found >= 0:
                return offset + block.rfind(b"\n", 0, found) + 1
        return None

    def step_start(self) -> int | None:
        """Where the current step began, if that is still held."""
        return self.last(_STEP, WINDOW_BYTES)

    def command(self, since: int | None = None) -> str:
        """The script of the current step as GitHub echoed it, if that is still held.

        With `since`, only if the step had begun by that place.
        """
        start = self.step_start()
        if start is None or (since is not None and start > since):
            return ""
        echo = self.raw(start, start + 8192).partition(b"##[endgroup]")[0]
        return b"\n".join(plain_lines(echo + b"\n")).decode(errors="replace")
