"""Finds numbers in a log as it streams past: known tables, printed JSON, or a user's pattern."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import re2

from bot.config.metrics import compile_match
from bot.logs.lines import as_printed, line_at
from bot.logs.prefixes import Cleaner
from bot.numbers.readers.digits import measured
from bot.numbers.readers.documents import parse_json, read_documents
from bot.numbers.readers.printed import TABLES, Table
from bot.numbers.readers.selection import MAX_FOUND, Collected, TooMany, Unreadable
from bot.numbers.records import Value

MAX_HELD_BYTES = 32 * 1024**2  # of one table, or of the JSON in a log
_MAX_ROW = 2000  # characters; a longer line is no row of a table

_JSON_START = r'(?:\{ *(?:"|$)|\[ *(?:\{|$))'
_PROGRAM = r"\b(?:all|reduce|broadcast|gather|scatter|sendrecv|hypercube)[a-z_]*_perf\b"
_OPENS_JSON, _NAMES_PROGRAM = re.compile(_JSON_START), re.compile(_PROGRAM)
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1  # so that `.` crosses bytes that are not UTF-8
_STARTS = [
    *(table.start.pattern for table in TABLES),
    _PROGRAM,
    rf"(?:^|[]:|>)] ?|\d ){_JSON_START}",
]
_WORTH_A_LOOK = re2.compile(f"(?m){'|'.join(_STARTS)}".encode(), _OPTIONS)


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

    def finish(self, collected: Collected, file: str = "") -> None:
        values = []
        for name, (written, unit) in (self._latest or self._without_labels).items():
            found = measured(f"{self._name} {name}".strip(), written, unit)
            values += [replace(value, name=name) for value in found]
            if not found:
                collected.problems.append(f"`match` found {written[:40]!r}, which is not a number")
        collected.add(values, file)


class FormatScanner:
    """Reads the known formats. Lines are looked at one by one only where a table begins."""

    def __init__(self) -> None:
        self._tables: list[list[Value]] = []
        self._documents: list[Any] = []
        self._problems: list[str] = []
        self._open: Table | None = None
        self._lines: list[str] = []  # of the open table, or else of an open JSON document
        self._strays = self._held = self._found = self._json_bytes = 0
        self._program = ""
        self._cleaner = Cleaner()

    def add(self, block: bytes) -> None:
        text, position = as_printed(block), 0
        while position < len(text):
            if not self._lines:
                if not (found := _WORTH_A_LOOK.search(text, position)):
                    return
                position = line_at(text, found.start())[0]
                self._cleaner.learn(text, position)
            end = text.find(b"\n", position) + 1 or len(text)
            self._take(self._cleaner.text(text[position:end]).rstrip())
            position = end

    def finish(self, collected: Collected, file: str = "") -> None:
        self._close()
        with suppress(Unreadable):  # JSON in a log need not be a result at all
            self._tables += read_documents(self._documents, in_log=True)
        collected.problems += self._problems
        for table in self._tables:
            collected.add(table, file)

    def _take(self, line: str) -> None:
        if self._lines and not self._open and self._continue_json(line):
            return
        if _OPENS_JSON.match(line):
            self._begin(None, line)
            if line.endswith(("}", "]")):
                self._close()
        elif table := next((one for one in TABLES if one.start.search(line, 0, _MAX_ROW)), None):
            self._begin(table, line)
        elif program := _NAMES_PROGRAM.search(line, 0, _MAX_ROW):
            self._close()
            self._program = program[0]
        elif self._open:
            self._continue_table(self._open, line[:_MAX_ROW])

    def _begin(self, table: Table | None, line: str) -> None:
        self._close()
        self._open, self._lines, self._strays, self._held = table, [line], 0, len(line)

    def _continue_json(self, line: str) -> bool:
        """Whether the line belongs to the open document, which ends at a bracket in column one."""
        if line[:1] not in ' \t"{}[]' or self._held > MAX_HELD_BYTES:
            self._close()
            return False
        self._lines.append(line)
        self._held += len(line) + 1
        if line == {"{": "}", "[": "]"}[self._lines[0][0]]:
            self._close()
        return True

    def _continue_table(self, table: Table, line: str) -> None:
        is_last = bool(table.end and table.end.search(line))
        if is_last or table.row.search(line):
            self._lines.append(line)
            self._strays = 0
            self._held += len(line)
        else:
            self._strays += 1
        if self._held > MAX_HELD_BYTES:
            raise TooMany
        if is_last or self._strays > table.patience:
            self._close()

    def _close(self) -> None:
        table, lines = self._open, self._lines
        self._open, self._lines = None, []
        if table:
            self._read_table(table, lines)
        elif lines:
            self._read_json("\n".join(lines))

    def _read_table(self, table: Table, lines: list[str]) -> None:
        try:
            values = table.read(lines)
        except Unreadable as error:
            self._problems[:] = [f"a printed table {error}"]
            return
        if "busbw" in lines[0] and self._program:  # the table itself does not name its collective
            values = [replace(value, name=f"{self._program} {value.name}") for value in values]
        self._found += len(values)
        if self._found > MAX_FOUND:
            raise TooMany
        if values:
            self._tables.append(values)

    def _read_json(self, text: str) -> None:
        if not re.search(r'(?i)"(value|score|result|metrics|benchmarks|results|\w+_ms)"', text):
            return
        self._json_bytes += len(text)
        if self._json_bytes > MAX_HELD_BYTES:
            limit = MAX_HELD_BYTES // 1024**2
            self._problems[:] = [f"printed JSON was read only up to the limit of {limit} MiB"]
        else:
            self._documents += parse_json(text)[0]
