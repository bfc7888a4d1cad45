"""Reads branches, and the rules that hold for them."""

from urllib.parse import quote

from bot.github.api import Api
from bot.github.errors import NotFound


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
    """The types of the rules that rulesets lay on a branch, which need not exist yet.

    Those that bind a scratch branch are "creation", "update", "deletion" and "non_fast_forward".
    GitHub shows neither classic protection here, nor whether the caller may bypass a rule.
    """
    url = api.url(f"/rules/branches/{quote(branch)}", per_page=100)
    try:
        return frozenset(api.all(url, lambda items: [item["type"] for item in items], list[str]))
    except NotFound:  # an Enterprise Server from before rulesets
        return frozenset()
