"""The revert: does today's tip pass without that commit?"""

from bot.experiments.kinds.proof import prove
from bot.experiments.records import Decision, Experiment


def decide(experiment: Experiment) -> Decision:
    # Reverting the commit that added a failing test takes the test away, which mends the nightly.
    return prove(experiment, (0,), may_remove_it=True)
