"""Knows what the keys of a record, or the columns of a table, usually mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bot.config.metrics import Better
from bot.numbers.readers.json_text import Record
from bot.numbers.readers.units import split_unit

SETTINGS = ("params", "parameters", "config", "args", "settings")
_NAME = re.compile(
    r"((bench(mark)?|test|metric|case|task|model|kernel)_?)?(name)?|key|label|measure"
)
_VALUE = ("value", "metric_value", "val", "result", "score", "measurement")
_UNIT = re.compile(r"(?:(.*?)_?)??(?:units?|uom|unit_of_measure)")
_SIDES: dict[str, Better] = {
    **dict.fromkeys(("higher", "bigger", "greater", "larger", "more", "high", "up"), "higher"),
    **dict.fromkeys(("max", "maximize", "maximise", "↑"), "higher"),
    **dict.fromkeys(("lower", "smaller", "less", "low", "down"), "lower"),
    **dict.fromkeys(("min", "minimize", "minimise", "↓"), "lower"),
}
_SIDE_IS_BETTER = re.compile(rf"(?:is_?)?({'|'.join(_SIDES)})_?(?:is_?)?better")
_DIRECTION = ("better", "direction", "goal", "improvement_direction")
_ABOUT_THE_RUN = re.compile(
    r"(.*_)?(date|datetime|timestamp|commit|sha|hash|url|version|host|hostname|uuid|pid|seed|at)"
    r"|ts|id|(run|job|build)(_id|_number|_attempt)?|(start|end)_time|branch|runner|python|extra"
    r"|range|outliers|notes?|comments?|status|context|env|environment|meta|metadata|machine_info|"
    r"better|direction|\w+_is_better"
)
_DIMENSION = re.compile(
    r"batch(_size)?|bs|(msg|message)_size|shape|dtype|backend|(max_)?concurrency|threads|gpus?"
    r"|(num|n)_(gpus|threads|nodes|ranks)|world_size|[tped]p|[io]sl|(seq|input|output)_len(gth)?"
)
_STATISTIC = re.compile(r"mean|avg|average|median|min|max|best|p\d+|value|result|score")


@lru_cache(maxsize=4096)
def plain(key: str) -> str:
    """A key without its unit, in lower case and with underscores."""
    return re.sub(r"[\s-]+", "_", split_unit(key.strip())[0].strip().lower())


def name_and_value_keys(keys: Sequence[str]) -> tuple[tuple[str, ...], str | None]:
    """The keys or columns that name a record, and the one that has its value."""
    return _name_and_value_keys(tuple(keys))


@lru_cache(maxsize=64)
def _name_and_value_keys(keys: tuple[str, ...]) -> tuple[tuple[str, ...], str | None]:
    by_word = {plain(key): key for key in keys if key.strip()}
    names = tuple(key for word, key in by_word.items() if word and _NAME.fullmatch(word))
    return names, next((by_word[word] for word in _VALUE if word in by_word), None)


def is_measurement(record: object) -> bool:
    """Whether an object is plainly a result. A log has much other JSON, which is left alone."""
    if not isinstance(record, dict):
        return False
    names, value = name_and_value_keys(list(record))
    if names and value:
        return isinstance(record[value], int | float) or "unit" in record
    return isinstance(record.get("metrics"), dict)


@lru_cache(maxsize=4096)
def is_about_the_run(key: str) -> bool:
    return bool(_ABOUT_THE_RUN.fullmatch(plain(key)))


@lru_cache(maxsize=4096)
def is_dimension(key: str) -> bool:
    """Whether a key is a usual setting of a benchmark, such as its batch size."""
    return bool(_DIMENSION.fullmatch(plain(key)))


@lru_cache(maxsize=4096)
def is_statistic(key: str) -> bool:
    """Whether a key says how something was summed up, and not what it is."""
    return bool(_STATISTIC.fullmatch(plain(key)))


def stated_in(record: Record) -> Record:
    """The fields of a record that state a unit or a direction."""
    return {key: field for key, field in record.items() if _states_something(key)}


@lru_cache(maxsize=4096)
def _states_something(key: str) -> bool:
    word = plain(key)
    return bool(word in _DIRECTION or _UNIT.fullmatch(word) or _SIDE_IS_BETTER.fullmatch(word))


def stated_unit(stated: Record, key: str, *, is_main: bool) -> str | None:
    """The unit that fields such as `latency_unit` or `units` give to this key.

    A plain `unit`, or a `time_unit`, holds only for the record's main values.
    """
    word, general = plain(key), None
    for name, field in stated.items():
        if not (about := _UNIT.fullmatch(plain(name))):
            continue
        if isinstance(field, dict) and isinstance(field.get(key), str):
            return str(field[key])
        if isinstance(field, str) and field.strip():
            if about[1] and about[1] in (word, *word.split("_")):
                return field
            general = field if not about[1] or about[1] in (*_VALUE, "metric", "time") else general
    return general if is_main else None


def stated_direction(stated: Record, key: str, *, is_main: bool) -> Better | None:
    """The direction that fields such as `better` or `lower_is_better` give to this key."""
    for name, given in stated.items():
        field = given.get(key) if isinstance(given, dict) else given if is_main else None
        answer = str(field).strip().lower()
        if plain(name) in _DIRECTION:
            side = _SIDE_IS_BETTER.fullmatch(plain(answer))
            if found := _SIDES.get(side[1] if side else answer):
                return found
        elif side := _SIDE_IS_BETTER.fullmatch(plain(name)):
            if answer in ("true", "yes", "1"):
                return _SIDES[side[1]]
            if answer in ("false", "no", "0"):
                return "lower" if _SIDES[side[1]] == "higher" else "higher"
    return None
