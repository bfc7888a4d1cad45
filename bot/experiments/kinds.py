"""The kinds of experiment. A new kind is one pure function and one template, entered here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.config.watch import BisectOptions, Watch
from bot.core.repos import Commit
from bot.experiments import bisect
from bot.experiments.records import Decision, Experiment


@dataclass(frozen=True)
class Kind:
    # It gets the record, and the commits after the good one up to the bad one, oldest first.
    decide: Callable[[Experiment, Sequence[Commit]], Decision]
    template: str  # of the comment with its result; the kind's name is the variable there
    options: Callable[[Watch], BisectOptions | None]  # the part of the config that allows it


KINDS = {"bisect": Kind(bisect.decide, "bisect_result.md", lambda watch: watch.bisect)}
