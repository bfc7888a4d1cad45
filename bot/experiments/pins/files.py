"""Writes a pin into a file's content, takes it out again, and lists the bot's pins.

A comment above each pin says since when and why. If the pin has replaced a version that a person
wrote, the comment keeps that too, and taking the pin out brings it back.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import webencodings
from packaging.utils import canonicalize_name

from bot.config.fix import PinFile
from bot.core.files import decode
from bot.experiments.pins.lines import excludes, is_direct_reference, pin_line, pin_pattern
from bot.render.reasons import Refusal

# It reads as NAME=VALUE too, since the runner refuses any other line in GITHUB_ENV.
_COMMENT = re.compile(
    r"\s*# pinned=(?P<name>\S+) since=(?P<since>\d{4}-\d\d-\d\d)(?: was=(?P<was>\S*))?"
    r" by nightly-health-bot\.(?P<why>.*)"
)
# From the version on: a command that gives it, a hash, or a line that goes on.
_INTRICATE = re.compile(r"\S*(?:\$\(|`|\{\{)|.*(?:--hash|\\\s*$)")


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    since: date
    why: str = ""


def with_pin(content: bytes, entry: PinFile, pin: Pin) -> bytes:
    """The content with this pin, in place of an older one. Raises BadInput or Refused.

    A range such as `numpy<3` stays, since an installer obeys both lines. One that excludes the
    version is refused.
    """
    line, text = pin_line(pin.name, pin.version, entry.line), _Text(content, entry.file)
    place, older = _find_pin(text.lines, entry, pin.name)
    if older and older["version"] == pin.version:
        return content
    comment = _find_comment(text.lines, pin.name)
    was = None
    if older:
        was = comment["was"] if comment else older["version"]
        line = _with_version(older, pin.version)
    elif text.lines and not text.lines[-1].endswith(("\r", "\n")):
        text.lines[-1] += text.newline
    ending = "" if older else text.newline
    text.lines[place : place + 1] = [_comment(pin, was) + text.newline, line + ending]
    for number, other in enumerate(text.lines):
        if excludes(pin.name, pin.version, other):
            at = number + (number < place)  # as it was before the comment went in
            raise Refusal("pin_excluded", file=entry.file, line=at, quoted=[pin.name, pin.version])
    if comment:
        text.lines.remove(comment.string)
    return text.encoded()


def without_pin(content: bytes, entry: PinFile, name: str) -> bytes:
    """The content without that package's pin, whoever wrote it. Raises BadInput or Refused."""
    text = _Text(content, entry.file)
    place, pinned = _find_pin(text.lines, entry, name)
    if not pinned:
        return content
    comment = _find_comment(text.lines, name)
    was = comment["was"] if comment else None
    text.lines[place : place + 1] = [] if was is None else [_with_version(pinned, was)]
    if comment:
        text.lines.remove(comment.string)
    return text.encoded()


def pins_in(content: bytes, entry: PinFile) -> list[Pin]:
    """The pins that the bot has written, with the versions that they have now. Raises BadInput."""
    lines, found = _Text(content, entry.file).lines, []
    for above, line in pairwise(lines):
        comment = _COMMENT.match(above)
        if comment and (pinned := pin_pattern(comment["name"], entry.line).match(line)):
            try:
                since = date.fromisoformat(comment["since"])
            except ValueError:
                continue
            found.append(Pin(comment["name"], pinned["version"], since, comment["why"].strip()))
    return found


class _Text:
    """A file's lines with their endings, which can be encoded again just as they were."""

    def __init__(self, content: bytes, path: str) -> None:
        decode(content, path)  # it names the cause if this is no text, or too much
        text, self._encoding = webencodings.decode(content, "utf-8")
        self._mark = content.removesuffix(webencodings.encode(text, self._encoding))
        self.lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text.rstrip("\0"))
        self.newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"

    def encoded(self) -> bytes:
        return self._mark + bytes(webencodings.encode("".join(self.lines), self._encoding))


def _find_pin(lines: Sequence[str], entry: PinFile, name: str) -> tuple[int, re.Match[str] | None]:
    """The place of the package's pin and its match, or else the file's end. Raises Refused."""
    pattern, found = pin_pattern(name, entry.line), None
    for place, line in enumerate(lines):
        match = pattern.match(line)
        is_intricate = match and (found or _INTRICATE.match(line, match.start("version")))
        if is_intricate or (not match and is_direct_reference(name, line)):
            raise Refusal("pin_by_hand", file=entry.file, line=place + 1, quoted=[name])
        found = (place, match) if match else found
    return found or (len(lines), None)


def _find_comment(lines: Sequence[str], name: str) -> re.Match[str] | None:
    comments = filter(None, map(_COMMENT.match, lines))
    wanted = canonicalize_name(name)
    return next((one for one in comments if canonicalize_name(one["name"]) == wanted), None)


def _with_version(pinned: re.Match[str], version: str) -> str:
    return (
        pinned.string[: pinned.start("version")] + version + pinned.string[pinned.end("version") :]
    )


def _comment(pin: Pin, was: str | None) -> str:
    words = re.sub(r"[^\w.,:/+#@-]+", " ", pin.why, flags=re.ASCII).split()
    why = " ".join(words).replace("coding:", "coding")  # pip would take that for an encoding
    before = "" if was is None else f" was={was}"
    return (
        f"# pinned={pin.name} since={pin.since}{before} by nightly-health-bot. {why[:300]}".rstrip()
    )
