"""Finds numbers in a log as it streams past: the tables and lines of tools, and printed JSON."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

import re2

from bot.logs.lines import as_printed, line_at
from bot.logs.prefixes import Cleaner
from bot.numbers.readers.collectives import PROGRAM, CollectiveNames
from bot.numbers.readers.documents import read_documents
from bot.numbers.readers.json_text import parse_json
from bot.numbers.readers.limits import (
    MAX_FOUND,
    MAX_HELD_BYTES,
    MAX_PRINTED_DOCUMENTS,
    TooMany,
    Unreadable,
)
from bot.numbers.readers.models import PROMPTS, with_failed_requests
from bot.numbers.readers.printed import COLLECTIVE, SERVING, TABLES, TRITON, Table
from bot.numbers.readers.result_lines import LINE_FORMATS, LineFormat, ResultLine
from bot.numbers.readers.selection import FoundValues
from bot.numbers.readings import Value

_MAX_ROW = 2000  # characters; a longer line is no row of a table

_JSON_START = r'(?:\{ *(?:"|$)|\[ *(?:\{|$))'
_OPENS_JSON = re.compile(_JSON_START)
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1  # so that `.` crosses bytes that are not UTF-8
_STARTS = [
    *(table.start.pattern.removeprefix("^") for table in TABLES),
    *(one.line.pattern for one in LINE_FORMATS),
    PROGRAM.pattern,
    PROMPTS.pattern,
    rf"(?:^|[]:|>)] ?|\d ){_JSON_START}",
]
_WORTH_A_LOOK = re2.compile(f"(?m){'|'.join(_STARTS)}".encode(), _OPTIONS)


class FormatScanner:
    """Reads the known formats. Lines are looked at one by one only where a table begins."""

    def __init__(self) -> None:
        self._tables: list[list[Value]] = []
        self._documents: list[Any] = []
        self._problems: list[str] = []
        self._open: Table | None = None
        self._lines: list[str] = []  # of the open table, or else of an open JSON document
        self._strays = self._held = self._found = self._json_bytes = 0
        self._prompts = 0  # that the serving benchmark now running was asked to send
        self._collectives = CollectiveNames()
        self._result_lines: dict[LineFormat, list[ResultLine]] = defaultdict(list)
        self._last_line = b""  # of the block before
        self._cleaner = Cleaner()

    def add(self, block: bytes) -> None:
        text, position = as_printed(block), 0
        while position < len(text):
            if not self._lines:
                if not (found := _WORTH_A_LOOK.search(text, position)):
                    break
                position = line_at(text, found.start())[0]
                if found.start() > position:  # or else nothing stands before what was found
                    self._cleaner.learn(text, position)
            end = text.find(b"\n", position) + 1 or len(text)
            line = self._without_labels(text[position:end])
            if not self._is_result_line(line[:_MAX_ROW], text, position):
                self._take(line)
            position = end
        self._last_line = self._line_before(text, len(text))

    def finish(self, found: FoundValues, file: str = "") -> None:
        self._close()
        self._tables += (form.read(lines) for form, lines in self._result_lines.items())
        with suppress(Unreadable):  # JSON in a log need not be a result at all
            self._tables += read_documents(self._documents, in_log=True)
        found.problems += self._problems
        for table in self._tables:
            found.add(table, file)

    def _without_labels(self, printed: bytes) -> str:
        """A line as its tool wrote it. A title like `matmul-fp16:` only looks like a label."""
        line = self._cleaner.text(printed).rstrip()
        if line or (self._lines and self._open is not TRITON):
            return line
        return printed.decode(errors="replace").rstrip().rpartition(" ")[2]

    def _is_result_line(self, line: str, text: bytes, position: int) -> bool:
        """Keeps the line at this position of the text, if it is a result all by itself."""
        form = next((one for one in LINE_FORMATS if one.line.search(line)), None)
        if not form or (self._lines and not self._open) or _OPENS_JSON.match(line):
            return False
        above = self._cleaner.text(self._line_before(text, position)).strip()
        self._result_lines[form].append(ResultLine(line, above))
        self._count(1)
        return True

    def _line_before(self, text: bytes, position: int) -> bytes:
        if not position:
            return self._last_line
        return text[text.rfind(b"\n", 0, position - 1) + 1 : position][:_MAX_ROW]

    def _count(self, values: int) -> None:
        self._found += values
        if self._found > MAX_FOUND:
            raise TooMany

    def _take(self, line: str) -> None:
        if self._lines and not self._open and self._continue_json(line):
            return
        if _OPENS_JSON.match(line):
            self._begin(None, line)
            if line.endswith(("}", "]")):
                self._close()
        elif asked := PROMPTS.search(line, 0, 5 * _MAX_ROW):
            self._close()
            self._prompts = int(asked[1])
        elif PROGRAM.search(line, 0, _MAX_ROW) and " NCCL " not in line:
            self._close()
            self._collectives.hear(line[:_MAX_ROW])
        elif table := self._table_begun_by(line[:_MAX_ROW]):
            self._begin(table, line)
        elif self._open:
            self._continue_table(self._open, line[:_MAX_ROW])

    def _table_begun_by(self, line: str) -> Table | None:
        """A mere title does not end a table that other output may interrupt."""
        table = next((one for one in TABLES if one.start.search(line)), None)
        return None if table is TRITON and self._open and self._open.end else table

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
        if table is COLLECTIVE:
            self._collectives.name(values)
        if table is SERVING:
            values, self._prompts = with_failed_requests(values, self._prompts), 0
        self._count(len(values))
        if values:
            self._tables.append(values)

    def _read_json(self, text: str) -> None:
        if not re.search(
            r'(?i)"(value|score|result|metrics|benchmarks|results|typical|\w+_ms)"', text
        ):
            return
        self._json_bytes += len(text)
        if self._json_bytes > MAX_HELD_BYTES:
            limit = MAX_HELD_BYTES // 1024**2
            self._problems[:] = [f"printed JSON was read only up to the limit of {limit} MiB"]
        else:
            self._documents += parse_json(text)[0]
            if len(self._documents) > MAX_PRINTED_DOCUMENTS:
                raise TooMany
