"""Reads pull requests, and the runs that tested them."""

from typing import Any

from bot.core.errors import BadInput
from bot.core.redact import clean
from bot.core.repos import PullRequest
from bot.core.runs import Run
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound


def pull_request(api: Api, number: int) -> PullRequest:
    """The pull request that a person named. Raises BadInput if there is none."""
    try:
        return api.get(api.url(f"/pulls/{number}"), _pull_request, PullRequest)
    except NotFound:
        raise BadInput(f"{api.repo} has no pull request {number}") from None


def number_for_commit(api: Api, sha: str) -> int | None:
    """The pull request whose merge brought a commit in.

    Gives None for a direct push, and when the token lacks the permission Pull requests: read.
    """
    try:
        merged = api.get(
            api.url(f"/commits/{sha}/pulls", per_page=100),
            lambda items: sorted((i["merged_at"], i["number"]) for i in items if i["merged_at"]),
        )
    except (Forbidden, NotFound):
        return None
    return merged[0][1] if merged else None


def latest_runs(api: Api, sha: str) -> list[Run]:
    """The newest run of each workflow on a commit, such as a pull request's head.

    The answer comes from a search index, so a run that has only just begun can be missing.
    """
    listed = api.all(
        api.url("/actions/runs", head_sha=sha, per_page=100), runs.parse_runs, list[Run]
    )
    oldest_first = sorted(listed, key=lambda run: (run.created_at, run.id))
    return list({run.workflow_id: run for run in oldest_first}.values())


def _pull_request(data: Any) -> PullRequest:
    head, base = data["head"], data["base"]
    return PullRequest(
        number=data["number"],
        title=clean(data["title"]),
        url=data["html_url"],
        state="merged" if data["merged_at"] else data["state"],
        head_sha=head["sha"],
        branch=head["ref"],
        base_branch=base["ref"],
        # The head's repository is null once a fork is deleted.
        from_fork=(head.get("repo") or {}).get("id") != base["repo"]["id"],
    )
