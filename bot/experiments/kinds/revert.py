"""The revert: does today's tip pass without that commit?"""

from dataclasses import replace

from bot.experiments.kinds.proof import prove
from bot.experiments.records import Answer, Decision, Experiment


def decide(experiment: Experiment) -> Decision:
    # Reverting the commit that added a failing test takes the test away, which mends the nightly.
    trials = (
        replace(one, answer=Answer.GOOD) if one.answer is Answer.ABSENT else one
        for one in experiment.trials
    )
    return prove(experiment.with_trials(*trials), (0,))
