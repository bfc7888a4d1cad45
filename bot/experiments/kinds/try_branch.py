"""The try: what does a person's branch mend, and what does it break? One run tells."""

from dataclasses import replace

from bot.experiments.kinds.proof import answers_at, inconclusive, run
from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Obstacle

BRANCH = (0,)


def decide(experiment: Experiment) -> Decision:
    answers = answers_at(experiment, BRANCH)
    if answers[Answer.GOOD] or answers[Answer.BAD]:
        return Decision(ExperimentState.PROVEN, parts=BRANCH)
    if experiment.runs:  # a person asked for one run, and may be the one who cancelled it
        return inconclusive(Obstacle.UNTESTABLE)
    step = run(experiment, BRANCH)
    return step if step.obstacle else replace(step, commit=experiment.bad)
