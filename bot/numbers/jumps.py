"""Tells a regression from a streak of bad nights in a series that jumps between two levels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise, takewhile
from math import comb, lgamma, log

from bot.config.metrics import DEFAULT_TOLERANCE
from bot.numbers import levels
from bot.numbers.detector import DetectorState
from bot.numbers.levels import USUAL
from bot.numbers.records import Shift

RISK = 0.02  # of a false regression in one run, from all the series that jump between two levels


def beyond_jumps(regressed: Mapping[str, DetectorState], jumping: int) -> list[str]:
    """The keys of the regressions that luck cannot explain, where so many series are `jumping`."""
    worse = {key: state.regression for key, state in regressed.items() if state.regression}
    onsets = Counter(one.since for one in worse.values())
    return [
        key
        for key, one in worse.items()
        if _is_no_jump(regressed[key].values, one, jumping, onsets[one.since])
    ]


def has_two_levels(values: Sequence[float]) -> bool:
    """Whether a series goes to and fro between two levels, as it may on two kinds of runner."""
    inner = sorted(values)[1:-1]  # a single odd night is no level
    low, high = max(pairwise(inner), key=lambda pair: pair[1] - pair[0], default=(0.0, 0.0))
    if levels.is_tolerated(low, high, DEFAULT_TOLERANCE):
        return False
    is_wide = high - low > (inner[-1] - inner[0]) * 2 / 3
    return is_wide and len(list(groupby(value > low for value in values))) > 3


def _is_no_jump(values: Sequence[float], worse: Shift, jumping: int, together: int) -> bool:
    """Whether a regression is more than a streak of bad luck in one of the `jumping` series.

    Any series may be such a one that has yet to show it, and then its bad nights fall in any
    order. `together` counts the regressions that began in the same run as this one.
    """
    gap = worse.after - worse.before
    if worse.kind == "limit" or not gap:
        return True
    is_bad = [(value - worse.before) / gap > 0.25 for value in values]
    streak = len(list(takewhile(bool, reversed(is_bad))))
    if streak >= USUAL:
        return True
    expected = jumping * comb(sum(is_bad), streak) / comb(len(is_bad), streak)
    return together * log(expected) - lgamma(together + 1) < log(RISK)  # Poisson's tail
