"""Finds what there is to undo, by the way in which a commit came onto its branch."""

from collections.abc import Iterator
from dataclasses import replace

from bot.core.redact import clean
from bot.core.repos import PullRequest
from bot.experiments.reverts.records import Extent, Scope
from bot.github import objects, pulls
from bot.github.api import Api
from bot.github.objects import GitCommit

MAX_REBASED = 100  # GitHub rebases no pull request with more commits


def scopes(api: Api, commit: GitCommit, branch: str) -> Iterator[Scope]:
    """The commit alone; and then its whole pull request, if there is more to that.

    A squashed commit and a merge commit are the whole of theirs.
    """
    alone = _scope_of(commit)
    pull = _merged_into(api, commit.sha, branch)
    if not pull or not pull.merge_commit or not (whole := _whole(api, pull, pull.merge_commit)):
        yield alone
        return
    if (whole.before, whole.last) != (alone.before, alone.last):
        yield replace(alone, extent=Extent.PART, pull_request=pull.number)
    yield whole


def _whole(api: Api, pull: PullRequest, merge_commit: str) -> Scope | None:
    """All that merging a pull request added to its branch."""
    if not (last := objects.commit(api, merge_commit)) or not last.parents:
        return None
    scope = replace(
        _scope_of(last), subject=pull.title, extent=Extent.PULL_REQUEST, pull_request=pull.number
    )
    # After a rebase GitHub names only the last commit, just as it names a squashed one.
    while not scope.is_merge and scope.commits < MAX_REBASED:
        owner = _merged_into(api, scope.before, pull.base_branch)
        earlier = owner and owner.number == pull.number and objects.commit(api, scope.before)
        if not earlier or len(earlier.parents) != 1:
            break
        scope = replace(scope, before=earlier.parents[0], commits=scope.commits + 1)
    return scope


def _scope_of(commit: GitCommit) -> Scope:
    subject = clean(commit.message).partition("\n")[0][:200]
    return Scope(commit.parents[0], commit.sha, subject, is_merge=len(commit.parents) > 1)


def _merged_into(api: Api, sha: str, branch: str) -> PullRequest | None:
    return next((pull for pull in pulls.merged_with(api, sha) if pull.base_branch == branch), None)
