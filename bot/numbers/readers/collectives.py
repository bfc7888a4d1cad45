"""Reads the tables of nccl-tests and rccl-tests, and names each after the program that ran."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.numbers.readers.digits import measured, parse
from bot.numbers.readings import Value

_KINDS = "all|reduce|broadcast|gather|scatter|sendrecv|hypercube"
PROGRAM = re.compile(
    rf"\b((?:{_KINDS})[a-z_]*?_perf)(\w*)|Collective test (?:starting|concluded): (\w+)"
)
_TO_A_FILE = re.compile(r"(?:\btee(?: +-\S+)* |>|--output\S*[= ]) *\S+")


class CollectiveNames:
    """Follows the lines around the tables, since a table itself does not name its collective."""

    def __init__(self) -> None:
        self._program, self._has_suffix = "", False
        self._unnamed: list[Value] = []  # the last table, if no line has named it

    def hear(self, line: str) -> None:
        """Takes a line in which `PROGRAM` finds something. One with several names tells nothing."""
        text = re.sub(r"Collective test \w+: (?=\w+_perf)", "", line)
        command = _TO_A_FILE.sub("", text)
        found = PROGRAM.findall(command) or PROGRAM.findall(text) or PROGRAM.findall(line)
        programs = {usual or other for usual, _, other in found}
        self._program = programs.pop() if len(programs) == 1 else ""
        self._has_suffix = not found[0][0] or bool(found[0][1])
        if "Collective test concluded" in line:
            self.name(self._unnamed)
            self._program = ""

    def name(self, table: list[Value]) -> None:
        """Puts the program's name before each value's, now or when a later line gives it."""
        self._unnamed = [] if self._program else table
        for at, value in enumerate(table if self._program else ()):
            former = value.name if self._has_suffix else ""
            table[at] = replace(value, name=f"{self._program} {value.name}", former_name=former)


def read_collective(lines: Sequence[str]) -> list[Value]:
    """The bus bandwidth for each size, out of place and in place, and the average."""
    columns = lines[0].partition("#")[2].split()
    places = [index for index, column in enumerate(columns) if column == "busbw"]
    values = []
    for line in lines[1:]:
        if "Avg bus bandwidth" in line:
            values += measured("Avg bus bandwidth", line.rpartition(":")[2], "GB/s")
            continue
        cells = line.split()
        words = [cell for cell in cells[2:4] if cell[0].isalpha()]
        if "redop" in columns and len(words) == 1:  # older versions leave it blank
            cells.insert(3, "")
        for place, side in zip(places, ("out-of-place", "in-place"), strict=False):
            timing = cells[place - 2 : place + 1]  # another process may have written into the row
            if len(timing) == 3 and all(map(parse, timing)):
                values += measured(" ".join([cells[0], *words, side, "busbw"]), timing[2], "GB/s")
    return values
