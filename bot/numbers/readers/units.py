"""Knows units: which ones convert into each other, and which way is good for a measurement."""

import re
from dataclasses import replace
from functools import lru_cache

from bot.config.metrics import Better
from bot.numbers.records import Value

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
_AMOUNT = re.compile(rf"({'|'.join(_PREFIXES)}) ?(b|byte|bit|flop|op|tok|token|req|request|hz)s?")
_SYNONYMS = {"b": "byte", "token": "tok", "request": "req"}
_RATE = re.compile(r"[kmgtp]?(flops|hz|ops|bps)|qps|rps|tps|fps|iops")
_ITERATION = ("iter", "it", "op", "iteration", "call")
_TRAILING = re.compile(
    r"\s?[(\[]([^()\[\]]{1,20})[)\]]$|[_ .]([^\W_]{1,12}(?:_per_\w{1,8}|/\w{1,8})?)$"
)

_ALWAYS_LOWER = (
    r"errors?|err|fail(ed|ures?)?|loss|perplexity|ppl|wer|cer|miss(es)?|dropped|timeouts"
)
_HIGHER = (
    r"throughput|tput|goodput|bandwidth|bw|busbw|algbw|speed|speedup|[gtp]?flops|qps|rps|tps|fps|"
    r"iops|accuracy|acc|score|f1|auc|bleu|rouge\w*|precision|recall|exact match|pass(ed)?|"
    r"acceptance|success|hit|coverage|efficiency|mfu|free|per (s|sec|second)"
)
_LOWER = (
    r"latency|lat|time|duration|elapsed|runtime|ttft|tpot|itl|e2el|overhead|memory|mem|rss|vram|"
    r"alloc\w*|cycles|instructions|cpu load|cost|mse|rmse|mae|bits per byte"
)
_BAD = re.compile(rf"\b({_ALWAYS_LOWER})\b")
_WORDS = re.compile(rf"\b(?:(?P<higher>free memory|{_HIGHER})|{_ALWAYS_LOWER}|{_LOWER})\b")


def _simple(unit: str) -> tuple[str, float]:
    word = unit.strip().casefold().replace("μ", "u")
    for spelling in (word, word.removesuffix("s")):
        if spelling in _SECONDS:
            return "s", _SECONDS[spelling]
    if not (amount := _AMOUNT.fullmatch(word)):
        return word.removesuffix("s"), 1.0
    kind, size = _SYNONYMS.get(amount[2], amount[2]), _PREFIXES[amount[1]]
    is_bits = kind == "bit" or (unit.strip().endswith("b") and not unit.islower())  # Gb, not GB
    return ("byte", size / 8) if is_bits else (kind, size)


@lru_cache(maxsize=4096)
def measure(unit: str) -> tuple[str, float]:
    """What a unit measures and how large it is: `kB/s` gives ("byte/s", 1000)."""
    top, *rest = re.split(r"/|[ _]per[ _]", re.sub(r"(?i)(?<=b)ps$", "/s", unit), maxsplit=1)
    kind, size = _simple(top)
    if not rest or (kind == "s" and rest[0].strip().lower() in _ITERATION):
        return kind, size
    per_kind, per_size = _simple(rest[0])
    return f"{kind}/{per_kind}", size / per_size


def in_unit(value: Value, unit: str | None) -> Value | None:
    """Brings a value to its series' earlier unit. None if the two measure different things.

    If either has no unit, the number is taken as it is.
    """
    if value.unit == unit or not value.unit or not unit:
        return replace(value, unit=unit)
    (kind, size), (wanted_kind, wanted_size) = measure(value.unit), measure(unit)
    if kind != wanted_kind:
        return None
    return replace(value, value=float(f"{value.value * size / wanted_size:.15g}"), unit=unit)


@lru_cache(maxsize=4096)
def split_unit(name: str) -> tuple[str, str | None]:
    """Takes the unit off the end of a name such as `TTFT (ms)` or `latency_us`, if it has one."""
    if not (end := _TRAILING.search(name, max(0, len(name) - 30))):
        return name, None
    unit = end[1] or end[2]
    if end[2] and unit.lower() in ("min", "h", "b", "ps", "second"):  # more often just words
        return name, None
    kind = measure(unit)[0]
    is_unit = kind in ("s", "byte", "%") or kind.endswith("/s") or _RATE.fullmatch(unit.lower())
    return (name[: end.start()], unit) if is_unit else (name, None)


@lru_cache(maxsize=4096)
def direction(name: str, unit: str | None) -> Better | None:
    """Which way is good, by the unit, or else by the last word of the name that tells."""
    kind = measure(unit)[0] if unit else ""
    if kind == "s" or kind.startswith("s/"):
        return "lower"
    if kind.endswith("/s") or _RATE.fullmatch((unit or "").lower()):
        return "lower" if _BAD.search(kind) else "higher"
    if is_setting(name):
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", f"{name} {unit or ''}").lower()
    if found := list(_WORDS.finditer(words)):
        return "higher" if found[-1]["higher"] else "lower"
    return "lower" if kind == "byte" else None


def is_setting(name: str) -> bool:
    """Whether a name ends in a word like `_gpu_count`, as dashboards call a run's settings."""
    return name.rpartition(" ")[2].startswith("_")
