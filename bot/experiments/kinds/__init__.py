"""The kinds of experiment. Each decides by one pure function, and is worded by one template.

A kind also has an entry in `terms.TERMS`, which reads what a person has asked for. One that makes
commits has another in `fixing`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bot.config.watch import Watch
from bot.core.repos import Commit
from bot.core.serialization import digest
from bot.experiments.kinds import bisect, pin, proof, revert, try_branch, unpin
from bot.experiments.records import Decision, Experiment, Sought


@dataclass(frozen=True)
class Way:
    """How the config lets an experiment run its trials."""

    inputs: Mapping[str, str]
    max_runs: int
    branch: str | None = None  # of the bot's own, which it puts at each trial's commit
    commit_input: str | None = None  # or else the workflow's input that takes the commit


@dataclass(frozen=True)
class Kind:
    decide: Callable[[Experiment, Sequence[Commit]], Decision]
    way: Callable[[Watch, Sought], Way | None]  # None if the config does not allow it
    section: str = "fix"  # of the config, and the variable by which templates know it
    searches_commits: bool = False  # `decide` gets those after `good` up to `bad`, oldest first
    seeks: bool = True  # its trials are judged by one failure, and not by their colour
    proposes: bool = True  # it makes the commits that it tests, and ends with a draft
    fewest_runs: Callable[[Experiment], int] = proof.runs_to_prove  # of a fix, if all goes well
    usual_runs: Callable[[Experiment], int] = proof.runs_to_prove

    @property
    def template(self) -> str:
        """That of the comment with its result."""
        return f"{self.section}_result.md"


def fix_branch(watch: Watch, sought: Sought) -> str | None:
    """The branch for the fixes of one failure, in whichever job.

    GitHub allows a branch one open pull request, so a failure cannot get a second.
    """
    name = re.sub(r"[^a-z0-9]+", "-", watch.name.casefold()).strip("-")[:40]
    unique = digest(watch.name.casefold(), sought.digest)[:8]
    return f"{watch.fix.branch}/{name or 'watch'}-{unique}" if watch.fix else None


def _at_old_commits(watch: Watch, _: Sought) -> Way | None:
    if not (options := watch.bisect):
        return None
    return Way(options.inputs, options.max_runs, options.branch, options.commit_input)


def _on_its_own_branch(watch: Watch, sought: Sought) -> Way | None:
    fix = watch.fix
    return Way(fix.inputs, fix.max_runs, fix_branch(watch, sought)) if fix else None


def _on_a_persons_branch(watch: Watch, _: Sought) -> Way | None:
    return Way(watch.fix.inputs, max_runs=1) if watch.fix else None


KINDS = {
    "bisect": Kind(bisect.decide, _at_old_commits, "bisect", searches_commits=True, proposes=False),
    "revert": Kind(lambda one, _: revert.decide(one), _on_its_own_branch),
    "pin": Kind(
        lambda one, _: pin.decide(one),
        _on_its_own_branch,
        fewest_runs=pin.fewest_runs,
        usual_runs=pin.usual_runs,
    ),
    "unpin": Kind(lambda one, _: unpin.decide(one), _on_its_own_branch, seeks=False),
    "try": Kind(
        lambda one, _: try_branch.decide(one), _on_a_persons_branch, seeks=False, proposes=False
    ),
}
