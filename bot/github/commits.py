"""Reads a range of commits, and the files of one."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from bot.core.redact import clean
from bot.core.repos import Commit, Comparison
from bot.github.api import Api
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.github.repos import parse_commit, parse_comparison

MAX_COMMITS = 1000  # of one range; past the first 250, each hundred costs a request
MAX_FILES = 3000  # of one commit, which is all that GitHub lists; each 300 cost a request

_PER_PAGE = 100
_TOO_HEAVY = (422, 500, 502, 503, 504)


def compare(api: Api, base: str, tip: str, limit: int = MAX_COMMITS) -> Comparison | None:
    """What `tip` has that `base` lacks, with the newest `limit` commits.

    Gives None if either is unknown or they share no history.
    """
    path = f"/compare/{quote(base)}...{quote(tip)}"
    try:
        found = api.get(api.url(path), parse_comparison)
        if len(found.commits) < min(found.total, limit):
            found = replace(found, commits=found.commits + _older_commits(api, path, found, limit))
    except NotFound:
        return None
    except (Unanswered, Rejected) as error:
        # Where the diff takes too long to make, GitHub fails each time. A listing needs no diff.
        if error.status not in _TOO_HEAVY or not (listed := _by_listing(api, base, tip)):
            raise
        found = listed
    return replace(found, commits=found.commits[:limit])


def _by_listing(api: Api, base: str, tip: str) -> Comparison | None:
    """The comparison without its files, if the listing of `tip` soon comes to the sha `base`."""
    listed: dict[str, Commit] = {}
    url = api.url("/commits", sha=tip, per_page=_PER_PAGE)
    for page in api.pages(url, lambda items: [parse_commit(item) for item in items]):
        listed |= {commit.sha: commit for commit in page.value}
        after = _without_ancestors(listed, base)
        parents = {parent for commit in after.values() for parent in commit.parents}
        # A merged branch can be older than the base, and so be listed after it.
        if (base in listed and parents <= listed.keys()) or len(after) > MAX_COMMITS:
            break
    if not (start := listed.get(base)):
        return None
    link = f"{start.url.rpartition('/commit/')[0]}/compare/{base}...{tip}"
    status = "ahead" if after else "identical"
    return Comparison(link, len(after), tuple(after.values()), status=status, merge_base=base)


def _without_ancestors(listed: dict[str, Commit], base: str) -> dict[str, Commit]:
    left, older = dict(listed), [base]
    while older:
        older += commit.parents if (commit := left.pop(older.pop(), None)) else ()
    return left


def _older_commits(api: Api, path: str, found: Comparison, limit: int) -> tuple[Commit, ...]:
    """The commits below those found, newest first.

    An unpaged comparison holds the newest commits, but pages begin with the oldest. So this skips
    the pages that lie beyond the limit, and reads on until it meets a commit that it has.
    """
    first_page = max(0, found.total - limit) // _PER_PAGE + 1
    known, older = {commit.sha for commit in found.commits}, []
    for page in api.pages(
        api.url(path, per_page=_PER_PAGE, page=first_page),
        lambda data: [parse_commit(item) for item in data["commits"]],
    ):
        older += [commit for commit in page.value if commit.sha not in known]
        if any(commit.sha in known for commit in page.value):
            break
    return tuple(reversed(older))


def with_files(api: Api, ref: str, limit: int = MAX_FILES) -> Commit | None:
    """A commit with at most `limit` of its files, or None if there is no such commit.

    A merge's files are those that differ from its first parent.
    """
    paths: list[str] = []
    try:
        for page in api.pages(api.url(f"/commits/{quote(ref)}"), _commit_and_files):
            [commit] = page.value
            paths += commit.files or ()
            if len(paths) >= limit:
                break
    except Rejected as error:
        if error.status in (404, 422):
            return None
        raise
    cut = bool(page.next) or len(paths) > limit or len(paths) >= MAX_FILES
    return replace(commit, files=tuple(paths[:limit]), files_cut=cut)


def _commit_and_files(data: Any) -> list[Commit]:
    """Every page repeats the commit, with the next of its files."""
    files = tuple(clean(item["filename"]) for item in data.get("files") or ())
    return [replace(parse_commit(data), files=files)]
