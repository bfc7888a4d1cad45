"""The statistics that tell a new level of a series from its noise. They know nothing of runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, takewhile
from math import comb, copysign, inf, isclose, sqrt
from statistics import median_low

LASTING = 3  # points that make a level; two odd nights in a row are common on shared machines
KNOWN = 10  # points from which a level's noise is roughly known
USUAL = 20  # points whose median is the level, and the longest that a faint step may take to show
SIGMAS = 2.0  # the least size of a shift, in standard deviations of one point
SURE = 5.0  # and in standard errors; it is high because every series is tested every night
CHANCE = 1e-5  # how seldom a series may stay so long at a level that it is known to visit
CERTAIN = 1000.0  # standard errors, in place of infinitely many
SUDDEN = 0.19  # of the level: a fifth, less a little for the noise of two single points
COLLAPSE = 3  # times worse than the level
ROUNDING = 0.01  # tools print two decimals


@dataclass(frozen=True, slots=True)
class LevelChange:
    length: int
    """How many of the last points are at the new level."""
    before: float
    after: float


def level_of(values: Sequence[float]) -> float:
    """The median. It is always one of the values, so never halfway between two levels."""
    return median_low(values)


def noise(values: Sequence[float], expected: float | None = None) -> float:
    """Estimates the standard deviation of one point, from the differences between neighbours.

    A step or a slide hardly moves those, and the largest fifth is left out as odd nights.
    `expected` stands in for the differences that a short level does not have yet. Without it, an
    estimate from few points is widened, since they may agree by luck.
    """
    jumps = [abs(later - earlier) for earlier, later in pairwise(values)]
    if expected is not None:
        jumps += [expected] * (KNOWN - len(jumps))
    if not jumps:
        return 0.0
    kept = sorted(jumps)[: len(jumps) - len(jumps) // 5]
    sigma = sum(kept) / len(kept) / 0.79  # 0.79 is the ratio for normal noise
    return sigma * max(1, sqrt(USUAL / len(values))) if expected is None else sigma


def is_tolerated(before: float, after: float, tolerance: float) -> bool:
    """Whether a change is within the tolerance, or is only rounding.

    Tools print two decimals, so 0.01 may turn into 0.02 or 0.00 when next to nothing has changed.
    """
    gap = abs(after - before)
    return gap <= tolerance * abs(before) or (isclose(gap, ROUNDING) and before == round(before, 2))


def is_above_rounding(value: float) -> bool:
    """Whether a value is so clearly positive that rounding could not have made it zero."""
    return value > 2 * ROUNDING or (value > 0 and round(value, 2) != value)


def standard_errors(gap: float, sigma: float, old_points: int, new_points: int) -> float:
    """How many standard errors lie between two levels."""
    error = sigma * sqrt(1 / old_points + 1 / new_points)
    return min(abs(gap) / error, CERTAIN) if error else CERTAIN


def points_at_new_level(values: Sequence[float], before: float, after: float) -> int:
    """How many of the last values belong to `after`. No single value weighs more than another."""
    shares = ((value - before) / (after - before) for value in reversed(values))
    votes = list(accumulate(max(0, min(1, share)) - 0.5 for share in shares))
    return votes.index(max(votes)) + 1


def find_step(
    values: Sequence[float], tolerance: float, expected: float | None
) -> LevelChange | None:
    """Finds a step that the last of `values` confirms. `expected` is the previous level's noise."""
    if len(values) < 2 * LASTING:
        return None
    step = _step_from(level_of(values[-2 * USUAL : -LASTING]), values, tolerance, expected)
    if step or expected is not None or len(values) > KNOWN + LASTING:
        return step
    # By the time that a new series may show a step, most of its points can be past it. So few are
    # left for the old level that only a large step is believed.
    step = _step_from(level_of(values[:LASTING]), values, tolerance, expected)
    return step if step and is_sudden(step.before, step.after) else None


def _step_from(
    rough: float, values: Sequence[float], tolerance: float, expected: float | None
) -> LevelChange | None:
    """The step away from a level that is roughly known."""
    latest = values[-LASTING:]
    if min(latest) <= rough <= max(latest) or is_tolerated(rough, level_of(latest), tolerance / 2):
        return None  # the usual night, which is thus cheap
    length = points_at_new_level(values[LASTING:][-USUAL:], rough, level_of(latest))
    if length < LASTING:
        return None
    if expected is None and comb(len(values), length) < comb(KNOWN + LASTING, LASTING):
        return None  # the few points of a new series may fall in this order by chance
    old, new = values[:-length], values[-length:]
    before, after = level_of(old[-USUAL:]), level_of(new)
    if is_tolerated(before, after, tolerance):
        return None
    sigma = noise(old[-2 * USUAL :], expected)
    return LevelChange(length, before, after) if stands_out(new, before, len(old), sigma) else None


def find_drop(
    values: Sequence[float], tolerance: float, expected: float | None
) -> LevelChange | None:
    """Finds a change in the last two values that is too large to wait for a third."""
    old, new = values[:-2], values[-2:]
    if len(old) < LASTING or not is_sudden(old[-1], new[1], SUDDEN / 4):
        return None  # the usual night, which is thus cheap
    before, after = level_of(old[-USUAL:]), new[1]
    nearer = min(new, key=lambda value: abs(value - before))
    if min(new) <= before <= max(new) or not is_sudden(before, nearer):
        return None
    if is_tolerated(before, nearer, tolerance) or (old[-1] - before) / (nearer - before) > 0.5:
        return None  # in the second case it began earlier, and is for `find_step` to judge
    if expected is None and len(old) < KNOWN - 2 and not is_collapse(before, nearer):
        return None  # the few points of a new series may fall in this order by chance
    is_clear = abs(nearer - before) > SURE * noise(old[-2 * USUAL :], expected)
    return LevelChange(2, before, after) if is_clear else None


def is_sudden(level: float, value: float, share: float = SUDDEN) -> bool:
    return abs(value - level) > share * abs(level)


def is_collapse(level: float, value: float) -> bool:
    return level > 0 and not level / COLLAPSE <= value <= level * COLLAPSE


def odd_spells(values: Sequence[float], drop: LevelChange) -> int:
    """How often these values have gone at least halfway to where a drop leads, or a fifth off."""
    reach = min(abs(drop.after - drop.before) / 2, SUDDEN * abs(drop.before) or inf)
    side = copysign(1, drop.after - drop.before)
    return sum(is_odd for is_odd, _ in groupby((v - drop.before) * side > reach for v in values))


def stands_out(new: Sequence[float], before: float, old_points: int, sigma: float) -> bool:
    """Whether `new` is further from `before` than noise explains, and is still there at its end."""
    gap = level_of(new) - before
    return (
        abs(gap) > SIGMAS * sigma
        and standard_errors(gap, sigma, min(old_points, USUAL), len(new)) >= SURE
        and all((value - before) / gap > 0.5 for value in new[-LASTING:])
    )


def outlasts_visits(values: Sequence[float], step: LevelChange) -> bool:
    """Whether the series has stayed too long after a step for it to be just another visit there.

    This keeps a series quiet that jumps between two levels, as it may on two kinds of runner.
    """
    shares = [(value - step.before) / (step.after - step.before) for value in values]
    stay = sum(1 for _ in takewhile(lambda share: share > 0.3, reversed(shares[-step.length :])))
    old = shares[: len(shares) - stay]
    visits = points_there = 0
    is_there = False
    for share in old:
        was_there = is_there
        is_there = (0.3 if was_there else 0.7) < share < 2  # noise alone does not end a visit
        visits += is_there and not was_there
        points_there += is_there
    if visits <= 1:
        was_brief = 0 < points_there < KNOWN  # a longer stay was a level of its own
        return stay > max(points_there, LASTING) if was_brief else stay >= LASTING
    stays_on = (points_there - visits + 1) / (points_there + 2)
    return stay >= USUAL or visits / len(old) * stays_on ** (stay - 1) < CHANCE
