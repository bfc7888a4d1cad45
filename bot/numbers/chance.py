"""Holds back the regressions that chance could explain, when a watch has many series."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from math import log10, sqrt

from bot.numbers import levels
from bot.numbers.detector import MEMORY, DetectorState
from bot.numbers.jumps import beyond_jumps, has_two_levels
from bot.numbers.levels import KNOWN, LASTING, SURE, USUAL, LevelChange, level_of
from bot.numbers.records import Shift

FEW = 20  # series in a watch, up to which every regression is told as soon as it is found
TOGETHER = 3  # series that drop in the same run, which is no chance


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
    jumping = sum(has_two_levels(state.values) for state in states.values()) if clear else 0
    return beyond_jumps(clear, jumping) if jumping > FEW else list(clear)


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
