"""Finds numbers in a log by a user's `match` pattern."""

from dataclasses import replace

from bot.config.metrics import compile_match
from bot.logs.lines import as_printed
from bot.logs.prefixes import Cleaner
from bot.numbers.readers.digits import measured
from bot.numbers.readers.limits import MAX_FOUND, TooMany
from bot.numbers.readers.selection import FoundValues


class PatternScanner:
    """Applies a user's `match`. Of the lines that give one name, the last counts.

    A pattern may name a label such as `[rank0]`. If it fits no line that has its labels, the lines
    without them count.
    """

    def __init__(self, pattern: str, name: str | None) -> None:
        self._pattern = compile_match(pattern)
        self._groups = {group.decode(): n for group, n in self._pattern.groupindex.items()}
        self._name = name or ""
        self._latest: dict[str, tuple[str, str]] = {}
        self._without_labels: dict[str, tuple[str, str]] = {}
        self._cleaner = Cleaner()

    def add(self, block: bytes) -> None:
        block = block.decode(errors="replace").encode()  # RE2's `.` matches no invalid byte
        self._search(as_printed(block), self._latest)
        if not self._latest:
            self._search(self._cleaner.clean(block), self._without_labels)

    def _search(self, text: bytes, latest: dict[str, tuple[str, str]]) -> None:
        for found in self._pattern.finditer(text):
            texts = [(group or b"").decode(errors="replace").strip() for group in found.groups()]
            named = {group: texts[number - 1] for group, number in self._groups.items()}
            if written := named.get("value", texts[0]):
                latest[named.get("name", "")] = written, named.get("unit", "")
            if len(latest) > MAX_FOUND:
                raise TooMany

    def finish(self, found: FoundValues, file: str = "") -> None:
        values = []
        for name, (written, unit) in (self._latest or self._without_labels).items():
            read = measured(f"{self._name} {name}".strip(), written, unit)
            values += [replace(value, name=name) for value in read]
            if not read:
                found.problems.append(f"`match` found {written[:40]!r}, which is not a number")
        found.add(values, file)
