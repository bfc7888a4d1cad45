"""Reads CSV as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.numbers.readers.digits import decimal_mark, parse
from bot.numbers.readers.directions import direction
from bot.numbers.readers.keys import name_and_value_keys
from bot.numbers.readers.limits import MAX_CELLS, MAX_FOUND, PastLimit, TooMany, Unreadable
from bot.numbers.readers.names import numbered
from bot.numbers.readers.records import read_records
from bot.numbers.readers.suffixes import unit_in
from bot.numbers.readers.tools import google_benchmark, nanobench
from bot.numbers.readers.units import is_known
from bot.numbers.readings import Value

_HEADER_WITHIN = 30  # rows
_HEAD = 100_000  # characters in which the header is looked for
# The columns of pytest-benchmark and of hyperfine, whose times are in seconds.
_IN_SECONDS = ({"mean", "iqr", "outliers", "ops"}, {"command", "mean", "user", "system"})
_LINE = re.compile(r".*\n|.+")
_SEPARATORS = ",;\t|"
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}(?![\d.,])")

Row = tuple[int, list[str]]  # a line number and its cells


def read_sheet(text: str, title: str = "") -> list[Value]:
    """Reads a table with a name and a value, or else one with a column for each measurement.

    `title` is the file's name without its ending.
    """
    try:
        separator, start = _find_header(text)
        if text.count(separator) + text.count("\n") > MAX_CELLS:
            raise PastLimit(f"has more than the limit of {MAX_CELLS:,} cells")
        (_, header), *rows = islice(_rows(text, separator), start, MAX_FOUND + start + 2)
    except csv.Error as error:
        raise Unreadable(f"is not valid CSV: {error}") from None
    if len(rows) > MAX_FOUND:
        raise TooMany
    rows = [(line, cells) for line, cells in rows if cells != header]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise Unreadable(
                f"has more cells in line {line} than its header has; "
                f"quote any cell that contains {separator!r}"
            )
    mark, uses = _decimal_mark(rows, separator), Counter[str]()
    header = [key and numbered(key, uses) for key in header]
    units = _row_of_units(header, rows[0][1]) if rows else {}
    rows = rows[bool(units) :]
    if any(tool <= set(header) for tool in _IN_SECONDS):
        header = ["name" if key == "command" else key for key in header]
        units = dict.fromkeys(("min", "max", "mean", "median"), "s")
    units = units or _units_of_a_plot(header, rows, title)
    names = name_and_value_keys(header)[0]
    records = [
        {
            key: cell if key in names else _typed(cell, mark)
            for key, cell in zip(header, cells, strict=False)
            if key
        }
        for _, cells in rows
    ]
    if "real_time" in header:
        return google_benchmark(records)
    if {"title", "batch", "elapsed", "error %"} <= set(header):
        return nanobench(records, "elapsed")
    return read_records(records, {"units": units} if units else None)


def _units_of_a_plot(header: Sequence[str], rows: Sequence[Row], title: str) -> dict[str, str]:
    """Triton writes even a size with decimals, and the unit only in its plot's name, if at all."""
    unit = unit_in(title)
    if not unit or not all(re.fullmatch(r"\d+\.0+", cells[0]) for _, cells in rows):
        return {}
    cells = (pair for _, row in rows for pair in zip(header, row, strict=False))
    lines = {key for key, cell in cells if re.search(r"\.0*[1-9]", cell)}
    return {key: unit for key in lines if not unit_in(key) and not direction(key, None)}


def _row_of_units(header: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """The unit of each column, if this row under the header has units and no number."""
    units = {key: cell.strip("()[]") for key, cell in zip(header, cells, strict=False)}
    known = {key: unit for key, unit in units.items() if unit and is_known(unit)}
    has_unit_column = any(key.lower() in ("unit", "units", "time_unit") for key in known)
    return {} if has_unit_column or any(map(parse, cells)) else known


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)), delimiter=separator, skipinitialspace=True
    )
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped):
            yield reader.line_num, stripped


def _find_header(text: str) -> tuple[str, int]:
    """The separator, and how many rows of titles stand above the header."""
    candidates = []
    for separator in _SEPARATORS:
        rows = [cells for _, cells in islice(_rows(text[:_HEAD], separator), _HEADER_WITHIN)]
        for index, cells in enumerate(rows[:-1]):
            filled = [cell for cell in cells if cell]
            if len(filled) < 2 or any(map(parse, filled)):
                continue
            names, value = name_and_value_keys(cells)
            below = chain(*rows[index + 1 :])  # units or failed measurements may come first
            if (names and value) or any(map(parse, below)):
                candidates.append((bool(names and value), len(filled), -index, separator))
    if not candidates and text[:_HEAD].count("\n") < 2 and len(text) > _HEAD:
        raise PastLimit(f"has its header and first row past the limit of {_HEAD:,} characters")
    if not candidates:
        raise Unreadable("has no header with rows of numbers under it, such as `name,value,unit`")
    *_, above, separator = max(candidates)
    return separator, -above


def _decimal_mark(rows: Sequence[Row], separator: str) -> str:
    """Decides from the whole table what a number like `1,234` means."""
    proven = {decimal_mark(cell) for _, cells in rows for cell in cells} - {None}
    if len(proven) == 1:
        return proven.pop() or "."
    unclear = ((line, cell) for line, cells in rows for cell in cells if _AMBIGUOUS.match(cell))
    if not (first := next(unclear, None)):
        return "."
    if separator == ";" and not proven:  # spreadsheets use it because the comma is their point
        return ","
    raise Unreadable(
        f"has {first[1]!r} in line {first[0]}, where the comma may mark decimals or thousands; "
        "write it with a decimal point and without grouping"
    )


def _typed(cell: str, mark: str) -> object:
    """A cell as JSON would have it. A number with a unit stays text, with a decimal point."""
    if not (parsed := parse(cell, mark)):
        return cell
    number, unit = parsed
    if unit:
        return f"{number!r} {unit}" if re.search("[.,]", cell) else cell
    return int(number) if number.is_integer() else number
