"""Reads plain records: the objects of a JSON list, JSON lines, or the rows of a CSV file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from bot.config.metrics import Better
from bot.numbers.readers.digits import measured, parse
from bot.numbers.readers.selection import MAX_FOUND, TooMany, Unreadable
from bot.numbers.readers.units import direction, split_unit
from bot.numbers.records import Value

Record = Mapping[str, Any]

MAX_DEPTH = 20
_NAME = re.compile(
    r"((bench(mark)?|test|metric|case|task|model|kernel)_?)?(name)?|key|label|measure"
)
_VALUE = ("value", "metric_value", "val", "result", "score", "measurement")
_UNIT = ("unit", "units")
_SETTINGS = ("params", "parameters", "config", "args", "settings")
_ABOUT_THE_RUN = re.compile(
    r"(.*_)?(date|datetime|timestamp|commit|sha|hash|url|version|host|hostname|uuid|pid|seed|at)"
    r"|ts|id|(run|job|build)(_id|_number|_attempt)?|(start|end)_time|branch|runner|python|extra"
    r"|range|notes?|comments?|status|context|env|environment|meta|metadata|machine_info|"
    r"better|direction|(higher|bigger)_is_better"
)
_DIMENSION = re.compile(
    r"batch(_size)?|bs|(msg|message)_size|shape|dtype|backend|(max_)?concurrency|threads|gpus?"
    r"|(num|n)_(gpus|threads|nodes|ranks)|world_size|[tped]p|[io]sl|(seq|input|output)_len(gth)?"
)
_DIRECTIONS: dict[str, Better] = {
    **dict.fromkeys(("higher", "bigger", "true"), "higher"),
    **dict.fromkeys(("lower", "smaller", "false"), "lower"),
}


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return re.sub(r"[\s-]+", "_", split_unit(key.strip())[0].strip().lower())


def name_and_value_keys(keys: Sequence[str]) -> tuple[list[str], str | None]:
    """The keys or columns that name a record, and the one that has its value."""
    plain = {_plain(key): key for key in keys if key.strip()}
    names = [key for word, key in plain.items() if word and _NAME.fullmatch(word)]
    return names, next((plain[word] for word in _VALUE if word in plain), None)


def is_measurement(record: object) -> bool:
    """Whether an object is plainly a result. A log has much other JSON, which is left alone."""
    if not isinstance(record, dict):
        return False
    names, value = name_and_value_keys(list(record))
    if names and value:
        return isinstance(record[value], int | float) or "unit" in record
    return isinstance(record.get("metrics"), dict)


def read_records(records: Sequence[Record]) -> list[Value]:
    """Reads records that have a name and a value, or else every number in each."""
    alike: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        alike[_label(record)].append(record)
    values: list[Value] = []
    for label, group in alike.items():
        telling = _telling_keys(group) if label or len(group) > 1 else []
        for record in group:
            words = " ".join([label, *(f"{key}={record.get(key)}" for key in telling)]).strip()
            values += _values(record, words, telling)
            if len(values) > MAX_FOUND:
                raise TooMany
    return values


def _label(record: Record) -> str:
    names, _ = name_and_value_keys(list(record))
    keys = [key for key in ("category", "platform") if "metrics" in record and key in record]
    words = [str(record[key]).strip() for key in keys + names if _is_word(record[key])]
    for key in _SETTINGS if "metrics" in record or names else ():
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
    return _is_word(value) and not is_path and not _ABOUT_THE_RUN.fullmatch(_plain(key))


def _telling_keys(group: Sequence[Record]) -> list[str]:
    """The fields that tell records of one name apart.

    A usual one, such as a batch size, always counts, so that a row keeps its name on a night when
    the others are missing. Any other field counts only where it is needed.
    """
    value_key = name_and_value_keys(list(group[0]))[1]
    telling: list[str] = []
    kinds = [0] * len(group)
    usual = sorted(key for key in group[0] if _DIMENSION.fullmatch(_plain(key)))
    for key in dict.fromkeys([*usual, *(group[0] if len(group) > 1 else ())]):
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
    return any(map(parse, column)) and bool(direction(key, split_unit(key)[1]))


def _values(record: Record, label: str, telling: Sequence[str]) -> list[Value]:
    names, value_key = name_and_value_keys(list(record))
    fields = {_plain(key): field for key, field in record.items()}
    unit = next((fields[key] for key in _UNIT if fields.get(key)), None)
    if value_key and (label or unit) and not isinstance(record[value_key], dict | list):
        is_score = _plain(value_key) == "score"
        unit = unit or split_unit(value_key.strip())[1]
        found = measured(label, record[value_key], unit, "higher" if is_score else None)
        if not found:
            return [Value(label, math.nan)]  # `Collected` names it in a problem
        stated = fields.get("better", fields.get("direction", fields.get("higher_is_better")))
        better = _DIRECTIONS.get(str(stated).strip().lower())
        return [replace(value, better=better or value.better) for value in found]
    metrics = record.get("metrics")
    rest = {key: field for key, field in record.items() if key not in (*names, *telling)}
    return [
        replace(value, name=f"{label} {value.name}".strip())
        for value in _numbers(metrics if isinstance(metrics, dict) else rest, "", 0)
    ]


def _numbers(record: Record, path: str, depth: int) -> Iterator[Value]:
    """Every number in an object, named by its keys."""
    if depth > MAX_DEPTH:
        raise Unreadable(f"is nested deeper than the limit of {MAX_DEPTH}")
    for key, field in record.items():
        if _plain(key) in _SETTINGS or _ABOUT_THE_RUN.fullmatch(_plain(key)):
            continue
        name = f"{path}{key.strip()}"
        if isinstance(field, dict) and "value" in field:
            yield from measured(name, field["value"], field.get("unit"))
        elif isinstance(field, dict):
            yield from _numbers(field, f"{name}.", depth + 1)
        elif isinstance(field, list):
            inner = read_records([item for item in field if isinstance(item, dict)])
            yield from (replace(value, name=f"{name} {value.name}") for value in inner)
        else:
            yield from measured(name, field)
