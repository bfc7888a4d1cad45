"""Finds a table's row of totals or averages, which moves whenever a row is added."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from math import fsum, isclose
from statistics import fmean, geometric_mean, median

from bot.numbers.readers.digits import parse
from bot.numbers.readers.json_text import Record
from bot.numbers.readers.keys import is_dimension, is_statistic

_LABEL = re.compile(
    r"\W*(?:(?P<always>sub-? ?totals?|grand total)\b.*|(?:(?P<total>totals?|sum|summe|gesamt)"
    r"|overall|all(?: \w+s)?|average|avg|mean|median|geo[-_ ]?mean)(?: \(.*\)| of .*)?\W*)",
    re.IGNORECASE,
)
_KEY = re.compile(r"(?i)(?:sub|grand)?[-_ ]?totals?|sum|overall|average|geo[-_ ]?mean")
# Beside these keys, a total or an average is a statistic of one measurement.
_SPREAD = re.compile(r"(?i)min|max|mean|median|low(er)?|high|upper|std\w*|count|[pq]\d+")
_LABEL_WITHIN = 5  # cells with text
_WAYS: tuple[Callable[[Sequence[float]], float], ...] = (fsum, fmean, median)
_MOST_CHECKED = 20  # rows with such a label; more of them are data


def find_totals(records: Sequence[Record]) -> set[int]:
    """The positions of the records that are labelled like a total and do sum up the others.

    A label after other words, as in `blas,Total`, is about the rows that begin with those words.
    """
    texts = [_texts(one) for one in records]
    labelled: dict[tuple[str, ...], dict[int, re.Match[str]]] = defaultdict(dict)
    others, uses = [], Counter(cell for words in texts for cell in enumerate(words))
    for at, words in enumerate(texts):
        for column, word in enumerate(words):
            is_setting = column and uses[column, word] > len(records) / 2  # as `sum` under `op`
            if not is_setting and (label := _LABEL.fullmatch(word)):
                labelled[words[:column]][at] = label
                break
        else:
            others.append(at)
    groups = defaultdict(list)
    for column in {len(start) for start in labelled}:
        for at in others:
            groups[texts[at][:column]].append(at)
    totals = set()
    for start, labels in labelled.items():
        peers = groups.get(start) or (others if len(labelled) <= _MOST_CHECKED else [])
        names = ("".join(texts[at][len(start) :][:1]) for at in peers)
        # As `mean` beside `min` and `max`. A later column may also be a setting, such as `op`.
        if (
            len(labels) > _MOST_CHECKED
            or not peers
            or (any if start else all)(map(is_statistic, names))
        ):
            continue
        rows = [records[at] for at in peers]
        for at, label in labels.items():
            is_total = bool(label["total"]) and (
                not start or (start in groups and "total" in label[0].lower())
            )
            if label["always"] or (
                (is_total or not start or len(rows) > 1)
                and _sums_up(records[at], rows, is_total=is_total)
            ):
                totals.add(at)
    return totals


def total_keys(fields: Record) -> set[str]:
    """The keys of an object, such as `total`, whose numbers are worked out from the other keys'."""
    labelled = [key for key in fields if _KEY.fullmatch(key)]
    if not labelled or len(labelled) > _MOST_CHECKED or any(map(_SPREAD.fullmatch, fields)):
        return set()
    rows = {key: one if isinstance(one, dict) else {"": one} for key, one in fields.items()}
    others = [one for key, one in rows.items() if key not in labelled and not is_dimension(key)]
    return {key for key in labelled if _sums_up(rows[key], others, is_total=False)}


def names_a_total(glob: str) -> bool:
    """Whether a glob of `only` asks for a total by its label, as `*overall*` does."""
    return any(map(_LABEL.fullmatch, re.findall(r"[^\W_]+", glob)))


def _texts(record: Record) -> tuple[str, ...]:
    texts = (cell[:100] for cell in record.values() if isinstance(cell, str) and cell)
    return tuple(islice(texts, _LABEL_WITHIN))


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
