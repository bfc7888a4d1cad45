"""Finds a table's row of totals or averages, which moves whenever a row is added."""

import re
from collections.abc import Callable, Sequence
from math import fsum, isclose
from statistics import fmean, geometric_mean, median

from bot.numbers.readers.digits import parse
from bot.numbers.readers.json_text import Record
from bot.numbers.readers.keys import is_statistic

_LABEL = re.compile(
    r"\W*(?:(?P<always>sub-? ?totals?|grand total)\b.*|(?:(?P<total>totals?|sum|summe|gesamt)"
    r"|overall|all|average|avg|mean|median|geo[-_ ]?mean)(?: \(.*\)| of .*)?\W*)",
    re.IGNORECASE,
)
_WAYS: tuple[Callable[[Sequence[float]], float], ...] = (fsum, fmean, median)
_MOST_CHECKED = 20  # rows with such a label; more of them are data


def find_totals(records: Sequence[Record]) -> set[int]:
    """The positions of the records that are labelled like a total and do sum up the others."""
    labelled = {
        at: label for at, one in enumerate(records) if (label := _LABEL.fullmatch(_first_text(one)))
    }
    if not labelled or len(labelled) > _MOST_CHECKED:
        return set()
    others = [one for at, one in enumerate(records) if at not in labelled]
    if all(is_statistic(_first_text(one)) for one in others):  # as `mean` beside `min` and `max`
        return set()
    return {
        at
        for at, label in labelled.items()
        if label["always"] or _sums_up(records[at], others, is_total=bool(label["total"]))
    }


def names_a_total(glob: str) -> bool:
    """Whether a glob of `only` asks for a total by its label, as `*overall*` does."""
    return any(map(_LABEL.fullmatch, re.findall(r"[^\W_]+", glob)))


def _first_text(record: Record) -> str:
    return next((cell[:100] for cell in record.values() if isinstance(cell, str) and cell), "")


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
