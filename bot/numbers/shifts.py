"""Follows a series one run at a time, and says when its level shifts and what is still regressed.

`advance` takes one value into a `Track`, which is small and can be stored as JSON. `judge` folds
a whole series with it, so a backtest tells exactly what the bot would have told.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from math import isfinite, log10

from bot.config.metrics import DEFAULT_TOLERANCE, Better
from bot.numbers import levels
from bot.numbers.levels import KNOWN, LASTING, USUAL, LevelChange, level_of
from bot.numbers.records import Shift

MEMORY = 60  # points kept of a series
COLLAPSE = 3  # times worse than the level; single nights twice as slow are common
FEW = 20  # series in a watch, up to which every regression is told as soon as it is found


@dataclass(frozen=True, slots=True)
class Rule:
    """What the config and the reader say about a series."""

    better: Better | None
    tolerance: float = DEFAULT_TOLERANCE
    limit: float | None = None

    def is_worse(self, value: float, than: float) -> bool:
        return value < than if self.better == "higher" else bool(self.better) and value > than


@dataclass(frozen=True, slots=True)
class Track:
    """All that is remembered of a series. A series begins as `Track()`."""

    runs: tuple[int, ...] = ()
    values: tuple[float, ...] = ()
    """The latest points."""
    age: int = 0
    """How many points the series has had at its current level."""
    origin: tuple[float, ...] = ()
    """The first points of the current level, against which a slide adds up."""
    origin_run: int | None = None
    """The run of the last point in `origin`."""
    earlier_noise: float | None = None
    """The noise of the level before, which serves until this one has enough points."""
    fall: Shift | None = None
    """The lasting shift for the worse that is not yet undone or accepted."""
    evidence: float = 0.0
    """The most standard errors that `fall` has measured."""
    alarm: Shift | None = None
    """A collapse or a passed limit, which holds only while the latest value is that bad."""
    limit_accepted: bool = False
    """A person has accepted a value past the limit, and none has been within it since."""

    @property
    def level(self) -> tuple[float, ...]:
        """The latest points of the current level."""
        return self.values[-self.age :]

    @property
    def regression(self) -> Shift | None:
        """What is wrong now: from the last good level to the present one."""
        if self.fall and self.alarm:
            return replace(self.fall, after=self.alarm.after, kind=self.alarm.kind)
        return self.fall or self.alarm


@dataclass(frozen=True)
class Judged:
    shifts: tuple[Shift, ...]
    """Every shift that was told, for better or worse, oldest first."""
    track: Track


def judge(
    points: Iterable[tuple[int, float | None]], rule: Rule, accepted: Iterable[int] = ()
) -> Judged:
    """Judges a series of (run, value), oldest first.

    `accepted` has the runs that were the latest when a person accepted the level.
    """
    track, shifts = Track(), []
    waiting = sorted(accepted, reverse=True)
    for run, value in points:
        while waiting and waiting[-1] < run:
            track = accept(track)
            waiting.pop()
        track, shift = advance(track, run, value, rule)
        if shift:
            shifts.append(shift)
    return Judged(tuple(shifts), accept(track) if waiting else track)


def advance(track: Track, run: int, value: float | None, rule: Rule) -> tuple[Track, Shift | None]:
    """Takes in one run's value. Returns the new track, and the shift that this run reveals.

    A missing value changes nothing, and neither does a run that is not newer than the last.
    """
    if value is None or not isfinite(value) or (track.runs and run <= track.runs[-1]):
        return track, None
    told = track.alarm
    track = _with_point(track, run, value)
    shift = _step(track, rule) or _slide(track, rule)
    if shift:
        track = _at_new_level(track, shift)
    track = _with_alarm(_with_fall(track, shift, rule), rule)
    if shift and not (told and shift.worse and shift.since <= told.since):
        return track, shift
    return track, None if told else track.alarm


def accept(track: Track) -> Track:
    """Takes the present level as the baseline. A track with no regression stays as it is."""
    if not track.regression:
        return track
    if track.alarm and _points_since(track, track.alarm) < len(track.level):
        track = _at_new_level(track, track.alarm)
    limit_accepted = track.limit_accepted or track.alarm is not None
    return replace(track, fall=None, evidence=0.0, alarm=None, limit_accepted=limit_accepted)


def regressions(tracks: Mapping[str, Track]) -> list[tuple[str, Shift]]:
    """The regressions to tell among all the series of one watch, by name, worst first.

    Among many series some will stray by chance. So the more there are, the clearer a shift must
    be, or else it waits until it has lasted. A collapse or a passed limit never waits.
    """
    needed = levels.SURE * (1 + log10(len(tracks) or 1) / 2)
    found = [
        (name, shift)
        for name, track in tracks.items()
        if (shift := track.regression)
        and (len(tracks) <= FEW or track.alarm or track.evidence >= needed or track.age >= USUAL)
    ]
    return sorted(found, key=lambda one: (-abs(one[1].percent or float("inf")), one[0]))


def _with_point(track: Track, run: int, value: float) -> Track:
    runs, values = (*track.runs[1 - MEMORY :], run), (*track.values[1 - MEMORY :], value)
    age = track.age + 1
    if age > USUAL:
        return replace(track, runs=runs, values=values, age=age)
    return replace(track, runs=runs, values=values, age=age, origin=values[-age:], origin_run=run)


def _shift(track: Track, step: LevelChange, rule: Rule) -> Shift:
    return Shift(
        since=track.runs[-step.length],
        noticed=track.runs[-1],
        last_before=track.runs[-step.length - 1] if step.length < len(track.runs) else None,
        before=step.before,
        after=step.after,
        worse=rule.is_worse(step.after, step.before),
    )


def _step(track: Track, rule: Rule) -> Shift | None:
    step = levels.find_step(track.level, rule.tolerance, track.earlier_noise)
    if not step:
        return None
    # A recovery always goes where the series has been, so older visits are not held against it.
    is_recovery = track.fall and rule.is_worse(step.before, step.after)
    lasts = levels.outlasts_visits(track.level if is_recovery else track.values, step)
    return _shift(track, step, rule) if lasts else None


def _slide(track: Track, rule: Rule) -> Shift | None:
    """Compares the latest points with the level's first. Machines drift too, so it asks double."""
    if track.age < USUAL + KNOWN:
        return None
    latest = track.values[-KNOWN:]
    before, after = level_of(track.origin), level_of(latest)
    if levels.is_tolerated(before, after, 2 * rule.tolerance):
        return None
    if not levels.stands_out(latest, before, USUAL, 2 * levels.noise(track.level)):
        return None
    if not levels.outlasts_visits(track.origin + latest, LevelChange(KNOWN, before, after)):
        return None
    length = levels.points_at_new_level(track.level, before, after)
    shift = _shift(track, LevelChange(length, before, after), rule)
    # The cause may lie anywhere after the level's first points.
    last_before = min(run for run in (track.origin_run, shift.last_before) if run is not None)
    return replace(shift, kind="slide", last_before=last_before)


def _points_since(track: Track, shift: Shift) -> int:
    return sum(run >= shift.since for run in track.runs)


def _at_new_level(track: Track, shift: Shift) -> Track:
    age = KNOWN if shift.kind == "slide" else _points_since(track, shift)
    scale = min(abs(shift.after / shift.before), COLLAPSE) if shift.before else 1
    return replace(
        track,
        age=age,
        origin=track.values[-age:],
        origin_run=track.runs[-1],
        earlier_noise=levels.noise(track.level[:-age], track.earlier_noise) * scale,
    )


def _with_fall(track: Track, shift: Shift | None, rule: Rule) -> Track:
    """Opens, updates or ends the lasting regression. Its `before` never moves."""
    fall = track.fall or (shift if shift and shift.worse else None)
    if not fall:
        return track
    if track.alarm and not track.fall:
        fall = replace(fall, noticed=track.alarm.noticed)
    latest = track.level[-USUAL:]
    level, sigma = level_of(latest), levels.noise(track.level, track.earlier_noise)
    gap = abs(level - fall.before)
    margin = max(rule.tolerance * abs(fall.before), sigma)
    if not shift:
        margin /= 2  # or a fall just past the tolerance would end by chance
    if track.fall and (gap <= margin or not rule.is_worse(level, fall.before)):
        return replace(track, fall=None, evidence=0.0)
    evidence = max(track.evidence, levels.standard_errors(gap, sigma, USUAL, len(latest)))
    return replace(track, fall=replace(fall, after=level), evidence=evidence)


def _with_alarm(track: Track, rule: Rule) -> Track:
    """Raises, updates or ends the alarm, which depends on the latest value alone."""
    value, earlier = track.values[-1], track.level[:-1]
    past_limit = rule.limit is not None and rule.is_worse(value, rule.limit)
    if track.limit_accepted and not past_limit:
        track = replace(track, limit_accepted=False)
    past_limit = past_limit and not track.limit_accepted
    if alarm := track.alarm:
        holds = past_limit or _is_collapse(value, alarm.before, rule)
        return replace(track, alarm=replace(alarm, after=value) if holds else None)
    before = level_of(earlier[-USUAL:]) if earlier else rule.limit
    if before is None or not (past_limit or _is_new_collapse(track, before, rule)):
        return track
    shift = _shift(track, LevelChange(1, before, value), rule)
    return replace(
        track, alarm=replace(shift, worse=True, kind="limit" if past_limit else "collapse")
    )


def _is_collapse(value: float, level: float, rule: Rule) -> bool:
    if level <= 0 or level / COLLAPSE <= value <= level * COLLAPSE:
        return False
    return rule.is_worse(value, level) and not levels.is_tolerated(level, value, rule.tolerance)


def _is_new_collapse(track: Track, level: float, rule: Rule) -> bool:
    """Whether the latest value is a collapse, in a series that is not given to them."""
    value = track.values[-1]
    if track.age <= LASTING or not _is_collapse(value, level, rule):
        return False
    earlier = track.level[:-1]
    spells = groupby(rule.is_worse(one, (level + value) / 2) for one in earlier)
    if sum(is_bad for is_bad, _ in spells) >= 2:
        return False
    return abs(value - level) > levels.SURE * levels.noise(earlier, track.earlier_noise)
