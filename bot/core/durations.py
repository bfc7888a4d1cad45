"""Durations as people write them: `90m`, `1h30m`, `2 days`."""

import re
from datetime import timedelta

LONGEST = timedelta(days=3650)
_UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        604800: "w wk week weeks",
    }.items()
    for name in names.split()
}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?([a-z]+)(?:,? and |,? ?)")


def parse_duration(text: str) -> timedelta:
    """Raises ValueError. A bare number is refused, since its unit would be a guess."""
    words = " ".join(text.lower().split())
    parts = _PART.findall(words)
    if not parts or _PART.sub("", words) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{text!r} is not a duration; write it with a unit, like 90m, 1h30m or 2d")
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if not 0 < seconds <= LONGEST.total_seconds():
        raise ValueError(f"{text!r} is out of range; a duration is above zero and within 10 years")
    return timedelta(seconds=seconds)


def format_duration(span: timedelta) -> str:
    """Its two largest units: `1d 3h`, `45m`."""
    left = max(0, int(span.total_seconds()))
    parts: list[str] = []
    for unit in "dhms":
        amount, left = divmod(left, _UNITS[unit])
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(filter(None, parts[:2])) or "0s"
