"""Takes a run's points into a series, with what people accepted and what was already told."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from bot.numbers import levels
from bot.numbers.detector import Criteria, DetectorState, SeriesSummary
from bot.numbers.levels import LASTING, USUAL, level_of
from bot.numbers.parts import is_due_to_new_parts
from bot.numbers.records import Acceptance, Shift
from bot.numbers.shifts import accept, advance

SHIFTS_KEPT = 100  # of one series
NO_POINTS = SeriesSummary((), DetectorState())

Points = Sequence[tuple[int, float]]  # run numbers and values, oldest first


def follow(
    summary: SeriesSummary,
    points: Iterable[tuple[int, float]],
    criteria: Criteria,
    series: str,
    accepted: Sequence[Acceptance] = (),
    parts: Callable[[], Points] = tuple,
) -> SeriesSummary:
    """Takes more points into the series with this id, and applies the levels that were accepted.

    `parts` gives the first point of each part of a total. What a new one explains is a new level.
    """
    state, shifts, back_in = summary.state, list(summary.shifts), summary.back_in
    for run, value in points:
        is_first, was_regressed = not state.runs, bool(state.fall or state.alarm)
        state, shift = advance(state, run, value, criteria)
        shifts += [shift] if shift else []
        back_in = run if was_regressed and not state.regression else back_in
        if (
            not was_regressed
            and state.regression
            and is_due_to_new_parts(state.regression, parts())
        ):
            state = accept(state)
        if (worse := state.regression) and any(
            # The second test serves a history that begins only after a limit was accepted.
            one.run <= run and (one.covers(series, worse) or (is_first and series in one.series))
            for one in accepted
        ):
            state = accept(state)
    # The run at which a level was accepted may have given this series no value.
    if state.regression and is_accepted(series, state.regression, accepted):
        state = accept(state)
    return SeriesSummary(tuple(shifts[-SHIFTS_KEPT:]), state, back_in)


def is_accepted(series: str, worse: Shift, accepted: Iterable[Acceptance]) -> bool:
    return any(one.covers(series, worse) for one in accepted)


def continues(state: DetectorState, points: Points) -> bool:
    """Whether these points change nothing that the detector has taken in."""
    seen = dict(zip(state.runs, state.values, strict=True))
    last = state.runs[-1] if state.runs else -1
    return all(seen.get(run, 0) == value for run, value in points if run <= last)


def with_open_regression(state: DetectorState, told: Shift, criteria: Criteria) -> DetectorState:
    """Puts a regression back into a state that was made afresh, unless a value has been back.

    The points from before the regression may be gone, and then the bad level looks usual.
    """
    found, told = state.regression, _with_levels(told, state)
    began_by = told.noticed if told.or_later else told.since
    if told.measured_after is None or (found and found.since <= began_by):
        return state
    points = zip(state.runs, state.values, strict=True)
    later = [value for run, value in points if run >= told.since]
    if told.kind == "limit":
        never_back = later and state.alarm and all(map(criteria.is_past_limit, later))
        return replace(state, alarm=replace(told, after=later[-1])) if never_back else state
    sigma = levels.noise(state.level, state.earlier_noise)
    if not later or _has_been_back(later, told, criteria, sigma):
        return state
    fall = replace(told, after=level_of(state.level[-USUAL:]))
    again = state.fall and found
    return replace(state, fall=fall, evidence=levels.CERTAIN, again=again, earlier_noise=sigma)


def _with_levels(told: Shift, state: DetectorState) -> Shift:
    """Gives an unread regression its levels again, if enough points from before it are left."""
    if told.kind != "unread":
        return told
    start = sum(run < told.since for run in state.runs)
    if not LASTING <= start < len(state.runs):
        return told
    before, after = state.values[:start][-USUAL:], state.values[start:][:LASTING]
    step = replace(told, kind="step", last_before=None if told.or_later else state.runs[start - 1])
    return replace(step, before=level_of(before), after=level_of(after))


def _has_been_back(values: Sequence[float], told: Shift, criteria: Criteria, sigma: float) -> bool:
    """Whether three values in a row, or the last of only a few, were back at the old level."""
    noise = min(sigma, abs(told.after - told.before) / 2)
    margin = max(criteria.tolerance * abs(told.before), noise)
    threes = (values[start : start + LASTING] for start in range(len(values) - LASTING + 1))
    reached = map(level_of, threes) if len(values) > LASTING else values[-1:]
    return any(
        abs(level - told.before) <= margin or not criteria.is_worse(level, told.before)
        for level in reached
    )


def can_be_followed(told: Shift, summary: SeriesSummary) -> bool:
    """Whether the series can show that a regression is over. That takes its old level."""
    state = summary.state
    if not state.runs or state.runs[-1] < told.since:
        return False
    was_found_again = any(one.worse and one.since <= told.noticed for one in summary.shifts)
    return was_found_again or _with_levels(told, state).kind != "unread"
