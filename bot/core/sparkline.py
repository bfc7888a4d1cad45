"""Draws a series and its figures as text, for the terminal and for issues."""

from collections.abc import Sequence
from statistics import median

_BARS = "▁▂▃▄▅▆▇█"
_LEAST_SPAN = 0.1  # of the level, so that a little noise does not look like a cliff


def sparkline(values: Sequence[float | None], width: int = 40) -> str:
    """A bar for each value, and a dot for a missing one. A longer series is drawn by medians."""
    count = min(width, len(values))
    slices = (
        values[n * len(values) // count : (n + 1) * len(values) // count] for n in range(count)
    )
    present = ([value for value in part if value is not None] for part in slices)
    heights = [median(part) if part else None for part in present]
    known = [height for height in heights if height is not None] or [0]
    middle = (min(known) + max(known)) / 2
    span = max(max(known) - min(known), abs(middle) * _LEAST_SPAN) or 1
    return "".join(
        "·" if height is None else _BARS[round(((height - middle) / span + 0.5) * (len(_BARS) - 1))]
        for height in heights
    )


def figure(number: float, digits: int = 6) -> str:
    """A number with that many significant digits, or whole if it has more before the point."""
    return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e12 else f"{number:.{digits}g}"


def percent(part: int, whole: int) -> int:
    """A share, which is 0 only for none and 100 only for all."""
    return min(max(round(100 * part / max(whole, 1)), int(part > 0)), 100 - int(part < whole))
