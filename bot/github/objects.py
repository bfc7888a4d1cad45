"""Reads and writes Git's own objects, so that a commit can be made without a clone.

An object that no branch leads to starts nothing, and nobody sees it. So these writes need no
journal: one whose answer is lost is simply made again.
"""

import base64
from dataclasses import dataclass
from typing import Any

from bot.github import writes
from bot.github.api import Api
from bot.github.errors import NotFound, Rejected, Unanswered

PLAIN, EXECUTABLE, FOLDER = "100644", "100755", "040000"


@dataclass(frozen=True)
class GitCommit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Entry:
    """A file, a folder, a symbolic link or a submodule."""

    path: str
    mode: str
    sha: str


def commit(api: Api, sha: str) -> GitCommit | None:
    """The commit with this full sha, or None if there is none."""
    try:
        return known_commit(api, sha)
    except NotFound:
        return None


def known_commit(api: Api, sha: str) -> GitCommit:
    """A commit that GitHub has named. It makes no diff for this, however large the commit."""
    return api.get(api.url(f"/git/commits/{sha}"), _commit)


def author(api: Api, sha: str) -> str | None:
    """The login of a commit's author, unless GitHub knows no account with that address."""
    url = api.url("/commits", sha=sha, per_page=1)
    return api.get(url, lambda items: (items[0]["author"] or {}).get("login"))


def entry(api: Api, tree: str, path: str) -> Entry | None:
    """What a tree has at a path. If something that is no folder is in the way, it gives that.

    It reads one level at a time, since GitHub cuts a recursive listing short.
    """
    found = Entry("", FOLDER, tree)
    for name in path.split("/"):
        if found.mode != FOLDER:
            break
        listed = api.get(api.url(f"/git/trees/{found.sha}"), _entries)
        if name not in listed:
            return None
        found = Entry(f"{found.path}/{name}".removeprefix("/"), *listed[name])
    return found


def blob(api: Api, sha: str) -> bytes:
    return api.get(api.url(f"/git/blobs/{sha}"), lambda data: base64.b64decode(data["content"]))


def create_blob(api: Api, content: bytes) -> str:
    body = {"content": base64.b64encode(content).decode(), "encoding": "base64"}
    return writes.create(api, "/git/blobs", body, _sha)


def create_tree(api: Api, base: str, files: list[Entry]) -> str:
    """Makes the tree that is `base` with these files laid over it."""
    laid = [{"path": one.path, "mode": one.mode, "type": "blob", "sha": one.sha} for one in files]
    return writes.create(api, "/git/trees", {"base_tree": base, "tree": laid}, _sha)


def create_commit(api: Api, message: str, tree: str, parent: str) -> str:
    """Makes a commit on no branch. It names no author, since GitHub then signs an App's."""
    body = {"message": message, "tree": tree, "parents": [parent]}
    return writes.create(api, "/git/commits", body, _sha)


def merge(api: Api, branch: str, sha: str, message: str) -> str | None:
    """Merges a commit into a branch, and gives the merge commit, or None for a conflict.

    The caller must know that the branch is the bot's, and that it lacks the commit.
    """
    body = {"base": branch, "head": sha, "commit_message": message}
    try:
        return writes.create(api, "/merges", body, _sha)
    except Rejected as error:
        if error.status != 409 or "conflict" not in error.said.casefold():  # a ruleset's is 409 too
            raise
        return None


def _sha(data: Any) -> str:
    return str(data["sha"])


def _commit(data: Any) -> GitCommit:
    parents = tuple(map(_sha, data["parents"]))
    return GitCommit(data["sha"], data["tree"]["sha"], parents, data["message"])


def _entries(data: Any) -> dict[str, tuple[str, str]]:
    if data["truncated"]:  # a file that is left out would be taken for missing, and overwritten
        raise Unanswered("GitHub lists only a part of a folder with that many files")
    return {item["path"]: (item["mode"], item["sha"]) for item in data["tree"]}
