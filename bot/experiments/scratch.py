"""A bisect's scratch branch. The bot touches it only while it is where the bot has put it."""

from bot.core.errors import Refused
from bot.experiments.records import Bisect
from bot.github import refs, writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected
from bot.workflow.triggers import started_by_branch

_RULES = {
    "creation": "creating",
    "update": "moving",
    "non_fast_forward": "force-pushing",
    "deletion": "deleting",
}


class NotOurs(Refused):
    def __init__(self, branch: str) -> None:
        super().__init__(
            f"the branch {branch} is not the bot's, or serves another watch's search, so it is left"
            " alone; delete it, or choose another `bisect.branch`"
        )


def own_tip(api: Api, branch: str, placed: tuple[str, ...]) -> str | None:
    """The branch's commit, or None if there is no such branch. Raises NotOurs."""
    tip = refs.branch_tip(api, branch)
    if tip and tip not in placed:
        raise NotOurs(branch)
    return tip


def check_branch(api: Api, branch: str, placed: tuple[str, ...] = ()) -> None:
    """Raises Refused if the branch is someone else's, or a ruleset keeps the bot from using it."""
    own_tip(api, branch, placed)
    rules = refs.branch_rules(api, branch)
    if forbidden := [words for rule, words in _RULES.items() if rule in rules]:
        raise Refused(
            f"a ruleset of {api.repo} forbids {' and '.join(forbidden)} the branch {branch};"
            " exempt that name from it, or choose another `bisect.branch`"
        )


def workflows_started(catalog: Catalog, api: Api, branch: str, commit: str) -> list[str]:
    """The files of the workflows that writing the branch starts, as that commit has them."""
    disabled = {one.path for one in catalog.workflows(api) if one.state != "active"}
    paths = (path for path in catalog.versions(api, commit) if path.endswith((".yml", ".yaml")))
    files = (catalog.file(api, path, commit) for path in paths if path not in disabled)
    return sorted(
        parsed.file.path.rpartition("/")[2]
        for parsed in files
        if parsed and parsed.file and started_by_branch(parsed.file, branch)
    )


def place(api: Api, bisect: Bisect, commit: str) -> None:
    """Creates the branch at the commit, or moves it there. Raises NotOurs or GitHubError."""
    # The last entry is this commit, at which this search has yet to put the branch.
    tip = own_tip(api, bisect.ref, bisect.placed[:-1])
    if not tip and not writes.create_branch(api, bisect.ref, commit):
        raise NotOurs(bisect.ref)
    if tip and tip != commit:
        writes.move_branch(api, bisect.ref, commit)


def remove(api: Api, bisect: Bisect) -> bool:
    """Deletes the branch if it is the bot's, and returns whether it did."""
    if not bisect.placed or refs.branch_tip(api, bisect.ref) not in bisect.placed:
        return False
    try:
        writes.delete_branch(api, bisect.ref)
    except Rejected as error:
        raise Refused(
            f"the scratch branch {bisect.ref} cannot be removed ({error.said}); delete it by hand"
        ) from None
    return True
