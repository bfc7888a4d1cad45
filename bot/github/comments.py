"""Comments with their whole text, as the bot needs of those that it edits in place."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.github import writes
from bot.github.api import Api
from bot.github.errors import NotFound


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str


def listed(api: Api, number: int, wanted: Callable[[str], bool]) -> list[Comment]:
    """The comments on an issue or a pull request whose text is wanted, oldest first."""
    return api.all(
        api.url(f"/issues/{number}/comments", per_page=100),
        lambda items: [one for one in map(_comment, items) if wanted(one.body)],
    )


def by_id(api: Api, comment_id: int) -> Comment | None:
    """One comment. None if it was deleted."""
    try:
        return api.get(api.url(f"/issues/comments/{comment_id}"), _comment)
    except NotFound:
        return None


def post(api: Api, number: int, body: str) -> int:
    """Posts a comment, and gives its id."""
    return writes.create(api, f"/issues/{number}/comments", {"body": body}, _comment).id


def _comment(data: Any) -> Comment:
    return Comment(data["id"], (data.get("user") or {}).get("login", ""), data.get("body") or "")
