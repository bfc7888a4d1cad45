"""Reads plain records: the objects of a JSON list, JSON lines, or the rows of a CSV file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bot.numbers.readers.digits import measured, parse
from bot.numbers.readers.directions import direction, is_time_or_rate
from bot.numbers.readers.json_text import Record, objects_in
from bot.numbers.readers.keys import (
    SETTINGS,
    is_about_the_run,
    is_dimension,
    is_statistic,
    name_and_value_keys,
    plain,
    stated_direction,
    stated_in,
    stated_unit,
)
from bot.numbers.readers.limits import MAX_DEPTH, MAX_FOUND, PastLimit, TooMany
from bot.numbers.readers.suffixes import unit_in
from bot.numbers.readers.totals import find_totals, total_keys
from bot.numbers.readings import Value

_FAILED = re.compile(r"(?i)-?(nan|inf\w*)|fail\w*|error|oom|timeout|crash\w*")


def read_records(records: Sequence[Record], stated: Record | None = None) -> list[Value]:
    """Reads records that have a name and a value, or else every number in each.

    `stated` has the units and directions that hold for all of them.
    """
    if len(records) > MAX_FOUND:
        raise TooMany
    totals = find_totals(records)
    values = _read_rows([one for at, one in enumerate(records) if at not in totals], stated)
    if not totals:
        return values
    own = {value.name for value in values}
    labels = {_label(records[at]) for at in totals}
    # A total is named together with the rows of its label, since its name must differ from theirs.
    with_totals = _read_rows([one for one in records if _label(one) in labels], stated)
    return values + [replace(one, is_total=True) for one in with_totals if one.name not in own]


def _read_rows(records: Sequence[Record], stated: Record | None) -> list[Value]:
    alike: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        alike[_label(record)].append(record)
    values: list[Value] = []
    for label, group in alike.items():
        telling = _telling_keys(group) if label or len(group) > 1 else []
        for record in group:
            words = " ".join([label, *(f"{key}={record.get(key)}" for key in telling)]).strip()
            values += _values(record, words, telling, stated or {})
            if len(values) > MAX_FOUND:
                raise TooMany
    return values


def _label(record: Record) -> str:
    names, _ = name_and_value_keys(list(record))
    keys = [key for key in ("category", "platform") if "metrics" in record and key in record]
    words = [str(record[key]).strip() for key in (*keys, *names) if _is_word(record[key])]
    for key in SETTINGS if "metrics" in record or names else ():
        if isinstance(settings := record.get(key), dict):
            pairs = ((k, _whole(v)) for k, v in sorted(settings.items()))
            words += [f"{k}={v}" for k, v in pairs if _is_setting(k, v)]
    return " ".join(filter(None, words))


def _whole(value: object) -> object:
    """A setting is the same whether it is written as 16 or as 16.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_word(value: object) -> bool:
    return isinstance(value, str | int)


def _is_setting(key: str, value: object) -> bool:
    is_path = isinstance(value, str) and value.startswith("/")
    return _is_word(value) and not is_path and not is_about_the_run(key)


def _telling_keys(group: Sequence[Record]) -> list[str]:
    """The fields that tell records of one name apart.

    A usual one, such as a batch size, always counts, so that a row keeps its name on a night when
    the others are missing. Any other field counts only where it is needed.
    """
    value_key = name_and_value_keys(list(group[0]))[1]
    telling: list[str] = []
    kinds = [0] * len(group)
    usual = sorted(key for key in group[0] if is_dimension(key))
    for key in dict.fromkeys([*usual, *(group[0] if len(group) > 1 else ())]):
        if key not in usual and max(kinds) + 1 == len(group):
            break
        if key == value_key or _measures(key, [record.get(key) for record in group]):
            continue
        numbers: dict[tuple[int, object], int] = {}
        pairs = zip(kinds, group, strict=True)
        finer = [numbers.setdefault((kind, one.get(key)), len(numbers)) for kind, one in pairs]
        if key in usual or len(numbers) > max(kinds) + 1:
            telling.append(key)
            kinds = finer
    return telling


def _measures(key: str, column: Sequence[object]) -> bool:
    """Whether a field may differ from night to night, so that it must not be part of a name."""
    if not all(cell is None or _is_setting(key, cell) for cell in column):
        return True
    return any(map(parse, column)) and bool(direction(key, unit_in(key)))


def _values(record: Record, label: str, telling: Sequence[str], stated: Record) -> list[Value]:
    names, value_key = name_and_value_keys(list(record))
    stated = {**stated, **stated_in(record)}
    is_single = value_key and not isinstance(record[value_key], dict | list)
    if value_key and is_single and (label or stated_unit(stated, value_key, is_main=True)):
        found = _measured(label, record[value_key], value_key, stated, is_main=True)
        return found or [Value(label, math.nan)]
    metrics = record.get("metrics")
    rest = {key: field for key, field in record.items() if key not in (*names, *telling)}
    numbers = _numbers(metrics if isinstance(metrics, dict) else rest, "", stated, 0)
    found = _unless_all_zero(list(islice(numbers, MAX_FOUND + 1)))
    return [_in_row(value, label) for value in found]


def _in_row(value: Value, label: str) -> Value:
    """Names a value after its row. A mere statistic, such as `mean`, measures what the row says."""
    if not (value.unit or value.better) and is_statistic(value.name):
        value = replace(value, unit=(unit := unit_in(label)), better=direction(label, unit))
    return replace(value, name=f"{label} {value.name}".strip())


def _measured(
    name: str, written: object, key: str, stated: Record, *, is_main: bool
) -> list[Value]:
    """The value under a key, with the unit and the direction that the key or other fields give."""
    unit = stated_unit(stated, key, is_main=is_main) or unit_in(key.strip())
    better = stated_direction(stated, key, is_main=is_main)
    found = measured(name, written, unit, "higher" if plain(key) == "score" else None)
    return [replace(value, better=better) for value in found] if better else found


def _unless_all_zero(values: list[Value]) -> list[Value]:
    """Marks a row as failed if all that it measures is zero, and that includes a time or a rate."""
    measures = [value for value in values if value.better]
    is_timed = any(is_time_or_rate(value.name, value.unit) for value in measures)
    if len(measures) < 2 or not is_timed or any(value.value for value in measures):
        return values
    return [replace(value, value=math.nan) if value.better else value for value in values]


def _numbers(record: Record, path: str, stated: Record, depth: int) -> Iterator[Value]:
    """Every number in an object, named by its keys. A failed measurement is NaN."""
    if depth > MAX_DEPTH:
        raise PastLimit(f"is nested deeper than the limit of {MAX_DEPTH}")
    if len(record) > MAX_FOUND:
        raise TooMany
    own = stated_in(record)
    stated = {**stated, **own}
    fields = {
        key: field
        for key, field in record.items()
        if not (
            plain(key) in SETTINGS or is_about_the_run(key) or (key in own and not parse(field))
        )
    }
    main = _main_keys(fields) if stated else ()
    totals = total_keys(fields)

    def under(key: str, field: object) -> Iterator[Value]:
        name = f"{path}{key.strip()}"
        if isinstance(field, dict) and "value" in field:
            yield from _measured(name, field["value"], "value", stated_in(field), is_main=True)
        elif isinstance(field, dict):
            yield from _numbers(field, f"{name}.", stated, depth + 1)
        elif isinstance(field, list):
            inner = read_records(objects_in(field), stated)
            yield from (replace(value, name=f"{name} {value.name}") for value in inner)
        elif found := _measured(name, field, key, stated, is_main=key in main):
            yield from found
        elif _has_failed(key, field):
            yield Value(name, math.nan)

    for key, field in fields.items():
        values = under(key, field)
        yield from (replace(one, is_total=True) for one in values) if key in totals else values


def _has_failed(key: str, field: object) -> bool:
    """Whether a field that holds no number should: it has a unit, or says that it failed."""
    is_word = isinstance(field, str | float) and str(field).strip() not in ("", "-")
    unit = unit_in(key)
    return is_word and bool(direction(key, unit) and (unit or _FAILED.fullmatch(str(field)[:20])))


def _main_keys(fields: Record) -> set[str]:
    """The keys that a record's one `unit` is about: its statistics, or else its one measurement."""
    numbers = [key for key, field in fields.items() if not is_dimension(key) and parse(field)]
    if statistics := set(filter(is_statistic, numbers)):
        return statistics
    without_unit = [key for key in numbers if not unit_in(key)]
    telling = [key for key in without_unit if direction(key, None)] or without_unit
    kinds = {(direction(key, None), is_time_or_rate(key, None)) for key in telling}
    return set(telling) if len(telling) == 1 or (len(kinds) == 1 and kinds.pop()[1]) else set()
