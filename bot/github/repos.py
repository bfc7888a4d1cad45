"""Reads repositories, workflows, files, commits and people's roles."""

import base64
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from bot.core.errors import BadInput
from bot.core.redact import clean
from bot.core.repos import Commit, Comparison, Repository, Workflow
from bot.github.api import Api
from bot.github.errors import NotFound, Rejected

WORKFLOWS = ".github/workflows"


def repository(api: Api) -> Repository:
    try:
        return api.get(api.url(""), parse_repository, Repository)
    except NotFound:
        raise BadInput(f"there is no repository {api.repo}, or the token may not see it") from None


def renamed(api: Api, found: Repository) -> Api:
    """The `Api` under the repository's present name, which saves a redirect each time."""
    return replace(api, repo=found.name)


def workflows(api: Api) -> list[Workflow]:
    return api.all(
        api.url("/actions/workflows", per_page=100),
        lambda data: [_workflow(item) for item in data["workflows"]],
        list[Workflow],
    )


def workflow(api: Api, file_name: str) -> Workflow | None:
    try:
        return api.get(api.url(f"/actions/workflows/{quote(file_name, safe='')}"), _workflow)
    except NotFound:
        return None


def workflow_versions(api: Api, ref: str) -> dict[str, str]:
    """The blob id of each workflow file by path: one request shows which have changed."""
    try:
        return api.get(
            api.url(f"/contents/{WORKFLOWS}", ref=ref),
            lambda entries: {entry["path"]: entry["sha"] for entry in entries},
            dict[str, str],
        )
    except NotFound:
        return {}


def file(api: Api, path: str, ref: str) -> tuple[str, bytes] | None:
    """A file's blob id and content, or None if the ref has no such file."""
    try:
        return api.get(
            api.url(f"/contents/{quote(path)}", ref=ref),
            lambda data: (data["sha"], base64.b64decode(data["content"])),
        )
    except NotFound:
        return None


def head(api: Api, ref: str) -> str | None:
    """The commit that a branch or tag points to."""
    try:
        return api.get(api.url(f"/commits/{quote(ref)}"), lambda data: str(data["sha"]))
    except Rejected as error:
        if error.status in (404, 422):
            return None
        raise


def commits(api: Api, ref: str, path: str, count: int) -> list[Commit]:
    """The newest `count` commits of a ref that touch a file."""
    return api.get(
        api.url("/commits", sha=ref, path=path, per_page=count),
        lambda items: [parse_commit(item) for item in items],
        list[Commit],
    )


def may_write(api: Api, login: str) -> bool:
    """Whether a person can push to the repository.

    Raises Forbidden if the token's own user cannot, which says nothing about that person.
    """
    url = api.url(f"/collaborators/{quote(login, safe='')}/permission")
    try:
        return api.get(url, lambda data: data["permission"] in ("admin", "write"), bool)
    except NotFound:
        return False


def is_assignable(api: Api, login: str) -> bool:
    """Whether a person has any role in the repository, so that an issue can be assigned to them."""
    try:
        api.transport.send("GET", api.url(f"/assignees/{quote(login, safe='')}"), api.credential)
    except NotFound:
        return False
    return True


def parse_repository(data: Any) -> Repository:
    granted = data.get("permissions") or {}
    return Repository(
        id=data["id"],
        name=data["full_name"],
        url=data["html_url"],
        default_branch=data["default_branch"],
        private=data["private"] or data.get("visibility") == "internal",
        archived=data.get("archived", False),
        fork=data.get("fork", False),
        disabled=data.get("disabled", False),
        pushed_at=moment(data["pushed_at"]) if data.get("pushed_at") else None,
        has_issues=data.get("has_issues", True),
        can_triage=any(granted.get(role) for role in ("triage", "push", "maintain", "admin")),
    )


def _workflow(data: Any) -> Workflow:
    return Workflow(
        id=data["id"],
        name=clean(data["name"]),
        path=data["path"],
        state=data["state"],
        updated_at=moment(data["updated_at"]),
    )


def parse_commit(data: Any) -> Commit:
    commit = data["commit"]
    date = (commit.get("committer") or commit.get("author") or {}).get("date")
    return Commit(
        sha=data["sha"],
        subject=clean(commit["message"]).partition("\n")[0][:200],
        url=data["html_url"],
        date=moment(date or "1970-01-01T00:00:00Z"),
        parents=tuple(parent["sha"] for parent in data.get("parents") or ()),
    )


def parse_comparison(data: Any) -> Comparison:
    return Comparison(
        url=data["html_url"],
        total=data["total_commits"],
        commits=tuple(parse_commit(item) for item in reversed(data["commits"])),
        files=tuple(clean(item["filename"]) for item in data.get("files") or ()),
        status=data["status"],
        merge_base=data["merge_base_commit"]["sha"],
    )


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
