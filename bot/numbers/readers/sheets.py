"""Reads CSV as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.numbers.readers.digits import decimal_mark, parse
from bot.numbers.readers.documents import google_benchmark
from bot.numbers.readers.records import name_and_value_keys, read_records
from bot.numbers.readers.selection import MAX_FOUND, TooMany, Unreadable
from bot.numbers.records import Value

_HEADER_WITHIN = 30  # rows
_SEPARATORS = ",;\t|"
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}(?![\d.,])")

Row = tuple[int, list[str]]  # a line number and its cells


def read_sheet(text: str) -> list[Value]:
    """Reads a table with a name and a value, or else one with a column for each measurement."""
    try:
        separator, start = _find_header(text)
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
    mark = _decimal_mark(rows, separator)
    names = name_and_value_keys(header)[0]
    records = [
        {
            key: cell if key in names else _typed(cell, mark)
            for key, cell in zip(header, cells, strict=False)
            if key
        }
        for _, cells in rows
    ]
    return google_benchmark(records) if "real_time" in header else read_records(records)


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped):
            yield reader.line_num, stripped


def _find_header(text: str) -> tuple[str, int]:
    """The separator, and how many rows of titles stand above the header."""
    candidates = []
    for separator in _SEPARATORS:
        rows = [cells for _, cells in islice(_rows(text[:100_000], separator), _HEADER_WITHIN)]
        for index, cells in enumerate(rows[:-1]):
            filled = [cell for cell in cells if cell]
            if len(filled) < 2 or any(map(parse, filled)):
                continue
            names, value = name_and_value_keys(cells)
            below = chain(*rows[index + 1 : index + 3])  # a row of units may come first
            if (names and value) or any(map(parse, below)):
                candidates.append((bool(names and value), len(filled), -index, separator))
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
