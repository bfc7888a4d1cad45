"""Opens a draft pull request at most once, asks for and reads its reviews, and closes it."""

import logging
from dataclasses import dataclass, replace

from bot.core.repos import PullRequest
from bot.core.writes import Write
from bot.github import pulls, writes
from bot.github.api import Api
from bot.github.errors import Rejected
from bot.github.posting import Poster, Unsettled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Draft:
    branch: str
    commit: str  # the branch's tip
    base: str
    title: str
    body: str


def find(api: Api, branch: str, commit: str) -> PullRequest | None:
    """The branch's open pull request, or else one that was closed or merged at that commit."""
    listed = sorted(pulls.from_branch(api, branch), key=lambda pull: pull.state != "open")
    return next((one for one in listed if one.state == "open" or one.head_sha == commit), None)


def open_once(api: Api, poster: Poster, draft: Draft) -> PullRequest:
    """Opens the draft, or gives the pull request that was opened for it before, in any state.

    Raises Unsettled while an earlier try may yet show. Raises Rejected if GitHub will not have it,
    as without Pull requests: write, or where there are no drafts. Nothing is then opened instead.
    """
    key = f"pull_request:{api.repo.casefold()}:{draft.branch}:{draft.commit}"
    earlier = poster.journal.get(key)
    if earlier and earlier.made:
        return pulls.pull_request(api, earlier.made)
    if found := find(api, draft.branch, draft.commit):
        return found
    poster.clear_to_resend(earlier)
    write, opened = Write(key, "pull_request", poster.clock.now()), []

    def send() -> Write:
        body = {"head": draft.branch, "base": draft.base, "title": draft.title, "body": draft.body}
        opened.append(
            writes.create(api, "/pulls", {**body, "draft": True}, pulls.parse_pull_request)
        )
        return replace(write, outcome="done", made=opened[0].number, url=opened[0].url)

    try:
        poster.send_once(f"pull_requests:{api.repo}", write, send)
    except Rejected as error:
        if "already exists" in error.said:  # the listing lags
            raise Unsettled(write) from None
        raise
    return opened[0]


def request_review(api: Api, number: int, login: str) -> bool:
    """Asks a person for a review. Gives False if GitHub will not, as for a stranger."""
    try:
        path = api.url(f"/pulls/{number}/requested_reviewers")
        writes.send(api, "POST", path, {"reviewers": [login]})
    except Rejected as error:
        log.warning("could not ask %s to review %s#%d: %s", login, api.repo, number, error.said)
        return False
    return True


def reviewed_by(api: Api, number: int) -> list[str]:
    """The logins of those who have reviewed it. A deleted account's is empty."""
    return api.all(
        api.url(f"/pulls/{number}/reviews", per_page=100),
        lambda items: [(item["user"] or {}).get("login", "") for item in items],
    )


def close(api: Api, number: int) -> None:
    """Closes a pull request. The caller must know that it is the bot's, and untouched."""
    writes.send(api, "PATCH", api.url(f"/pulls/{number}"), {"state": "closed"})
