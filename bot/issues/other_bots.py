"""Finds the open issue that another bot keeps for the same watch, so that it is not doubled."""

from collections.abc import Callable, Iterator

from bot.core.repos import ACTIONS_BOT, is_bot
from bot.github import repos
from bot.github.api import Api
from bot.github.errors import Forbidden
from bot.issues import listing
from bot.issues.records import Issue

AMPLE_QUOTA = 0.75  # the share that is left; with less, a storm of issues may need all of it


def issue_of_another_bot(api: Api, has_the_marker: Callable[[Issue], bool]) -> Issue | None:
    """An open issue with the marker, from a workflow, an App or someone with write access.

    Anyone can copy a marker, so that of any other author counts for nothing.
    """
    marked = filter(has_the_marker, _open_issues(api))
    return next((issue for issue in marked if is_an_insider(api, issue.author)), None)


def _open_issues(api: Api) -> Iterator[Issue]:
    newest, are_all = listing.lately_changed(api)
    yield from newest
    # Two bots that one run wakes file within minutes, while the listings still lag.
    if api.credential.quota.share_left > AMPLE_QUOTA:
        yield from listing.unlisted(api, gap=1)
    if not are_all:
        yield from listing.listed(api, ACTIONS_BOT, "open")
        yield from listing.searched_for_markers(api)


def is_an_insider(api: Api, login: str) -> bool:
    """Whether the author is a workflow, an App or someone with write access."""
    if not login or is_bot(login):
        return bool(login)
    try:
        return repos.may_write(api, login)
    except Forbidden:  # GitHub tells roles only to a token that may push
        return repos.is_assignable(api, login)
