"""Draws a history from a seed: kinds alone, mixtures of them, and green stretches between."""

from collections.abc import Collection
from itertools import cycle, islice, pairwise

from benchmarks.failures.history import History, Night, is_test
from benchmarks.failures.kinds import KINDS
from benchmarks.failures.kinds.gaps import late_start


def draw(seed: int, nights: int, kinds: Collection[str] = KINDS) -> History:
    history = History(seed, nights)
    dice, others = history.dice, [KINDS[name] for name in kinds if name != "late_start"]
    if "late_start" in kinds and (seed % 4 == 3 or not others):
        late_start(history, 2)
    deck, start = cycle(dice.sample(others, len(others))), dice.randint(2, 5)
    while others and start < nights:
        mixture = list(islice(deck, min(len(others), dice.choice((1, 2, 6, 10, 14)))))
        end = max(kind(history, start + dice.randrange(len(mixture))) for kind in mixture)
        start = end + dice.choice((2, 4, 5, 11))  # After the longest, a new issue opens.
    _postpone_unfair_renames(history)
    return history


def _postpone_unfair_renames(history: History) -> None:
    """Moves each change of names to a night on which an observer can match old and new."""
    for before, night in pairwise(history.until(history.length)):
        if _hides_tests(before) or _hides_tests(night) or _changes_an_error(before, night):
            after = history.night(night.number + 1)
            after.renamed, night.renamed = after.renamed or night.renamed, None
            after.moved, night.moved = after.moved or night.moved, None
        if _hides_tests(night):
            night.reshuffled = False


def _hides_tests(night: Night) -> bool:
    failed = {subject for subject, _ in night.troubles}
    return bool(night.dead_leg or night.stops_early or failed & {"build", "gpu"})


def _changes_an_error(before: Night, night: Night) -> bool:
    return any(
        is_test(subject) and before.troubles.get((subject, leg), trouble).error != trouble.error
        for (subject, leg), trouble in night.troubles.items()
    )
