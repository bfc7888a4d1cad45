"""Keeps the error lines of a green job's log, which show what its script outlives."""

import re

from bot.logs.checksums import checksums
from bot.logs.complaints import has_line, names_of
from bot.logs.diagnosis.excerpt import CAUSE_CHARS
from bot.logs.line_search import LineSearch
from bot.logs.lines import plain, safe_text, uncoloured
from bot.logs.records import Complaints

_SIGNS = (
    *(r"rror: ", r"rror\[", r"error [A-Z]+\d", r"ERROR[]:]", r"xception: ", r"fatal: ", r"FATAL"),
    *(r"Segmentation fault", r"core dumped", r"command not found", r"undefined (reference|symbol)"),
    *(r"Memory access fault", r"HW Exception", r"illegal memory access", r"Bus error"),
)
_SEARCH, _SIGN = LineSearch({"any": _SIGNS}), re.compile("|".join(_SIGNS))
_MOST_LINES = 2000


class GreenErrors:
    """Give `add` each block of the log."""

    def __init__(self) -> None:
        self._lines: set[bytes] = set()

    def add(self, block: bytes) -> None:
        if len(self._lines) <= _MOST_LINES:
            block = uncoloured(block)  # Python and cargo end a colour before the colon
            found = (plain(block[start:end]) for start, end, _ in _SEARCH.lines(block))
            self._lines.update(line[: 4 * CAUSE_CHARS] for line in found)

    def kept(self) -> Complaints:
        if len(self._lines) > _MOST_LINES:
            return Complaints(is_cut=True)
        lines = [safe_text(line, CAUSE_CHARS).encode() for line in self._lines]
        return Complaints(checksums(names_of(lines)))


def was_absent(green: Complaints, line: str) -> bool:
    """Whether the green log surely had no line like this one."""
    would_be_kept = not green.is_cut and len(line) < CAUSE_CHARS and bool(_SIGN.search(line))
    return would_be_kept and not has_line(green, line)
