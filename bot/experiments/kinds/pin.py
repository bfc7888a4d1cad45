"""The pin: which of the moved packages must be held back? It keeps no state between calls.

Each small set of packages may be the guilty one, and a trial passes if it pins all of that set.
The search keeps a probability for each set, and pins as many of the likeliest packages as give
an even chance of a pass. With clean results that is the package that the error points to, and
then halving.
"""

import math
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate, combinations
from operator import and_

from bot.experiments.kinds.odds import Noise, fit
from bot.experiments.kinds.proof import (
    BY_CHANCE,
    PASSES_AFTER_A_FLAKE,
    answers_at,
    inconclusive,
    passes_needed,
    prove,
    run,
    settle_the_base,
)
from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Obstacle, Parts

# What is believed before the first trial: that no pin helps, or that one, two or three must.
_BY_SIZE = (0.12, 0.76, 0.10, 0.02)
_ODDS_ON_THE_ERROR = 1.5
_MOST_SETS = 5000  # of one size; so three guilty packages are found among up to 32
_SURE_THAT_NONE_HELPS = 0.8
_NOISES = (Noise(0.002, 0.002, 0.8), Noise(0.1, 0.1, 0.2))

Results = Sequence[tuple[set[int], bool]]  # what each trial held back, and whether it passed
NO_PIN_HELPS: Parts = ()  # in place of a guilty set
FIRST_GUESS: Parts = (0,)  # the likeliest package alone


def decide(experiment: Experiment) -> Decision:
    assert experiment.fix
    everything = tuple(range(len(experiment.fix.packages)))
    if experiment.fix.asked:
        return prove(experiment, everything)
    trials = [trial for trial in experiment.trials if trial.parts]
    answered = [one for one in trials if one.answer in (Answer.GOOD, Answer.BAD)]
    results = [(set(one.parts) - set(one.ignored), one.answer is Answer.GOOD) for one in answered]
    if results and not any(held for held, _ in results):  # the workflow does not use the file
        return inconclusive(Obstacle.IGNORED, answered[-1].parts)
    if any(passed for _, passed in results) and (step := settle_the_base(experiment)):
        return step

    # With some pins the test does not run, as when an old version can no longer be installed.
    silent = [set(one.parts) for one in trials if one.answer in (Answer.NO_ANSWER, Answer.ABSENT)]
    ignored = {part for one in answered for part in one.ignored}
    usable = tuple(part for part in everything if part not in ignored and {part} not in silent)
    chances = _chances(experiment, usable, results)
    best = max(chances, key=chances.__getitem__)
    if best == NO_PIN_HELPS and chances[best] >= _SURE_THAT_NONE_HELPS:
        if ignored:
            return inconclusive(Obstacle.IGNORED, tuple(sorted(ignored)))
        if len(usable) < len(everything):
            return inconclusive(Obstacle.UNTESTABLE)
        if answers_at(experiment, everything)[Answer.BAD]:
            return Decision(ExperimentState.DISPROVED, parts=everything)
        return inconclusive(Obstacle.UNTESTABLE) if silent else run(experiment, everything)
    if best and chances[best] >= 0.5 and set(best) not in silent:
        answers = answers_at(experiment, best)
        has_passed = answers[Answer.GOOD] - answers[Answer.BAD] >= _passes_needed(experiment)
        mends = sum(
            chance for guilty, chance in chances.items() if guilty and set(best).issuperset(guilty)
        )
        if has_passed and mends >= 1 - BY_CHANCE:
            return Decision(ExperimentState.PROVEN, parts=best)
        return run(experiment, best)
    parts = _even_split(chances, usable, _in_the_way(silent, results) & set(usable))
    return run(experiment, parts) if parts else inconclusive(Obstacle.UNTESTABLE)


def fewest_runs(experiment: Experiment) -> int:
    """How many runs it takes if the first packages that it tries are the right ones."""
    assert experiment.fix
    return _passes_needed(experiment) + (not experiment.fix.base_run)


def usual_runs(experiment: Experiment) -> int:
    """About how many runs it takes, if one package is to blame and the error does not mislead."""
    assert experiment.fix
    searches = not (experiment.fix.asked or experiment.fix.pointed)
    halvings = round(math.log2(len(experiment.fix.packages))) if searches else 0
    return halvings + fewest_runs(experiment)


def _passes_needed(experiment: Experiment) -> int:
    """A search tries many sets, and so gives luck many chances.

    Where a flake would hardly have shown yet, its set must pass as often as after one.
    """
    assert experiment.fix
    is_wary = experiment.has_little_history and not experiment.fix.asked
    return max(passes_needed(experiment), PASSES_AFTER_A_FLAKE * is_wary)


def _chances(experiment: Experiment, usable: Parts, results: Results) -> dict[Parts, float]:
    """Applies Bayes' rule to each set, given what was pinned in each trial and if it passed."""
    assert experiment.fix
    hides = 1 - min(max(experiment.rate, 0.05), 0.9)
    noises = (Noise(0.002, hides, 1),) if experiment.flaky else _NOISES
    # A group of trials is a number, with one bit for each.
    passes = sum(passed << bit for bit, (_, passed) in enumerate(results))
    failures = (1 << len(results)) - 1 - passes
    pinned_in = {
        part: sum((part in held) << bit for bit, (held, _) in enumerate(results)) for part in usable
    }

    @cache
    def likelihood(mended: int) -> float:
        """Of the results, if just those trials had the guilty set pinned."""
        counts = (mended & passes, mended & failures, ~mended & passes, ~mended & failures)
        good_passes, good_fails, bad_passes, bad_fails = map(int.bit_count, counts)
        return math.exp(fit(good_passes, good_fails, bad_passes, bad_fails, noises)[0])

    weights = {NO_PIN_HELPS: _BY_SIZE[0] * likelihood(0)}
    for size, share in enumerate(_BY_SIZE[1:], 1):
        if 0 < (count := math.comb(len(usable), size)) <= _MOST_SETS:
            sets = zip(
                combinations(usable, size), combinations(pinned_in.values(), size), strict=True
            )
            weights |= {one: share / count * likelihood(reduce(and_, bits)) for one, bits in sets}
    if experiment.fix.pointed and 0 in usable:
        weights[FIRST_GUESS] += _ODDS_ON_THE_ERROR * likelihood(pinned_in[0])
    total = sum(weights.values())
    return {guilty: weight / total for guilty, weight in weights.items()}


def _in_the_way(silent: Sequence[set[int]], results: Results) -> set[int]:
    """The packages whose pins may be what has kept the test from running."""
    unproven = [parts.difference(*(held for held, _ in results)) for parts in silent]
    return (set.intersection(*unproven) or unproven[-1]) if silent else set()


def _even_split(chances: dict[Parts, float], usable: Sequence[int], doubted: set[int]) -> Parts:
    """The likeliest packages, as many as bring the chance of a pass nearest to a half.

    It leaves out at least half of the doubted ones, so that one of those is found by halving too.
    """
    blame = dict.fromkeys(usable, 0.0)
    for guilty, chance in chances.items():
        for part in guilty:
            blame[part] += chance
    order = sorted(usable, key=lambda part: (part in doubted, -round(blame[part], 9)))
    place = {part: number for number, part in enumerate(order)}
    gains = [0.0] * len(order)
    for guilty, chance in chances.items():
        if guilty:
            gains[max(map(place.__getitem__, guilty))] += chance
    passes = list(accumulate(gains))
    sizes = range(1, len(order) - math.ceil(len(doubted) / 2) + 1)
    size = min(sizes, key=lambda size: abs(passes[size - 1] - 0.5), default=0)
    return tuple(sorted(order[:size]))
