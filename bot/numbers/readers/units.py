"""Knows units: how they are spelled, and which ones convert into each other."""

import re
from dataclasses import replace
from functools import lru_cache

from bot.numbers.readings import Value

_SECONDS = {
    "ps": 1e-12,
    **dict.fromkeys(("ns", "nsec", "nanosecond"), 1e-9),
    **dict.fromkeys(("us", "usec", "microsecond"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millisecond"), 1e-3),
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("min", "minute"), 60.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
}
_PREFIXES = {
    **{"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15},
    **{"kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12},
    **{"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30, "ti": 2.0**40},
}
AMOUNT = re.compile(rf"({'|'.join(_PREFIXES)}) ?(b|byte|bit|flop|op|tok|token|req|request|hz)s?")
_SYNONYMS = {"b": "byte", "token": "tok", "request": "req"}
RATE = re.compile(r"[kmgtp]?(flops|hz|ops|bps)|qps|rps|tps|fps|iops")
_OTHER_SPELLINGS = {
    **dict.fromkeys(("millis", "milli", "millisec", "millisecs"), "ms"),
    **dict.fromkeys(("micros", "micro", "microsec", "microsecs"), "us"),
    **dict.fromkeys(("nanos", "nano", "nanosec", "nanosecs"), "ns"),
    **dict.fromkeys(("pct", "percent"), "%"),
}
_ITERATION = ("iter", "it", "op", "iteration", "call")
_TRAILING = re.compile(
    r"\s?[(\[]([^()\[\]]{1,20})[)\]]$|[_ .]([^\W_]{1,12}(?:_per_\w{1,8}|/\w{1,8})?)$"
)


def _parts(unit: str, most_cuts: int = 0) -> list[str]:
    """What stands before and after each `/` or `per`."""
    return re.split(r"/|[ _]per[ _]", re.sub(r"(?i)(?<=b)ps$", "/s", unit), maxsplit=most_cuts)


def _simple(unit: str) -> tuple[str, float]:
    word = unit.strip().casefold().replace("μ", "u")
    for spelling in (word, word.removesuffix("s")):
        if spelling in _SECONDS:
            return "s", _SECONDS[spelling]
    if not (amount := AMOUNT.fullmatch(word)):
        return word.removesuffix("s"), 1.0
    kind, size = _SYNONYMS.get(amount[2], amount[2]), _PREFIXES[amount[1]]
    is_bits = kind == "bit" or (unit.strip().endswith("b") and not unit.islower())  # Gb, not GB
    return ("byte", size / 8) if is_bits else (kind, size)


@lru_cache(maxsize=4096)
def measure(unit: str) -> tuple[str, float]:
    """What a unit measures and how large it is: `kB/s` gives ("byte/s", 1000)."""
    top, *rest = _parts(unit, most_cuts=1)
    kind, size = _simple(top)
    if not rest or (kind == "s" and rest[0].strip().lower() in _ITERATION):
        return kind, size
    per_kind, per_size = _simple(rest[0])
    return f"{kind}/{per_kind}", size / per_size


def in_unit(value: Value, unit: str | None) -> Value | None:
    """Brings a value to its series' earlier unit. None if the two measure different things.

    If either has no unit, the number is taken as it is.
    """
    if value.unit == unit:
        return value
    if not value.unit or not unit:
        return replace(value, unit=unit)
    (kind, size), (wanted_kind, wanted_size) = measure(usual(value.unit)), measure(usual(unit))
    if kind != wanted_kind:
        return None
    return replace(value, value=float(f"{value.value * size / wanted_size:.15g}"), unit=unit)


@lru_cache(maxsize=2**16)
def split_unit(name: str) -> tuple[str, str | None]:
    """Takes the unit off the end of a name such as `TTFT (ms)` or `latency_us`, if it has one.

    The ids of stored series depend on this, so it must not change. `unit_in` knows more spellings.
    """
    if not (end := _TRAILING.search(name, max(0, len(name) - 30))):
        return name, None
    unit = end[1] or end[2]
    if end[2] and unit.lower() in ("min", "h", "b", "ps", "second"):  # more often just words
        return name, None
    kind = measure(unit)[0]
    is_unit = kind in ("s", "byte", "%") or kind.endswith("/s") or RATE.fullmatch(unit.lower())
    return (name[: end.start()], unit) if is_unit else (name, None)


def usual(unit: str) -> str:
    """A unit's usual spelling: `millis` is `ms`."""
    return _OTHER_SPELLINGS.get(unit.strip().lower(), unit)


@lru_cache(maxsize=4096)
def is_time(unit: str) -> bool:
    """Whether a unit is a time, or a time for each of something."""
    return measure(usual(unit))[0].partition("/")[0] == "s"


@lru_cache(maxsize=4096)
def is_rate(unit: str) -> bool:
    """Whether a unit counts something for each span of time, as `tok/s/GPU` does."""
    top, *per = _parts(unit.strip())
    return not is_time(top) and (
        bool(RATE.fullmatch(top.lower())) or any(is_time(one.rpartition(" ")[2]) for one in per)
    )


def is_known(unit: str) -> bool:
    kind = measure(usual(unit))[0].partition("/")[0]
    return kind in ("s", "byte", "%") or is_rate(unit)
