"""Reads pull requests, and the runs that tested them."""

from typing import Any

from bot.core.errors import BadInput
from bot.core.redact import clean
from bot.core.repos import PullRequest
from bot.core.runs import Run
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound
from bot.github.repos import moment


def pull_request(api: Api, number: int) -> PullRequest:
    """The pull request that a person named. Raises BadInput if there is none."""
    try:
        return api.get(api.url(f"/pulls/{number}"), parse_pull_request, PullRequest)
    except NotFound:
        raise BadInput(f"{api.repo} has no pull request {number}") from None


def from_branch(api: Api, branch: str) -> list[PullRequest]:
    """The pull requests from one of the repository's own branches, in any state, newest first."""
    return [pull for pull in _from_head(api, "", branch) if not pull.from_fork]


def of_run(api: Api, run: Run) -> list[PullRequest]:
    """The pull requests from a run's branch, newest first. A fork's run does not name its own."""
    found = _from_head(api, run.fork_owner, run.branch)
    return [pull for pull in found if pull.from_fork == run.from_fork]


def _from_head(api: Api, fork_owner: str, branch: str) -> list[PullRequest]:
    owner = fork_owner or api.repo.partition("/")[0]  # without one, the filter is ignored
    listed = api.all(
        api.url("/pulls", head=f"{owner}:{branch}", state="all", per_page=100),
        lambda items: [parse_pull_request(item) for item in items],
        list[PullRequest],
    )
    return [pull for pull in listed if pull.branch == branch]


def merged_with(api: Api, sha: str) -> list[PullRequest]:
    """The merged pull requests that hold a commit, the earliest first.

    There are none for a direct push, and when the token lacks the permission Pull requests: read.
    """

    def merged(items: Any) -> list[PullRequest]:
        in_order = sorted(items, key=lambda item: (item["merged_at"] or "", item["number"]))
        return [parse_pull_request(item) for item in in_order if item["merged_at"]]

    try:
        return api.get(api.url(f"/commits/{sha}/pulls", per_page=100), merged)
    except (Forbidden, NotFound):
        return []


def number_for_commit(api: Api, sha: str) -> int | None:
    """The pull request whose merge brought a commit in, if one is known."""
    return next((pull.number for pull in merged_with(api, sha)), None)


def latest_runs(api: Api, sha: str) -> list[Run]:
    """The newest run of each workflow on a commit, such as a pull request's head.

    The answer comes from a search index, so a run that has only just begun can be missing.
    """
    listed = api.all(
        api.url("/actions/runs", head_sha=sha, per_page=100), runs.parse_runs, list[Run]
    )
    oldest_first = sorted(listed, key=lambda run: (run.created_at, run.id))
    return list({run.workflow_id: run for run in oldest_first}.values())


def parse_pull_request(data: Any) -> PullRequest:
    head, base = data["head"], data["base"]
    return PullRequest(
        number=data["number"],
        title=clean(data["title"]),
        url=data["html_url"],
        state="merged" if data["merged_at"] else data["state"],
        head_sha=head["sha"],
        branch=head["ref"],
        base_branch=base["ref"],
        base_sha=base["sha"],
        # The head's repository is null once a fork is deleted.
        from_fork=(head.get("repo") or {}).get("id") != base["repo"]["id"],
        author=(data.get("user") or {}).get("login", ""),
        draft=data.get("draft", False),
        merged_at=moment(data["merged_at"]) if data["merged_at"] else None,
        # Before the merge, this field holds the commit on which GitHub tries it out.
        merge_commit=data.get("merge_commit_sha") if data["merged_at"] else None,
        comments=data.get("comments", 0) + data.get("review_comments", 0),
    )
