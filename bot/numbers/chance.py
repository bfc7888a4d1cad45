"""Holds back the regressions that chance could explain, when a watch has many series."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise, takewhile
from math import comb, lgamma, log, log10, sqrt

from bot.config.metrics import DEFAULT_TOLERANCE
from bot.numbers import levels
from bot.numbers.detector import MEMORY, DetectorState
from bot.numbers.levels import KNOWN, LASTING, SURE, USUAL, LevelChange, level_of
from bot.numbers.records import Shift

FEW = 20  # series in a watch, up to which every regression is told as soon as it is found
TOGETHER = 3  # series that drop in the same run, which is no chance
RISK = 0.02  # of a false regression in one run, from all the series that jump between two levels


def worth_telling(states: Mapping[str, DetectorState]) -> list[str]:
    """The keys of the regressed series that are told now. The others wait until they are clearer.

    Among many series some will stray by chance, so the more there are, the more a shift must show.
    """
    regressed = {key: state for key, state in states.items() if state.regression}
    if len(states) <= FEW:
        return list(regressed)
    evidence_needed = SURE * (1 + log10(len(states)) / 2)
    drops = Counter(state.alarm.since for state in regressed.values() if state.alarm)

    @cache
    def steady_points_needed() -> float:
        """The more series have odd nights, the longer one must have had none to be trusted."""
        return 4 * sqrt(sum(map(_has_odd_nights, states.values())))

    def is_clear(state: DetectorState) -> bool:
        fall, alarm = state.fall, state.alarm
        if fall and (state.evidence >= evidence_needed or _has_lasted(state, fall)):
            return True
        if not alarm:
            return False
        is_sure = alarm.kind == "limit" or drops[alarm.since] >= TOGETHER
        return is_sure or _is_no_odd_spell(state, alarm, steady_points_needed())

    clear = {key: state for key, state in regressed.items() if is_clear(state)}
    jumping = sum(_has_two_levels(state.values) for state in states.values()) if clear else 0
    if jumping <= FEW:
        return list(clear)
    onsets = Counter(one.since for state in clear.values() if (one := state.regression))
    return [
        key
        for key, state in clear.items()
        if (worse := state.regression) and _is_no_jump(state, worse, jumping, onsets[worse.since])
    ]


def _has_two_levels(values: Sequence[float]) -> bool:
    """Whether a series goes to and fro between two levels, as it may on two kinds of runner."""
    inner = sorted(values)[1:-1]  # a single odd night is no level
    low, high = max(pairwise(inner), key=lambda pair: pair[1] - pair[0], default=(0.0, 0.0))
    if levels.is_tolerated(low, high, DEFAULT_TOLERANCE):
        return False
    is_wide = high - low > (inner[-1] - inner[0]) * 2 / 3
    return is_wide and len(list(groupby(value > low for value in values))) > 3


def _is_no_jump(state: DetectorState, worse: Shift, jumping: int, together: int) -> bool:
    """Whether a regression is more than a streak of bad luck in one of the `jumping` series.

    Any series may be such a one that has yet to show it, and then its bad nights fall in any
    order. `together` counts the regressions that began in the same run as this one.
    """
    gap = worse.after - worse.before
    if worse.kind == "limit" or not gap:
        return True
    is_bad = [(value - worse.before) / gap > 0.25 for value in state.values]
    streak = len(list(takewhile(bool, reversed(is_bad))))
    if streak >= USUAL:
        return True
    expected = jumping * comb(sum(is_bad), streak) / comb(len(is_bad), streak)
    return together * log(expected) - lgamma(together + 1) < log(RISK)  # Poisson's tail


def _has_lasted(state: DetectorState, fall: Shift) -> bool:
    """Whether a faint fall has become a level, and stands out against that level's own noise."""
    if state.age < USUAL:
        return False
    old_points = USUAL if len(state.runs) == MEMORY else len(state.runs) - state.points_since(fall)
    gap, sigma = fall.after - fall.before, levels.noise(state.level)
    return levels.standard_errors(gap, sigma, max(old_points, 1), USUAL) >= SURE


def _has_odd_nights(state: DetectorState) -> bool:
    earlier = state.level[:-LASTING]
    ends = (min(earlier), max(earlier)) if earlier else ()
    return any(levels.is_sudden(level_of(earlier), value) for value in ends)


def _is_no_odd_spell(state: DetectorState, drop: Shift, steady_points_needed: float) -> bool:
    """Whether a drop has lasted longer than this series' past can explain."""
    nights = state.points_since(drop)
    earlier = state.values[: len(state.values) - nights]
    if levels.odd_spells(earlier, LevelChange(nights, drop.before, drop.after)):
        return nights > LASTING
    return len(earlier) >= steady_points_needed or nights >= LASTING + (len(earlier) < KNOWN)
