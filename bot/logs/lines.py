"""Turns a log into clean lines, for the cause, the tests and the numbers alike.

The runner puts a time before each line, a terminal's colours are mixed into it, and launchers add
labels such as `[rank0]:`. `prefixes.py` learns the labels that are not listed here.
"""

import re
import string

from bot.core.redact import MASK, clean
from bot.logs.patterns import regex

LINE_BYTES = 16 * 1024  # of a longer line, this much is kept at each end
ERROR = b"##[error]"

_BOM = rb"(?:\xef\xbb\xbf)?"
_TIME = rb"[-\d]{10}T[\d:.]{8,18}+Z(?: |$|(?=\r))"
# `gh run view --log` puts the job and the step before the time.
COLUMNS = rb"([^\t\n]{1,400}+)\t([^\t\n]{1,400}+)\t(?=%b%b)" % (_BOM, _TIME)
_STAMP = re.compile(rb"%b|%b(?:%b%b|%b)?" % (_TIME, _BOM, COLUMNS, _BOM + _TIME, _TIME))
# It also matches where a line has none. The runner's usual time is quicker to match by its width.
STAMP = rb"(?:2\d.{8}T\d.{14}\dZ |%b)" % _STAMP.pattern
_STAMPS = re.compile(rb"(?m)\n" + STAMP)
_ECHO = re.compile(rb"\x1b\[36;1m(?<=Z .{7}).*")  # in this colour the runner echoes a step's script
_COLOURS = {
    b"\x1b": re.compile(rb"\x1b[\[(][0-?]*+[@-~]"),
    b"^": re.compile(rb"\^\[[\[(][0-?]*+[@-~]"),  # gh prints the escape character as ^[
}

# One label, with the space that follows it. It is written for `re.VERBOSE`.
LABEL = rb"""(?:
      \[ (?: (?:rank|default|gw)\ ?\d+ \] :? \ ?                   # torchrun, xdist
           | [\w@.,-]{1,80}+ \] <std\w+>: \ ?                       # mpirun
           | \d[\d:.,TZ/\ +-]{7,34}+ \] (?:\ |$)                   # a script's own clock
           | [\w-]{1,60}+ \] \ ++ \| (?:\ |$) )                    # podman-compose
    | \# (?: \#\[error\] | \d+\ \d+\.\d+ (?:\ |$) )                # an annotation, BuildKit
    | \( \w[\w.\ ]{0,60} \ pid=\d+ [^)\n]{0,40} \) (?:\ |$)        # Ray, vLLM
    | (?= \ {0,3}+ \d )
      (?: \ *+ \d{1,4}+ (?: :\ | :$ | > )                          # srun, ctest -V, MSBuild
        | (?:\d{4}-\d\d-\d\d[\ T])? \d\d:\d\d:\d\d (?:[.,]\d+)? Z? (?:\ |$)  # Jenkins, ts
        | \d+ (?:\.\d+){3} : (?:\ |$) )                            # pdsh, by address
    | (?= [-@-Za-z.-9_]{1,60}+ (?: :[^:] | \ ++ [|btl] ) )     # rules out most lines quickly
      (?: (?! (?:python|pip|sha|md|fp|bf|u?int|float|utf|cc|x)\d )
          [a-z-]{1,30}+ \d [\d-]{0,9}+ : (?:\ |$)                  # pdsh, by name
        | [\w.-]{1,60}+ (?<=\d) \ ++ \| (?:\ |$)                   # Compose
        | [@\w/.-]++ [:\ ] (?:build|test|lint|typecheck) : (?:\ |$) )  # Turborepo, pnpm
    | ERROR\ \d\d-\d\d\ [\d:]{8}\ \[?[\w./]{1,80}:\d+\] \ ?        # vLLM's logger
    )"""
# Indentation, the side of a box, and the two halves of BuildKit's label as its summary has them.
_MARGIN = re.compile(
    rb"(?: %b | \s+ | \xe2\x94\x82 | \|\  | \#\d+\  | \d+\.\d{1,3}\  ){0,8}" % LABEL, re.VERBOSE
)
_WORD = (string.ascii_letters + string.digits + "+/=_.~-").encode()
_BASE64 = re.compile(rb"[A-Za-z0-9+/=]{16,}")
_MAY_HOLD_A_KEY = regex(rb"PRIVATE KEY|[A-Za-z0-9+/]{64}")
_KEY_LINE = re.compile(rb"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[A-Za-z0-9+/]{64,76}")


def line_at(data: bytes, position: int) -> tuple[int, int]:
    """Where the line around a position starts, and where the next one does."""
    return data.rfind(b"\n", 0, position) + 1, data.find(b"\n", position) + 1 or len(data)


def count_lines(data: bytes) -> int:
    return len(data) - len(data.replace(b"\n", b""))  # three times as fast as `count`


def clipped(line: bytes, keep: int) -> bytes:
    """A line's two ends. Words at the cuts go too: half a secret would not be recognised."""
    if len(line) <= 2 * keep:
        return line
    return line[:keep].rstrip(_WORD) + b" ... " + line[-keep:].lstrip(_WORD)


def uncoloured(data: bytes) -> bytes:
    """The text without a terminal's escape sequences."""
    for first, colour in _COLOURS.items():
        if first in data:  # one byte is found far sooner than a pattern
            data = colour.sub(b"", data)
    return data


def plain(line: bytes) -> bytes:
    """The line as the job printed it and a terminal would show it."""
    return _as_shown(_STAMP.sub(b"", uncoloured(line), 1))


def plain_lines(data: bytes) -> list[bytes]:
    """What `plain` makes of each of these whole lines, but sooner."""
    return list(map(_as_shown, _STAMPS.sub(b"\n", b"\n" + uncoloured(data)).split(b"\n")[1:-1]))


def _as_shown(line: bytes) -> bytes:
    line = line.rstrip().rpartition(b"\r")[2]
    return line if len(line) <= LINE_BYTES else clipped(line, LINE_BYTES)


def as_printed(data: bytes, margins: re.Pattern[bytes] = _STAMPS) -> bytes:
    """Whole lines as the job printed them, without the runner's echo of its script.

    Text that a carriage return would overwrite gets a line of its own, so line numbers change.
    `margins` matches a newline and what is to go from the start of the next line.
    """
    data = uncoloured(_ECHO.sub(b"", data) if b"\x1b" in data else data)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return margins.sub(b"\n", b"\n" + data)[1:]


def without_labels(line: bytes) -> bytes:
    """A plain line without its indentation and the labels that launchers add."""
    return _MARGIN.sub(b"", line, 1)


def without_keys(lines: list[bytes]) -> list[bytes]:
    """Masks the bodies of private keys, which cannot be recognised one line at a time."""
    if not _MAY_HOLD_A_KEY.search(b"\n".join(lines)):
        return lines
    masked = []
    inside = False
    for line, following in zip(lines, [*lines[1:], b""], strict=False):
        if b"PRIVATE KEY" in line:
            inside = line.rfind(b"-----BEGIN") > line.rfind(b"-----END")
        elif (b"-----END" in following and b"PRIVATE KEY" in following) or (
            _BASE64.search(line) if inside else _is_a_line_of_a_key(line)
        ):
            line = MASK.encode()
        elif inside and b" " in without_labels(line) and b"-Type:" not in line:
            inside = False
        masked.append(line)
    return masked


def _is_a_line_of_a_key(line: bytes) -> bool:
    ends_in_a_long_word = line.rfind(b" ") < len(line) - 64  # quick, and true of few lines
    return ends_in_a_long_word and bool(_KEY_LINE.fullmatch(without_labels(line)))


def safe_text(text: bytes, limit: int) -> str:
    """Text that is safe to store. It is cut only after its secrets are masked."""
    return clean(text.decode(errors="replace"))[:limit]
