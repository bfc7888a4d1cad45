"""Follows a series one run at a time, and says when its level shifts and what is still regressed.

`advance` takes one value into a `DetectorState`, which is small and can be stored as JSON. `judge`
folds a whole series with it, so a backtest tells exactly what the bot would have told.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import isfinite

from bot.numbers import levels
from bot.numbers.detector import Criteria, DetectorState, SeriesSummary
from bot.numbers.levels import (
    COLLAPSE,
    KNOWN,
    LASTING,
    SUDDEN,
    USUAL,
    LevelChange,
    level_of,
)
from bot.numbers.records import Shift


def judge(points: Iterable[tuple[int, float | None]], criteria: Criteria) -> SeriesSummary:
    """Judges a series of (run, value), oldest first."""
    state, shifts = DetectorState(), []
    for run, value in points:
        state, shift = advance(state, run, value, criteria)
        if shift:
            shifts.append(shift)
    return SeriesSummary(tuple(shifts), state)


def advance(
    state: DetectorState, run: int, value: float | None, criteria: Criteria
) -> tuple[DetectorState, Shift | None]:
    """Takes in one run's value. Returns the new state, and the shift that this run reveals.

    A failed measurement is no point, and neither is a run that is not newer than the last.
    """
    if value is None or not isfinite(value) or (state.runs and run <= state.runs[-1]):
        return state, None
    if _is_failed_zero(state, value, criteria):
        return _after_failed_zero(state, run, value, criteria)
    old = _without_zero_level(state, value, criteria)
    state = old.with_point(run, value)
    shift = _step(state, criteria) or _slide(state, criteria)
    if shift:
        state = _at_new_level(state, shift)
    state = _with_fall(state, shift, criteria)
    state, sudden = _with_alarm(state, criteria)
    told = [one.since for one in (old.alarm, old.again) if one]
    if shift and shift.worse and shift.since <= max(told, default=-1):
        shift = None  # it only confirms what an alarm has told
    shift = shift or sudden
    if not state.regression:
        return (replace(state, again=None) if state.again else state), shift
    if shift and shift.worse and old.regression and shift.since > state.regression.since:
        state = replace(state, again=shift)
    return state, shift


def accept(state: DetectorState) -> DetectorState:
    """Takes the present level as the baseline. A state with no regression stays as it is."""
    if not state.regression:
        return state
    latest = max(filter(None, (state.alarm, state.again)), key=lambda one: one.since, default=None)
    if latest and 0 < state.points_since(latest) < len(state.level) and latest.kind != "slide":
        state = _at_new_level(state, latest)
    limit_accepted = state.limit_accepted or state.alarm is not None
    return replace(
        state, fall=None, evidence=0.0, alarm=None, again=None, limit_accepted=limit_accepted
    )


def _is_failed_zero(state: DetectorState, value: float, criteria: Criteria) -> bool:
    """Whether a value is a zero where a time or a rate was, and more than rounding away from it."""
    is_zero = value <= 0 and criteria.is_time_or_rate and bool(state.values)
    return is_zero and levels.is_above_rounding(level_of(state.level[-USUAL:]))


def _after_failed_zero(
    state: DetectorState, run: int, value: float, criteria: Criteria
) -> tuple[DetectorState, Shift | None]:
    """A failed measurement stays out of the level, but a limit applies to it."""
    if state.alarm or state.limit_accepted or not criteria.is_past_limit(value):
        return state, None
    alarm = Shift(run, run, state.runs[-1], level_of(state.level[-USUAL:]), value, True, "limit")
    return replace(state, alarm=alarm, again=alarm if state.fall else None), alarm


def _without_zero_level(state: DetectorState, value: float, criteria: Criteria) -> DetectorState:
    """Forgets the zeros of a time or a rate, once a real value shows that they were failures."""
    is_real = levels.is_above_rounding(value)
    if not (is_real and criteria.is_time_or_rate and state.values) or level_of(state.level) > 0:
        return state
    if min(state.values) < -1:  # a difference of two times, for which zero is a value like any
        return state
    points = zip(state.runs, state.values, strict=True)
    return judge(((run, one) for run, one in points if one > 0), criteria).state


def _shift(state: DetectorState, change: LevelChange, criteria: Criteria) -> Shift:
    return Shift(
        since=state.runs[-change.length],
        noticed=state.runs[-1],
        last_before=state.runs[-change.length - 1] if change.length < len(state.runs) else None,
        before=change.before,
        after=change.after,
        worse=criteria.is_worse(change.after, change.before),
    )


def _step(state: DetectorState, criteria: Criteria) -> Shift | None:
    step = levels.find_step(state.level, criteria.tolerance, state.earlier_noise)
    if not step:
        return None
    # A recovery always goes where the series has been, so older visits are not held against it.
    is_recovery = state.fall and criteria.is_worse(step.before, step.after)
    lasts = levels.outlasts_visits(state.level if is_recovery else state.values, step)
    return _shift(state, step, criteria) if lasts else None


def _slide(state: DetectorState, criteria: Criteria) -> Shift | None:
    """Compares the latest points with the level's first.

    A machine's speed drifts by itself, so a slide must be twice as large as a step.
    """
    if state.age < USUAL + KNOWN:
        return None
    latest = state.values[-KNOWN:]
    before, after = level_of(state.origin), level_of(latest)
    if levels.is_tolerated(before, after, 2 * criteria.tolerance):
        return None
    if not levels.stands_out(latest, before, USUAL, 2 * levels.noise(state.level)):
        return None
    if not levels.outlasts_visits(state.origin + latest, LevelChange(KNOWN, before, after)):
        return None
    length = levels.points_at_new_level(state.level, before, after)
    shift = _shift(state, LevelChange(length, before, after), criteria)
    # The cause may lie anywhere after the level's first points.
    last_before = min(run for run in (state.origin_run, shift.last_before) if run is not None)
    return replace(shift, kind="slide", last_before=last_before)


def _drop(state: DetectorState, criteria: Criteria) -> Shift | None:
    """A large fall of two runs, in a series that has not had two such spells lately."""
    drop = levels.find_drop(state.level, criteria.tolerance, state.earlier_noise)
    if not drop or not criteria.is_worse(drop.after, drop.before):
        return None
    if levels.odd_spells(state.values[:-2], drop) >= 2:
        return None
    is_collapse = levels.is_collapse(drop.before, drop.after)
    return replace(_shift(state, drop, criteria), kind="collapse" if is_collapse else "step")


def _at_new_level(state: DetectorState, shift: Shift) -> DetectorState:
    age = KNOWN if shift.kind == "slide" else state.points_since(shift)
    scale = min(abs(shift.after / shift.before), COLLAPSE) if shift.before else 1
    return replace(
        state,
        age=age,
        origin=state.values[-age:],
        origin_run=state.runs[-1],
        earlier_noise=levels.noise(state.level[:-age], state.earlier_noise) * scale,
    )


def _with_fall(state: DetectorState, shift: Shift | None, criteria: Criteria) -> DetectorState:
    """Opens, updates or ends the lasting regression. Its `before` never moves."""
    fall = state.fall or (shift if shift and shift.worse else None)
    if not fall:
        return state
    if (alarm := state.alarm) and not state.fall:  # the regression began with the earlier of them
        fall = alarm if alarm.since < fall.since else replace(fall, noticed=alarm.noticed)
        fall = replace(fall, kind="step") if fall.kind == "limit" and fall.last_before else fall
    latest = state.level[-USUAL:]
    level, sigma = level_of(latest), levels.noise(state.level, state.earlier_noise)
    gap = abs(level - fall.before)
    margin = max(criteria.tolerance * abs(fall.before), sigma)
    if not shift:
        margin /= 2  # or a fall just past the tolerance would end by chance
    if state.fall and (gap <= margin or not criteria.is_worse(level, fall.before)):
        return replace(state, fall=None, evidence=0.0)
    old_points = min(max(len(state.runs) - state.points_since(fall), LASTING), USUAL)
    evidence = max(state.evidence, levels.standard_errors(gap, sigma, old_points, len(latest)))
    return replace(state, fall=replace(fall, after=level), evidence=evidence)


def _with_alarm(state: DetectorState, criteria: Criteria) -> tuple[DetectorState, Shift | None]:
    """Raises, updates or ends the alarm. Also returns the drop or passed limit that is new."""
    value, drop = state.values[-1], _drop(state, criteria)
    past_limit = criteria.is_past_limit(value)
    if state.limit_accepted and not past_limit:
        state = replace(state, limit_accepted=False)
    past_limit = past_limit and not state.limit_accepted
    if alarm := state.alarm:
        is_still_down = (
            alarm.kind != "limit"
            and criteria.is_worse(value, alarm.before)
            and levels.is_sudden(alarm.before, value, SUDDEN / 2)
        )
        is_further = drop and drop.since > alarm.since
        if past_limit or is_still_down:
            kept = replace(alarm, after=value, kind="limit" if past_limit else alarm.kind)
            return replace(state, alarm=kept), drop if is_further else None
        state = replace(state, alarm=None)
    if not past_limit or criteria.limit is None:
        return (replace(state, alarm=drop) if drop else state), drop
    earlier = state.level[:-1]
    before = level_of(earlier[-USUAL:]) if earlier else criteria.limit
    passed = drop or _shift(state, LevelChange(1, before, value), criteria)
    alarm = replace(passed, worse=True, kind="limit")
    # A regressed number that hovers around its limit is not told each time that it crosses it.
    has_crossed = state.fall and any(map(criteria.is_past_limit, earlier[-USUAL:]))
    return replace(state, alarm=alarm), None if has_crossed and not drop else alarm
