"""Has GitHub make a three-way merge, which it does only into a branch.

That branch lives for a few requests. Its name follows from the experiment's branch, and every
commit that it is ever at says whose it is. So it can be cleared away after a crash with no record.
"""

from dataclasses import dataclass

from bot.experiments import scratch
from bot.github import objects, refs, writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.objects import GitCommit
from bot.launches.chains import started_by_writing
from bot.render.reasons import Refusal

# With `[skip ci]`, a push starts no workflow.
_MESSAGE = "Temporary commit of nightly-health-bot, to work out a revert [skip ci]"


def clear_merge_branch(api: Api, branch: str) -> bool:
    """Deletes what a crash has left of the merge for an experiment's branch, if anything."""
    tip = refs.branch_tip(api, _merge_branch(branch))
    commit = objects.commit(api, tip) if tip else None
    if not commit or commit.message.strip() != _MESSAGE:
        return False
    writes.delete_branch(api, _merge_branch(branch))
    return True


@dataclass(frozen=True)
class Merger:
    """Merges for the experiment that has the branch `branch`, which itself is never touched."""

    api: Api
    catalog: Catalog
    branch: str
    may_start_others: bool = False  # it is forced, or the token is one whose writes start nothing

    def undo(self, tip: GitCommit, last: GitCommit, before: GitCommit) -> str | None:
        """The tip's tree without the change from `before` to `last`, or None for a conflict.

        The tip must contain `last`. Raises Refused or GitHubError.
        """
        if tip.tree == last.tree:
            return before.tree
        api, branch = self.api, _merge_branch(self.branch)
        self._check(branch, tip.sha)
        # The two have `last` as their merge base, as the sides of `git revert` have.
        ours = objects.create_commit(api, _MESSAGE, tip.tree, tip.sha)
        theirs = objects.create_commit(api, _MESSAGE, before.tree, last.sha)
        if not writes.create_branch(api, branch, ours):
            raise Refusal("foreign_branch", branch=branch)
        try:
            merge = objects.merge(api, branch, theirs, _MESSAGE)
        finally:
            writes.delete_branch(api, branch)
        return objects.known_commit(api, merge).tree if merge else None

    def _check(self, branch: str, tip: str) -> None:
        scratch.check_branch(self.api, branch)
        if self.may_start_others:
            return
        if started := started_by_writing(self.catalog, self.api, branch, tip):
            raise Refusal("starts_others", branch=branch, commit=tip, workflows=started)


def _merge_branch(branch: str) -> str:
    return f"{branch}-merging"
