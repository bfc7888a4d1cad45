"""Reads issues and comments. Search, whose index lags by minutes, is only a last resort."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import Any, Literal
from urllib.parse import urlencode

from bot.core.redact import clean
from bot.core.repos import ACTIONS_BOT
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Forbidden, NotFound, Rejected
from bot.github.repos import moment
from bot.issues import section
from bot.issues.command_line import command_line
from bot.issues.records import Comment, Issue

MAX_PASSED_OVER = 300  # pull requests and issues without a marker, in a listing of closed issues
MAX_PAGES_OF_OPEN = 5  # of everyone's open issues and pull requests
MAX_UNLISTED = 10  # the newest numbers that are read one by one
MAX_GAP = 10  # numbers in a row that answer 404, before no later one is expected


def listed(api: Api, author: str, state: str, since: datetime | None = None) -> list[Issue]:
    """An author's issues that have a marker or could be adopted.

    GitHub lists the author's pull requests among them, and there can be thousands of closed ones.
    Then only what changed last is listed, and a search, whose lag matters little for the older
    ones, finds the rest.
    """

    def read(url: str) -> list[Issue]:
        found: list[Issue] = []
        passed_over = 0
        for page in api.pages(url, _of_interest, list[Issue]):
            found += page.value
            passed_over += page.length - len(page.value)
            if page.next and state != "open" and passed_over >= MAX_PASSED_OVER:
                return _searched(api, author, state, since) + found  # the later copy counts
        return found

    order = None if state == "open" else "updated"
    url = api.url(
        "/issues", creator=author, state=state, since=_stamp(since), sort=order, per_page=100
    )
    by_number = {issue.number: issue for issue in api.with_page_that_fits(url, read)}
    return [issue for issue in by_number.values() if issue.author.casefold() == author.casefold()]


def open_issues(catalog: Catalog, api: Api, author: str, fresh: bool = False) -> list[Issue]:
    """The author's open issues, read once for all the watches that file in the repository."""
    return catalog.listing(("issues", api.repo, author), lambda: listed(api, author, "open"), fresh)


def forget_open_issues(catalog: Catalog, api: Api, author: str) -> None:
    catalog.forget(("issues", api.repo, author))


def lately_changed(api: Api) -> tuple[list[Issue], bool]:
    """Anyone's open issues of interest among those that changed last, and whether that is all."""

    def read(url: str) -> tuple[list[Issue], bool]:
        pages = list(islice(api.pages(url, _of_interest, list[Issue]), MAX_PAGES_OF_OPEN))
        return [issue for page in pages for issue in page.value], not pages[-1].next

    url = api.url("/issues", state="open", sort="updated", per_page=100)
    return api.with_page_that_fits(url, read)


def searched_for_markers(api: Api) -> list[Issue]:
    """Anyone's open issues that search finds by the marker's name."""
    return _search(api, ["state:open", "in:body", '"nightly-health-bot"'])


def _of_interest(items: Any) -> list[Issue]:
    issues = (_issue(item) for item in items if not item.get("pull_request"))
    return [issue for issue in issues if issue.marker or issue.author == ACTIONS_BOT]


def _searched(api: Api, author: str, state: str, since: datetime | None) -> list[Issue]:
    """The same issues from search, which leaves pull requests out."""
    login = f"app/{author.removesuffix('[bot]')}" if author.endswith("[bot]") else author
    terms = [f"author:{login}"]
    terms += [f"state:{state}"] if state != "all" else []
    terms += [f"updated:>={_stamp(since)}"] if since else []
    return _search(api, terms)


def _search(api: Api, terms: list[str]) -> list[Issue]:
    """The issues of interest that fit the terms. Empty if search is refused."""
    words = " ".join([f"repo:{api.repo}", "is:issue", *terms])
    query = urlencode({"q": words, "sort": "updated", "per_page": 100})
    try:
        return api.all(f"/search/issues?{query}", lambda data: _of_interest(data["items"]))
    except Rejected:
        return []


def unlisted(api: Api, gap: int = MAX_GAP) -> list[Issue]:
    """The issues that are too new for the listings, which lag. A read by number does not.

    A listing may leave out pull requests, so any number of them can lie between the newest issue
    that it shows and the ones that are looked for. The search ends at `gap` unused numbers.
    """
    url = api.url("/issues", state="all", per_page=1)
    shown = api.get(url, lambda items: max((item["number"] for item in items), default=0), int)
    read = cache(partial(_numbered, api))
    newest = _last_taken(shown, lambda number: read(number) is not None, gap)
    numbers = range(shown + 1, newest + 1)[-MAX_UNLISTED:]
    return [found for number in numbers if isinstance(found := read(number), Issue)]


def _numbered(api: Api, number: int) -> Issue | Literal["taken"] | None:
    """What has this number: an issue, something else, or as far as the token can tell nothing."""
    url = api.url(f"/issues/{number}")
    try:
        found = api.get(url, lambda data: None if data.get("pull_request") else _issue(data))
    except (Forbidden, NotFound) as error:  # a pull request that is withheld, or a deleted issue
        return None if error.status == 404 else "taken"
    return found if found and _is_at(found, api, number) else "taken"


def _last_taken(start: int, is_taken: Callable[[int], bool], gap: int) -> int:
    """The highest number in use. Strides that double and halve cross a thousand in few reads."""
    last = start
    while nearby := next(filter(is_taken, range(last + 1, last + 1 + gap)), None):
        last, stride = nearby, 1
        while stride < 2**20 and is_taken(last + stride):
            last, stride = last + stride, stride * 2
        while stride := stride // 2:
            last += stride if is_taken(last + stride) else 0
        if last - start > 2**20:  # no repository has so many; something answers every request
            break
    return last


def issue(api: Api, number: int) -> Issue | None:
    """Reads one issue. None if it was deleted, or transferred to another repository."""
    try:
        found = api.get(api.url(f"/issues/{number}"), _issue, Issue)
    except NotFound:
        return None
    return found if _is_at(found, api, number) else None


def body(api: Api, number: int) -> tuple[Issue, section.Body]:
    """The issue as it is this moment, with everyone's text."""
    found, text = api.get(api.url(f"/issues/{number}"), lambda d: (_issue(d), d.get("body") or ""))
    if not _is_at(found, api, number):
        raise NotFound(f"issue {number} was transferred out of {api.repo}", status=410)
    return found, section.split(text)


def comments(api: Api, number: int, since: datetime | None, *, text: bool = False) -> list[Comment]:
    """Reads an issue's comments.

    An input may be a secret, so a command is cut to `/bot` unless `text` is asked for.
    """

    def parse(items: Any) -> list[Comment]:
        found = [_comment(item) for item in items]
        return found if text else [replace(c, command=c.command[:4]) for c in found]

    url = api.url(f"/issues/{number}/comments", since=_stamp(since), per_page=100)
    return api.all(url, parse, None if text else list[Comment])


def comment(api: Api, comment_id: int) -> Comment | None:
    """Reads one comment with its whole command. None if it was deleted."""
    try:
        return api.get(api.url(f"/issues/comments/{comment_id}"), _comment)
    except NotFound:
        return None


def _is_at(found: Issue, api: Api, number: int) -> bool:
    return found.url.casefold().endswith(f"/{api.repo}/issues/{number}".casefold())


def _stamp(when: datetime | None) -> str | None:
    return f"{when:%Y-%m-%dT%H:%M:%SZ}" if when else None


def _issue(data: Any) -> Issue:
    parts = section.split(data.get("body") or "")
    return Issue(
        number=data["number"],
        url=data["html_url"],
        title=clean(data["title"]),
        author=(data.get("user") or {}).get("login", ""),
        is_open=data["state"] == "open",
        created_at=moment(data["created_at"]),
        updated_at=moment(data["updated_at"]),
        closed_at=moment(data["closed_at"]) if data.get("closed_at") else None,
        dismissed=data.get("state_reason") in ("not_planned", "duplicate"),
        comments=data["comments"],
        marker=parts.marker,
        digest=section.digest(parts.section),
        others_length=parts.others_length,
    )


def _comment(data: Any) -> Comment:
    text = data.get("body") or ""
    key = section.key_of(text)
    return Comment(
        id=data["id"],
        author=(data.get("user") or {}).get("login", ""),
        created_at=moment(data["created_at"]),
        edited=data["updated_at"] != data["created_at"],
        key=clean(key)[:400],
        command="" if key else command_line(text),
        final=bool(key) and section.is_final(text),
    )
