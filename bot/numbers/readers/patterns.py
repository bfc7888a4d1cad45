"""Finds numbers in a log by a user's `match` pattern."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import re2

from bot.config.metrics import compile_match
from bot.logs.lines import as_printed
from bot.logs.prefixes import Cleaner
from bot.numbers.readers.digits import measured
from bot.numbers.readers.limits import MAX_FOUND, TooMany
from bot.numbers.readers.selection import FoundValues
from bot.numbers.readers.units import is_known

# What programs print in a number's place. Any other word may be prose, as in `loss curve saved`.
_NOT_A_NUMBER = r"[-+]?\b(?i:nan|inf(?:inity)?|none|null|nil|undefined|n/a)"
_FAILURE = (
    r"\b(?:(?i:failed|crashed|aborted|killed|diverged|skipped|timed out|oom)"
    r"|FAIL(?:URE)?|ERR(?:OR)?|TIMEOUT"
    r"|(?i:fail(?:ure)?|error|timeout|crash|missing|unknown|unavailable)[.!]?[ \t]*(?m:$))"
)
_NO_NUMBER = f"{_NOT_A_NUMBER}|{_FAILURE}"
_HAS_NO_NUMBER, _IS_FAILURE = re2.compile(_NO_NUMBER.encode()), re2.compile(_FAILURE.encode())
_LAST_WORD = re.compile(r"(?<=\))(?:(?: |\\s)[*+?]?)?([\w/%]+)$")
_SYNTAX = re.compile(
    r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|(\(\?P?<value>)|(\((?!\?))"
)
_LETTERS = re.compile(rb"\w*")


class PatternScanner:
    """Applies a user's `match`. Of the lines that give one name, the last counts.

    So does one with `nan` or `FAILED` in the number's place, though the pattern asks for digits.
    A pattern may name a label such as `[rank0]`. If it fits no line that has its labels, the lines
    without them count.
    """

    def __init__(self, pattern: str, name: str | None) -> None:
        self._pattern = compile_match(pattern)
        self._groups = {group.decode(): n for group, n in self._pattern.groupindex.items()}
        self._value = self._groups.get("value", 1)
        self._lenient = re2.compile(f"(?m){_lenient(pattern)}".encode(), self._pattern.options)
        self._name = name or ""
        self._latest: dict[str, tuple[str, str]] = {}
        self._without_labels: dict[str, tuple[str, str]] = {}
        self._lead_ins: dict[str, bytes] = {}  # by name, as of its last number
        self._cleaner = Cleaner()

    def add(self, block: bytes) -> None:
        block = block.decode(errors="replace").encode()  # RE2's `.` matches no invalid byte
        self._search(as_printed(block), self._latest)
        if not self._latest:
            self._search(self._cleaner.clean(block), self._without_labels)

    def _search(self, text: bytes, latest: dict[str, tuple[str, str]]) -> None:
        for found in self._matches(text):
            texts = [(group or b"").decode(errors="replace").strip() for group in found.groups()]
            named = {group: texts[number - 1] for group, number in self._groups.items()}
            name, written = named.get("name", ""), named.get("value", texts[0])
            if not written:
                continue
            if found.re is self._pattern:
                self._lead_ins[name] = self._lead_in(found, text)
            elif _IS_FAILURE.fullmatch(written.encode()) and not self._repeats(name, found, text):
                continue
            latest[name] = written, named.get("unit", "")
            if len(latest) > MAX_FOUND:
                raise TooMany

    def _lead_in(self, found: Any, text: bytes) -> bytes:
        """What stands before a match's value, from the start of the word in which it begins."""
        start = found.start()
        word = _LETTERS.match(text[max(start - 40, 0) : start][::-1])
        return text[start - (word.end() if word else 0) : found.start(self._value)]

    def _repeats(self, name: str, found: Any, text: bytes) -> bool:
        """Whether a word like `FAILED` follows the same words as this name's last number did.

        A log says it of much that is no measurement, as in pytest's `test_loss FAILED`.
        """
        lead_ins = self._lead_ins.get(name, b""), self._lead_in(found, text)
        earlier, present = (re.findall(rb"[^\W\d]+", one) for one in lead_ins)
        return bool(present) and present == earlier

    def _matches(self, text: bytes) -> Iterable[Any]:
        """The pattern's matches in order, with those that fail only for want of a number."""
        if not _HAS_NO_NUMBER.search(text):
            return cast(Iterable[Any], self._pattern.finditer(text))
        failed = (one for one in self._lenient.finditer(text) if self._has_no_number(one, text))
        by_start = {one.start(): one for one in chain(failed, self._pattern.finditer(text))}
        return (by_start[start] for start in sorted(by_start))

    def _has_no_number(self, found: Any, text: bytes) -> bool:
        """Whether the value is a whole word such as `inf`. Only its unit may cling to it."""
        if not _HAS_NO_NUMBER.fullmatch(found.group(self._value) or b""):
            return False
        end = found.end(self._value)
        rest = _LETTERS.match(text, end, end + 20)
        return not (rest and rest[0]) or (found.end() > end and is_known(rest[0].decode()))

    def finish(self, found: FoundValues, file: str = "") -> None:
        values = []
        for name, (written, unit) in (self._latest or self._without_labels).items():
            read = measured(f"{self._name} {name}".strip(), written, unit)
            values += [replace(value, name=name) for value in read]
            if not read:
                found.problems.append(f"`match` found {written[:40]!r}, which is not a number")
        found.add(values, file)


def _lenient(pattern: str) -> str:
    """The pattern, with its value's group taking `nan` and the like too, with or without a unit."""
    if (last := _LAST_WORD.search(pattern)) and is_known(last[1]) and re.match(r"\^?\w\w", pattern):
        pattern = f"{pattern[: last.start()]}(?:{last[0]})?"
    parts = list(_SYNTAX.finditer(pattern))
    named, plain = ([one.end() for one in parts if one[group]] for group in (1, 2))
    at = (named or plain)[0]
    return f"{pattern[:at]}{_NO_NUMBER}|{pattern[at:]}"
