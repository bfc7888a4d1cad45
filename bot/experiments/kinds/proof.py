"""What it takes to prove that a change mends a failure. The kinds that test a change share this.

The failure must pass with the change, and fail on the same base without it. Whether the change
breaks anything else is read from the runs afterwards, for every kind alike.
"""

import math
from collections import Counter

from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Obstacle, Parts

BY_CHANCE = 0.01  # how likely a flaky failure may be to hide through all of a proof's passes
FEWEST_PASSES = 2  # since any failure may hide for the first time in a trial
PASSES_AFTER_A_FLAKE = 3  # for a failure that is steady now, but has come and gone before
BASE: Parts = ()


def prove(experiment: Experiment, parts: Parts, *, may_remove_it: bool = False) -> Decision:
    """The next step for a change that is given, and not searched for."""
    answers = answers_at(experiment, parts)
    if any(trial.ignored for trial in experiment.trials):
        return inconclusive(Obstacle.IGNORED, parts)
    if answers[Answer.BAD]:
        return Decision(ExperimentState.DISPROVED, parts=parts)
    if answers[Answer.NO_ANSWER] or (answers[Answer.ABSENT] and not may_remove_it):
        return inconclusive(Obstacle.UNTESTABLE, parts)
    # The base comes after the first pass, since a change that fails has no need of it.
    if (answers[Answer.GOOD] or answers[Answer.ABSENT]) and (step := settle_the_base(experiment)):
        return step
    # A test is not gone by chance, so that needs no second run.
    if answers[Answer.GOOD] < passes_needed(experiment) and not answers[Answer.ABSENT]:
        return run(experiment, parts)
    return Decision(ExperimentState.PROVEN, parts=parts)


def settle_the_base(experiment: Experiment) -> Decision | None:
    """The next step toward seeing the base fail, or None once it has."""
    assert experiment.fix
    answers = answers_at(experiment, BASE)
    if experiment.fix.base_run or answers[Answer.BAD]:
        return None
    if answers[Answer.NO_ANSWER]:
        return inconclusive(Obstacle.UNTESTABLE)
    tries = passes_needed(experiment) if experiment.flaky or experiment.has_flaked else 1
    if answers[Answer.GOOD] + answers[Answer.ABSENT] >= tries:
        return inconclusive(Obstacle.NOT_REPRODUCED)
    return run(experiment, BASE)


def passes_needed(experiment: Experiment) -> int:
    """How often a change must pass before chance is no explanation."""
    if not experiment.flaky:
        return PASSES_AFTER_A_FLAKE if experiment.has_flaked else FEWEST_PASSES
    hides = 1 - min(max(experiment.rate, 0.01), 0.99)
    return max(PASSES_AFTER_A_FLAKE, math.ceil(math.log(BY_CHANCE, hides)))


def runs_to_prove(experiment: Experiment) -> int:
    """How many runs a proof takes if all goes well."""
    assert experiment.fix
    return passes_needed(experiment) + (not experiment.fix.base_run)


def answers_at(experiment: Experiment, parts: Parts) -> Counter[Answer | None]:
    return Counter(trial.answer for trial in experiment.trials if trial.parts == parts)


def run(experiment: Experiment, parts: Parts) -> Decision:
    """Asks for a trial of these parts, if a run is left."""
    assert experiment.fix
    if experiment.runs >= experiment.max_runs:
        return inconclusive(Obstacle.OUT_OF_RUNS)
    commit = None if parts else experiment.fix.base
    return Decision(ExperimentState.RUNNING, commit=commit, parts=parts)


def inconclusive(obstacle: Obstacle, parts: Parts = ()) -> Decision:
    return Decision(ExperimentState.INCONCLUSIVE, obstacle=obstacle, parts=parts)
