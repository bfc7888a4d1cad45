"""The writes to issues, runs and branches, each sent once through PyGithub."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered

if TYPE_CHECKING:
    from github.Repository import Repository

T = TypeVar("T")

log = logging.getLogger(__name__)


def create_issue(
    api: Api, title: str, body: str, labels: Sequence[str], milestone: int | None
) -> tuple[int, str]:
    """Opens an issue, and gives its number and URL."""
    repo = _repo(api)
    extras: dict[str, Any] = {"labels": list(labels)} if labels else {}
    extras |= {"milestone": repo.get_milestone(milestone)} if milestone else {}
    while True:
        try:
            issue = repo.create_issue(title, body, **extras)
            break
        except Rejected as error:
            if error.status != 422 or not extras:
                raise
            log.warning("%s; filing the issue without its %s", error, extras.popitem()[0])
    data = issue._rawData  # the public raw_data would fetch the issue again
    if "number" not in data or "html_url" not in data:
        raise Unanswered("GitHub's reply does not name the new issue")
    if labels and not data.get("labels"):
        log.warning("%s has no labels: setting them takes write access", data["html_url"])
    return data["number"], data["html_url"]


def assign(api: Api, number: int, logins: Sequence[str]) -> None:
    """Assigns people to an issue. Doing so while creating it would fail on one bad login."""
    try:
        issue = _repo(api).get_issue(number)
        issue.add_to_assignees(*logins[:10])
        assigned = {user.login.casefold() for user in issue.assignees}
    except Rejected as error:
        log.warning("%s", error)
        assigned = set()
    if left := [login for login in logins if login.casefold() not in assigned]:
        log.warning("could not assign %s to %s#%d", ", ".join(left), api.repo, number)


def edit_issue(api: Api, number: int, body: str, **state: Any) -> None:
    _repo(api).get_issue(number).edit(body=body, **state)


def comment(api: Api, number: int, body: str) -> None:
    _repo(api).get_issue(number).create_comment(body)


def edit_comment(api: Api, comment_id: int, body: str) -> None:
    send(api, "PATCH", api.url(f"/issues/comments/{comment_id}"), {"body": body})


def dispatch(api: Api, workflow_id: int, ref: str, inputs: dict[str, str]) -> int | None:
    """Starts a run, and gives its id if the server tells."""
    workflow = _repo(api).get_workflow(workflow_id)
    try:
        run = workflow.create_dispatch(ref, inputs, throw=True, return_run_details=True)
    except Rejected as error:
        if "return_run_details" not in error.said:  # Enterprise Server before 3.21
            raise
        workflow.create_dispatch(ref, inputs, throw=True)
        return None
    except KeyError:
        return None
    return None if isinstance(run, bool) else run.id


def rerun(api: Api, run_id: int, *, all_jobs: bool) -> None:
    """Runs a finished run again: all its jobs, or those that did not pass."""
    send(api, "POST", rerun_path(api, run_id, all_jobs=all_jobs))


def rerun_path(api: Api, run_id: int, *, all_jobs: bool) -> str:
    return api.url(f"/actions/runs/{run_id}/{'rerun' if all_jobs else 'rerun-failed-jobs'}")


def rerun_job(api: Api, job_id: int) -> None:
    """Runs one job of the latest attempt again, with the jobs that need it.

    This makes a new attempt with new job ids, so a second job must wait for it to end.
    """
    send(api, "POST", rerun_job_path(api, job_id))


def rerun_job_path(api: Api, job_id: int) -> str:
    return api.url(f"/actions/jobs/{job_id}/rerun")


def cancel(api: Api, run_id: int) -> bool:
    """Asks GitHub to cancel a run. Gives False if it will not, as when the run has ended."""
    try:
        send(api, "POST", api.url(f"/actions/runs/{run_id}/cancel"))
    except Rejected as error:
        if error.status != 409:
            raise
        return False
    return True


def create_branch(api: Api, branch: str, sha: str) -> bool:
    """Creates a branch at a commit. Gives False, and moves nothing, if the branch exists."""
    try:
        _repo(api).create_git_ref(f"refs/heads/{branch}", sha)
    except Rejected as error:
        if "Reference already exists" not in error.said:
            raise
        return False
    return True


def move_branch(api: Api, branch: str, sha: str) -> None:
    """Points a branch at a commit by force. The caller must know that the branch is the bot's."""
    send(api, "PATCH", _branch_path(api, branch), {"sha": sha, "force": True})


def delete_branch(api: Api, branch: str) -> None:
    """Deletes a branch, unless it is gone already. The caller must know that it is the bot's."""
    try:
        send(api, "DELETE", _branch_path(api, branch))
    except Rejected as error:
        if "Reference does not exist" not in error.said:
            raise


def _branch_path(api: Api, branch: str) -> str:
    return api.url(f"/git/refs/heads/{quote(branch)}")


def send(api: Api, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    """Sends a write for which PyGithub's own method would first fetch what it is about."""
    return _repo(api).requester.requestJsonAndCheck(method, path, input=body)[1]


def create(api: Api, path: str, body: dict[str, Any], parse: Callable[[Any], T]) -> T:
    """Sends a POST to a path of the repository, and makes a record from the reply."""
    reply = send(api, "POST", api.url(path), body)
    try:
        return parse(reply)
    except (KeyError, TypeError, AttributeError):
        raise Unanswered(
            f"GitHub's reply to POST {api.url(path)} does not say what it made"
        ) from None


def _repo(api: Api) -> "Repository":
    from bot.github.pygithub import client  # takes most of a second, and most passes only read

    return client(api.transport, api.credential).get_repo(api.repo)
