"""The tables that tools print into a log: how each begins, and what its lines mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.numbers.readers.digits import measured, parse
from bot.numbers.readers.documents import eval_score, google_benchmark
from bot.numbers.readers.sheets import read_sheet
from bot.numbers.readers.units import split_unit
from bot.numbers.records import Value


@dataclass(frozen=True)
class Table:
    start: re.Pattern[str]
    """Finds the first line. RE2 searches whole blocks for it too, so it keeps to RE2's syntax."""
    row: re.Pattern[str]
    """Finds the other lines that belong to the table."""
    patience: int
    """How many other lines in a row may interrupt it."""
    read: Callable[[Sequence[str]], list[Value]]
    end: re.Pattern[str] | None = None
    """Finds the last line, if the table has a known one."""


def _lm_eval(lines: Sequence[str]) -> list[Value]:
    header = [cell.strip().lower() for cell in lines[0].split("|")[1:-1]]
    values, task, filter_name = [], "", ""
    for line in lines[1:]:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if len(cells) != len(header):
            continue
        row = dict(zip(header, cells, strict=True))
        task = cells[0].lstrip("- ") or task
        filter_name = row.get("filter") or filter_name
        higher = "↓" not in cells
        values += eval_score(task, row.get("metric", ""), filter_name, row.get("value"), higher)
    return values


def _serving(lines: Sequence[str]) -> list[Value]:
    values = []
    for line in lines[1:]:
        label, _, number = line.rpartition(":")
        name, unit = split_unit(label.strip())
        for value in measured(name, number, unit):
            # The counts, the duration and the rate asked for describe the load, not the server.
            is_result = unit not in (None, "s") and "configured" not in name
            values.append(value if is_result else replace(value, better=None))
    return values


def _collective(lines: Sequence[str]) -> list[Value]:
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


_GOOGLE_ROW = re.compile(r"^(\S.*?) +([\d.e+]+) (ns|us|ms|s) +[\d.e+]+ (?:ns|us|ms|s) +\d")


def _google(lines: Sequence[str]) -> list[Value]:
    rows = filter(None, map(_GOOGLE_ROW.match, lines))
    return google_benchmark([{"name": r[1], "real_time": r[2], "time_unit": r[3]} for r in rows])


def _pytest(lines: Sequence[str]) -> list[Value]:
    title, *columns = re.split(r" {2,}", lines[0].strip())
    unit = title.rpartition(" ")[2].rstrip(")")
    return [
        value
        for name, *cells in _pytest_rows(lines[1:])
        if len(cells) == len(columns)
        for value in measured(name, dict(zip(columns, cells, strict=True)).get("Mean"), unit)
    ]


def _pytest_rows(lines: Sequence[str]) -> Iterator[list[str]]:
    for line in lines:
        # Each figure is followed by its ratio to the best, in brackets.
        yield re.split(r" {2,}", re.sub(r" \((?:[\d.]+|>1000\.0|inf)\)", "  ", line).strip())


TABLES = (
    Table(
        re.compile(r"\| *(?:Tasks?|Groups?) *\|.*\| *Metric *\|.*Value"),
        re.compile(r"\|.*\|"),
        5,
        _lm_eval,
    ),
    Table(
        re.compile(r"=== ?Serving Benchmark Result"),
        re.compile(r"^[A-Z][^:]{1,60}: +\S+$"),
        10,
        _serving,
        end=re.compile(r"^={20,}$"),
    ),
    Table(
        re.compile(r"# +size +count .*busbw"),
        re.compile(r"^ *\d+ +\d+ +[a-z]"),
        5000,  # NCCL_DEBUG=INFO writes this much between two rows
        _collective,
        end=re.compile(r"Avg bus bandwidth"),
    ),
    Table(re.compile(r"Benchmark +Time +CPU +Iterations"), _GOOGLE_ROW, 50, _google),
    Table(re.compile(r"Name \(time in \w+\)  "), re.compile(r"\S  +\d"), 2, _pytest),
    Table(
        re.compile(r"(?i:\b(?:name|metric|benchmark)\"?[,;]\"?value\b)"),
        re.compile(r"^[^,;]+[,;] ?\"?[-+]?[\d.,]*\d[^ ]*$"),
        0,
        lambda lines: read_sheet("\n".join(lines)) if lines[1:] else [],
    ),
)
