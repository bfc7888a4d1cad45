"""Reads branches, and the rules that hold for them."""

from urllib.parse import quote

from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound


def branch_tip(api: Api, branch: str) -> str | None:
    """The commit that a branch points to, or None if there is none. Tags are not tried."""
    url = api.url(f"/git/ref/heads/{quote(branch)}")
    try:
        return api.get(url, lambda data: str(data["object"]["sha"]), str)
    except NotFound:
        return None


def branches(api: Api, prefix: str = "") -> list[str]:
    """The names of the branches that begin with `prefix`.

    A push to any listed branch makes the next listing cost quota, so give the longest prefix.
    """
    if not prefix:
        url = api.url("/branches", per_page=100)
        return api.all(url, lambda items: [item["name"] for item in items], list[str])
    return api.all(
        api.url(f"/git/matching-refs/heads/{quote(prefix)}"),
        lambda items: [item["ref"].removeprefix("refs/heads/") for item in items],
        list[str],
    )


def branch_rules(api: Api, branch: str) -> frozenset[str]:
    """The types of the rules that bind the caller on a branch, which need not exist yet.

    GitHub does not show classic protection here.
    """
    url = api.url(f"/rules/branches/{quote(branch)}", per_page=100)
    try:
        rules = api.all(url, lambda items: [(one["type"], one.get("ruleset_id")) for one in items])
    except (NotFound, Forbidden):  # an old Enterprise Server, or a plan without rulesets
        return frozenset()
    bypassed = {id_ for id_ in {id_ for _, id_ in rules} if id_ and _may_bypass(api, id_)}
    return frozenset(kind for kind, id_ in rules if id_ not in bypassed)


def _may_bypass(api: Api, ruleset: int) -> bool:
    try:
        how = api.get(api.url(f"/rulesets/{ruleset}"), lambda d: d.get("current_user_can_bypass"))
    except (NotFound, Forbidden):
        return False
    return how in ("always", "exempt")  # "pull_requests_only" is no help in moving a branch
