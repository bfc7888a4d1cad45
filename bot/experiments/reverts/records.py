"""What a revert undoes, and what came of making it."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bot.core.privacy import Public

# In a commit's message, these would notify a person, close an issue or turn the checks off.
_ACTS = re.compile(
    r"@(?=\w)|\[(?=(?:skip|no|ci|actions) (?:ci|skip|actions)])"
    r"|\b(?:clos|fix|resolv)e?[sd]?:?\s+(?=\S*(?:#|GH-|/issues/)\d)",
    re.IGNORECASE,
)


class Extent(StrEnum):
    """How much is undone."""

    COMMIT = "commit"  # one commit, of no pull request that the bot can see
    PULL_REQUEST = "pull_request"  # all of one: squashed, merged, or every commit of a rebased one
    PART = "part"  # one commit of a pull request, whose other commits stay


class Obstacle(StrEnum):
    """Why there is no revert."""

    CONFLICT = "conflict"  # later work has changed the same lines or files
    EMPTY = "empty"  # the tip is without that change already
    WORKFLOW = "workflow"  # it would edit a workflow file
    NOT_ON_BRANCH = "not_on_branch"  # there is no such commit, or the tip does not contain it
    FIRST_COMMIT = "first_commit"  # there is nothing before it to go back to


@dataclass(frozen=True)
class Scope:
    """The change from the commit `before` to the commit `last`, which a revert undoes."""

    before: Public[str]
    last: Public[str]
    subject: Public[str]  # the commit's, or the title of the whole pull request
    extent: Public[Extent] = Extent.COMMIT
    pull_request: int | None = None
    commits: int = 1  # more only for the whole of a rebased pull request
    is_merge: bool = False  # `last` is a merge, and `before` its first parent

    def message(self, why: str) -> str:
        """The revert's commit message, in the form that `git revert` gives it."""
        what = f"commit {self.last}"
        if self.commits > 1:
            what = f"the {self.commits} commits {self.before}..{self.last}"
        if self.is_merge:
            what += f", reversing\nchanges made to {self.before}"
        text = f'Revert "{_ACTS.sub("", self.subject)}"\n\nThis reverts {what}.'
        if self.pull_request:
            share = "one commit" if self.extent is Extent.PART else "all"
            text += f"\nThat is {share} of pull request #{self.pull_request}."
        return f"{text}\n\n{why}".rstrip() + "\n"


@dataclass(frozen=True)
class Revert:
    """A commit on top of the tip that undoes `scope`. It is on no branch yet."""

    commit: Public[str]
    scope: Scope
    author: Public[str | None]  # the login to ask for a review
