"""An experiment's scratch branch. The bot touches it only while it is where the bot has put it."""

from bot.github import refs, writes
from bot.github.api import Api
from bot.github.errors import Rejected
from bot.render.reasons import Refusal

# The rules that stand in its way. From `pull_request` on, they keep a branch from being moved
# to a commit that has not gone through something first.
_RULES = (
    *("creation", "update", "non_fast_forward", "deletion"),
    *("pull_request", "merge_queue", "required_status_checks", "required_deployments"),
    *("workflows", "code_scanning"),
)


def own_tip(api: Api, branch: str, placed: tuple[str, ...]) -> str | None:
    """The branch's commit, or None if there is no such branch. Raises Refused."""
    tip = refs.branch_tip(api, branch)
    if tip and tip not in placed:
        raise Refusal("foreign_branch", branch=branch)
    return tip


def check_branch(api: Api, branch: str, placed: tuple[str, ...] = ()) -> None:
    """Raises Refused if the branch is someone else's, or a ruleset keeps the bot from using it."""
    own_tip(api, branch, placed)
    rules = refs.branch_rules(api, branch)
    if forbidden := [rule for rule in _RULES if rule in rules]:
        raise Refusal("ruleset", repo=api.repo, rules=forbidden, branch=branch)


def place(api: Api, branch: str, placed: tuple[str, ...], commit: str) -> None:
    """Creates the branch at the commit, or moves it there. Raises Refused or GitHubError."""
    # The last entry is this commit, at which it has yet to put the branch.
    tip = own_tip(api, branch, placed[:-1])
    if not tip and not writes.create_branch(api, branch, commit):
        raise Refusal("foreign_branch", branch=branch)
    if tip and tip != commit:
        writes.move_branch(api, branch, commit)


def remove(api: Api, branch: str, placed: tuple[str, ...]) -> bool:
    """Deletes the branch if it is the bot's, and returns whether it did."""
    if not placed or refs.branch_tip(api, branch) not in placed:
        return False
    try:
        writes.delete_branch(api, branch)
    except Rejected as error:
        raise Refusal("branch_stays", branch=branch, said=error.said) from None
    return True
