"""The probability of each place at which a line of commits may have turned bad.

Commits are numbered from 0, the last good one, to n, the bad one. *Place* k says that commit k is
the first to fail today. So place 0 blames the environment, and place n + 1 says that nothing fails.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple


class Noise(NamedTuple):
    """One way in which results may mislead. A search weighs several, as it is not told which."""

    good_fails: float
    bad_passes: float
    share: float  # of searches


STEADY = (Noise(1e-9, 1e-9, 1),)  # each result is taken at its word
USUAL = (
    Noise(0.02, 0.01, 0.55),
    Noise(0.15, 0.01, 0.30),
    Noise(0.02, 0.30, 0.12),
    Noise(0.20, 0.20, 0.03),
)
FLAKY = (Noise(0.02, 0.25, 0.5), Noise(0.02, 0.50, 0.35), Noise(0.15, 0.30, 0.15))


@dataclass(frozen=True)
class Place:
    chance: float
    # If this is the place, how likely the next run is to fail, by the side that its commit is on.
    good_fails: float
    bad_fails: float


def weigh(
    prior: Sequence[float], passed: Sequence[int], failed: Sequence[int], noises: Sequence[Noise]
) -> list[Place]:
    """Applies Bayes' rule to each place, given how often each commit has passed and failed."""
    all_passed, all_failed = sum(passed), sum(failed)
    before = list(zip(accumulate(passed, initial=0), accumulate(failed, initial=0), strict=True))
    fits = {
        (passes, fails): fit(passes, fails, all_passed - passes, all_failed - fails, noises)
        for passes, fails in set(before)
    }
    best = max(fit[0] for fit in fits.values())
    chances = [
        start * math.exp(fits[counts][0] - best)
        for start, counts in zip(prior, before, strict=True)
    ]
    total = sum(chances)
    return [
        Place(chance / total, *fits[counts][1:])
        for chance, counts in zip(chances, before, strict=True)
    ]


def information(places: Sequence[Place]) -> list[float]:
    """For each commit, how many bits one more run of it is expected to tell about the place."""
    fails = sum(place.chance * place.good_fails for place in places)
    noise = sum(place.chance * _entropy(place.good_fails) for place in places)
    bits = []
    for place in places[:-1]:  # from this commit on, that place makes a commit bad
        fails += place.chance * (place.bad_fails - place.good_fails)
        noise += place.chance * (_entropy(place.bad_fails) - _entropy(place.good_fails))
        bits.append(_entropy(fails) - noise)
    return bits


def fit(
    good_passes: int, good_fails: int, bad_passes: int, bad_fails: int, noises: Sequence[Noise]
) -> tuple[float, float, float]:
    """The log-likelihood of such results, and how often a good and a bad commit then fail."""
    logs = [
        math.log(noise.share)
        + good_passes * math.log(1 - noise.good_fails)
        + good_fails * math.log(noise.good_fails)
        + bad_passes * math.log(noise.bad_passes)
        + bad_fails * math.log(1 - noise.bad_passes)
        for noise in noises
    ]
    top = max(logs)
    weights = [math.exp(each - top) for each in logs]
    return (
        top + math.log(sum(weights)),
        fmean([noise.good_fails for noise in noises], weights),
        fmean([1 - noise.bad_passes for noise in noises], weights),
    )


def _entropy(chance: float) -> float:
    return -chance * math.log2(chance) - (1 - chance) * math.log2(1 - chance)
