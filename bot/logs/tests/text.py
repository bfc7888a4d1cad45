"""The latest part of a log, and its lines without what GitHub and launchers put around them."""

import re
from collections import deque

WINDOW_BYTES = 2 * 1024**2  # how far back a framework's reader can look
EXCERPT_BYTES = 32 * 1024  # of a failed test's output, this much is read at each end

_COLOUR = re.compile(r"\x1b(?:\[[0-?]*[@-~]|\(B)")
_SPELLED_COLOUR = re.compile(r"\^\[(?:\[[0-?]*[@-~]|\(B)")  # gh prints escape as ^[
_TIME = r"\ufeff?[0-9-]{10}T[0-9:.]{8,18}+Z\ ?"
_PREFIX = re.compile(
    rf"""\n
    (?: {_TIME} | [^\t\n]{{1,400}}+ \t [^\t\n]{{1,400}}+ \t {_TIME} | \ufeff | )  # gh's columns
    (?: \[ (?: (?:rank|default|gw)\ ?\d+ \] :? \ ?         # torchrun, xdist
             | [\d,]+ \] <std\w+>: \ ?                     # mpirun
             | \d[\d:.,TZ/\ -]{{7,30}} \] \  )             # a script's own clock
      | \#\#\[error\] | \#\d+\ \d+\.\d+\                   # an annotation, BuildKit
      | \ {{0,3}}+ \d{{1,4}} (?::\ |>)                     # srun, ctest -V, MSBuild
      | \( \w[\w.\ ]{{0,60}} \ pid=\d+ [^)\n]{{0,40}} \)\  # Ray, vLLM
      | [a-z][\w.-]{{0,60}}+ (?<=\d) \ +\|\                # Compose
    )*+""",
    re.VERBOSE,
)
_STEP = b"##[group]Run "


def plain(raw: bytes) -> str:
    """Lines as the test framework printed them: no times, colours or labels of processes."""
    text = raw.decode(errors="replace")
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if "^" in text:
        text = _SPELLED_COLOUR.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _PREFIX.sub("\n", "\n" + text)[1:]


class LogTail:
    """The last few blocks of a log. Places in it are counted in bytes from the log's start."""

    def __init__(self) -> None:
        self.line_start = 0  # of the line that is being read
        self.line_end = 0
        self.end = 0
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
            return plain(self.raw(start, end))
        head = self.raw(start, start + EXCERPT_BYTES)
        return plain(head[: head.rfind(b"\n") + 1]) + self.before(EXCERPT_BYTES)

    def before(self, size: int) -> str:
        """The whole plain lines among the `size` bytes before the current line."""
        start = self.line_start - size
        raw = self.raw(start, self.line_start)
        return plain(raw.partition(b"\n")[2] if start > 0 else raw)

    def last(self, needle: bytes, within: int = 8 * EXCERPT_BYTES) -> int | None:
        """Where the last line with this text begins, among those before the current line."""
        for size in (2048, within):  # it is usually near
            raw = self.raw(self.line_start - size, self.line_start)
            if (found := raw.rfind(needle)) >= 0:
                return self.line_start - len(raw) + raw.rfind(b"\n", 0, found) + 1
        return None

    def command(self) -> str:
        """The script of the current step as GitHub echoed it, if that is still held."""
        start = self.last(_STEP, WINDOW_BYTES)
        if start is None:
            return ""
        return plain(self.raw(start, start + 8192).partition(b"##[endgroup]")[0])
