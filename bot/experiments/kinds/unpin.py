"""The unpin: can the pin go? It seeks no failure, so a trial is good if its run is green."""

from bot.experiments.kinds.proof import BASE, answers_at, inconclusive, run
from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Obstacle

UNPINNED = (0,)


def decide(experiment: Experiment) -> Decision:
    """A red run is no refusal yet: the base, which has the pin, may fail in just the same way."""
    assert experiment.fix
    without, base = answers_at(experiment, UNPINNED), answers_at(experiment, BASE)
    if without[Answer.NO_ANSWER] or base[Answer.NO_ANSWER]:
        return inconclusive(Obstacle.UNTESTABLE, UNPINNED)
    if not without[Answer.GOOD] and not without[Answer.BAD]:
        return run(experiment, UNPINNED)
    has_a_base = experiment.fix.base_run or base[Answer.GOOD] or base[Answer.BAD]
    if (without[Answer.BAD] or experiment.fix.has_numbers) and not has_a_base:
        return run(experiment, BASE)
    return Decision(ExperimentState.PROVEN, parts=UNPINNED)
