"""The unpin: can the pin go? It seeks no failure, so its run is compared with the base's."""

from bot.experiments.kinds.proof import BASE, FEWEST_PASSES, answers_at, inconclusive, run
from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Obstacle

UNPINNED = (0,)


def decide(experiment: Experiment) -> Decision:
    """Only the base tells whether a red run is the change's fault, or a green one ran all."""
    assert experiment.fix
    without, base = answers_at(experiment, UNPINNED), answers_at(experiment, BASE)
    if without[Answer.NO_ANSWER] or base[Answer.NO_ANSWER]:
        return inconclusive(Obstacle.UNTESTABLE, UNPINNED)
    if not without[Answer.GOOD] and not without[Answer.BAD]:
        return run(experiment, UNPINNED)
    has_a_base = experiment.fix.base_run or base[Answer.GOOD] or base[Answer.BAD]
    if not has_a_base:
        return run(experiment, BASE)
    # Its first run has broken nothing, but what the pin held off may have hidden by chance.
    if experiment.effects and without[Answer.GOOD] + without[Answer.BAD] < FEWEST_PASSES:
        return run(experiment, UNPINNED)
    return Decision(ExperimentState.PROVEN, parts=UNPINNED)
