"""Finds the unit in the name of a key or a column, wherever and however it is written there."""

import re
from functools import lru_cache

from bot.numbers.readers.units import AMOUNT, RATE, is_known, is_rate, is_time, usual

_WORD = re.compile(r"[^\W_]+|[%/]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_BRACKETED = re.compile(r"[(\[](?:in )?([^()\[\]]{1,24})[)\]]")
_STATISTIC = re.compile(r"mean|avg|average|median|min|max|total|std\w*|p\d+|\d+|best|peak")
_COUNTED = re.compile(
    r"(tok|token|sample|image|img|item|it|iter|req|request|op|step|frame|msg|row|elem|query)s?"
)


@lru_cache(maxsize=2**16)
def unit_in(name: str) -> str | None:
    """The unit in a name such as `time (ms) mean`, `latencyUs`, `bw_gb_s` or `tokens_per_sec`."""
    tail = name[-80:]
    if bracketed := next(filter(is_known, reversed(_BRACKETED.findall(tail))), None):
        return usual(bracketed)
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", tail))
    while words and _STATISTIC.fullmatch(words[-1].lower()) and not _ends_in_per(words[:-1]):
        words.pop()
    if not words or len(words[-1]) > 12:
        return None
    parts = [words.pop()]
    if _ends_in_per(words[:-1]):  # as in `time_per_output_token` and `tokens_per_gpu_sec`
        is_counted = _COUNTED.fullmatch(words[-3].lower()) and parts[0].lower().startswith("s")
        if is_counted or not is_time(parts[0]):
            parts = [f"{words.pop()} {parts[0]}"]
    while _ends_in_per(words):
        words.pop()
        parts.insert(0, words.pop())
    if len(parts) > 1:
        unit, is_bits = "/".join(parts), parts[0].lower() in ("bit", "bits")
        return unit if is_rate(unit) or (is_known(unit) and not is_bits) else None
    return _one_word_unit(parts[0], words[-1] if words else "")


def _ends_in_per(words: list[str]) -> bool:
    return len(words) > 1 and words[-1].lower() in ("per", "/")


def _one_word_unit(word: str, before: str) -> str | None:
    """The unit that a name's last word is, if any. `before` is the word before it."""
    lower = word.lower()
    is_amount = _COUNTED.fullmatch(before.lower()) or AMOUNT.fullmatch(before.lower())
    if (
        lower in ("s", "sec")
        and is_amount
        and not re.fullmatch("step|iter|request|op|query", before.lower())
    ):
        return f"{before}/{word}"  # a slash cannot stand in a key
    is_only_a_word = lower in ("min", "h", "b", "ps", "second", "micro", "nano") or (
        not before and not RATE.fullmatch(lower) and lower not in ("ms", "us", "ns", "seconds")
    )
    return usual(word) if is_known(word) and not is_only_a_word else None
