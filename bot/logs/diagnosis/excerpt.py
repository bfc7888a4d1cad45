"""Cuts what a reader is shown out of the lines around a cause."""

import re

from bot.logs.lines import ERROR, LINE_BYTES, safe_text
from bot.logs.patterns import regex

CAUSE_CHARS = 500
EXCERPT_LINES = 15
EXCERPT_WIDTH = 240
MAX_FILES = 20

_SOURCE = re.compile(
    r"(?<![\w./\\@+-])((?:[A-Za-z]:)?[\w./\\@+-]{1,300}"
    r"(?:\.(?:py[ix]?|c|cc|cpp|cxx|cuh?|hip|h|hpp|rs|go|[cm]?[jt]sx?|java|kt|scala|rb|cs|php|swift"
    r"|sh|cmake|toml|ya?ml|rst|md)|CMakeLists\.txt))(?=:|\(\d|\", line|$)"
)
_PLACE = re.compile(r"\.\w+(?::\d|\(\d|\", line)")
_HARMLESS = re.compile(r"[Ww]arning|PASSED|SKIPPED")
_INSTALLED = re.compile(r"-packages/|node_modules/|/lib/python\d|^/usr/(?:include|lib|share)/")


def cause_text(line: bytes, pattern: bytes) -> str:
    """The start of the line; of a long one, the part that the rule matched."""
    text = safe_text(line, 3 * LINE_BYTES).strip()
    data = text.encode()
    if len(text) > CAUSE_CHARS and (match := regex(pattern).search(data)):
        start = len(data[: match.start()].decode(errors="ignore"))
        if start > CAUSE_CHARS - 100:
            text = text[min(start - 100, len(text) - CAUSE_CHARS) :]
    return text[:CAUSE_CHARS]


def excerpt(lines: list[bytes], origin: int, index: int) -> str:
    start = max(0, index - 10, min(origin, index - 6))
    chosen = (
        line.removeprefix(ERROR)
        for at, line in enumerate(lines[start : start + EXCERPT_LINES], start)
        if at == index or not line.startswith((b"##[group]", b"##[endgroup]", b"##[debug]"))
    )
    return "\n".join(safe_text(line, EXCERPT_WIDTH) for line in chosen).strip("\n")


def named_files(lines: list[bytes], origin: int, index: int) -> tuple[str, ...]:
    """The project's own source files near the cause, the nearest first."""
    near = range(max(0, min(origin, index - 12)), min(len(lines), index + 12))
    found: dict[str, None] = {}
    for at in sorted(near, key=lambda at: abs(at - index)):
        text = safe_text(lines[at], 1000)
        if at == index or (_PLACE.search(text) and not _HARMLESS.search(text)):
            paths = (path.replace("\\", "/") for path in _SOURCE.findall(text))
            found |= {path: None for path in paths if not _INSTALLED.search(path)}
    return tuple(found)[:MAX_FILES]
