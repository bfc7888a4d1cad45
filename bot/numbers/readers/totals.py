"""Leaves out a table's row of totals or averages, which moves whenever a row is added."""

import re
from collections.abc import Callable, Sequence
from math import fsum, isclose
from statistics import fmean, geometric_mean, median

from bot.numbers.readers.digits import parse
from bot.numbers.readers.json_text import Record

_LABEL = re.compile(
    r"\W*(?:(?P<always>sub-? ?totals?|grand total)\b.*|(?:(?P<total>totals?|sum|summe|gesamt)"
    r"|overall|all|average|avg|mean|median|geo[-_ ]?mean)(?: \(.*\)| of .*)?\W*)",
    re.IGNORECASE,
)
_WAYS: tuple[Callable[[Sequence[float]], float], ...] = (fsum, fmean, median)
_MOST_CHECKED = 20  # rows with such a label; more of them are data


def without_totals(records: Sequence[Record]) -> Sequence[Record]:
    """The records, less each that is labelled like a total and does sum up the others."""
    labelled = {at: label for at, one in enumerate(records) if (label := _label_of(one))}
    if not labelled or len(labelled) > _MOST_CHECKED:
        return records
    others = [one for at, one in enumerate(records) if at not in labelled]
    totals = {
        at
        for at, label in labelled.items()
        if label["always"] or _sums_up(records[at], others, is_total=bool(label["total"]))
    }
    return [one for at, one in enumerate(records) if at not in totals]


def _label_of(record: Record) -> re.Match[str] | None:
    for cell in record.values():
        if isinstance(cell, str) and cell:
            return _LABEL.fullmatch(cell[:100])
    return None


def _sums_up(row: Record, others: Sequence[Record], *, is_total: bool) -> bool:
    """Whether any of a row's numbers is worked out from its column. A total may cover only part."""
    for key, cell in row.items():
        column = [number[0] for one in others if (number := parse(one.get(key)))]
        if not (given := parse(cell)) or not column:
            continue
        if len(set(column)) == 1 and given[0] == column[0] and len(column) > 1:
            continue  # a setting that all rows share
        ways = (*_WAYS, *([geometric_mean] if min(column) > 0 else []))
        if any(isclose(given[0], way(column), rel_tol=0.01) for way in ways):
            return True
        if is_total and max(column) < given[0] <= fsum(column):
            return True
    return False
