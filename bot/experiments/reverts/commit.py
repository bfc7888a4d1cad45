"""Makes a revert's commit, or finds what stands in its way."""

from bot.experiments.reverts.merging import Merger, clear_merge_branch
from bot.experiments.reverts.records import Obstacle, Revert, Scope
from bot.experiments.reverts.scope import scopes
from bot.github import commits, objects
from bot.github.api import Api
from bot.github.objects import GitCommit
from bot.github.repos import WORKFLOWS


def make_revert(merger: Merger, sha: str, *, base: str, tip: str, why: str) -> Revert | Obstacle:
    """Reverts the commit `sha` on top of `tip`, the tip of the branch `base`. Both are full shas.

    A merge is undone against its first parent. One commit of a longer pull request is reverted
    alone; if that conflicts, the whole pull request is. `why` ends the commit's message.

    It moves no branch, so it is safe to repeat: that gives another commit with the same files.
    Raises Refused or GitHubError.
    """
    api = merger.api
    clear_merge_branch(api, merger.branch)
    if not (culprit := objects.commit(api, sha)) or not _contains(api, tip, sha):
        return Obstacle.NOT_ON_BRANCH
    if not culprit.parents:
        return Obstacle.FIRST_COMMIT
    today = objects.known_commit(api, tip)
    for scope in scopes(api, culprit, base):
        if scope.last != sha and not _contains(api, tip, scope.last):
            break
        tree = _tree_without(merger, today, scope)
        if not isinstance(tree, Obstacle):
            made = objects.create_commit(api, scope.message(why), tree, tip)
            return Revert(made, scope, objects.author(api, sha))
        if tree is not Obstacle.CONFLICT:
            return tree
    return Obstacle.CONFLICT


def _tree_without(merger: Merger, tip: GitCommit, scope: Scope) -> str | Obstacle:
    api = merger.api
    before, last = objects.known_commit(api, scope.before), objects.known_commit(api, scope.last)
    if _workflows_differ(api, before.tree, last.tree):
        return Obstacle.WORKFLOW
    if not (tree := merger.undo(tip, last, before)):
        return Obstacle.CONFLICT
    if tree == tip.tree:
        return Obstacle.EMPTY
    # A change follows its file, which may have been moved among the workflows since.
    return Obstacle.WORKFLOW if _workflows_differ(api, tip.tree, tree) else tree


def _workflows_differ(api: Api, one: str, other: str) -> bool:
    return objects.entry(api, one, WORKFLOWS) != objects.entry(api, other, WORKFLOWS)


def _contains(api: Api, tip: str, sha: str) -> bool:
    since = commits.compare(api, sha, tip, limit=1)
    return bool(since and since.tip_contains_base)
