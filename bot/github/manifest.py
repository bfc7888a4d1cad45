"""The manifest that describes the bot's GitHub App, and the credentials given in return."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from bot.github.errors import GitHubError, Unanswered
from bot.github.pygithub import client
from bot.github.transport import Transport

PERMISSIONS = {
    "actions": "write",
    "checks": "read",
    "contents": "read",
    "issues": "write",
    "metadata": "read",
    "pull_requests": "read",
}
EVENTS = ["issue_comment", "issues", "workflow_run"]  # installation events come unasked


@dataclass(frozen=True)
class NewApp:
    id: int
    slug: str
    page: str
    key: str = field(repr=False)
    webhook_secret: str | None = field(repr=False)

    @property
    def install_url(self) -> str:
        return f"{self.page}/installations/new"


def manifest(
    name: str,
    homepage: str,
    webhook_url: str | None,
    *,
    public: bool,
    scratch_branch: bool = False,
    fix: bool = False,
    comments: bool = False,
) -> dict[str, Any]:
    """The manifest from which GitHub creates the App.

    With `scratch_branch` the App may write code, which a bisect by a branch needs. With `fix` it
    may do that and open pull requests. With `comments` it may comment on them.
    """
    wanted = {"contents": fix or scratch_branch, "pull_requests": fix or comments}
    hook = {"hook_attributes": {"url": webhook_url, "active": True}, "default_events": EVENTS}
    return {
        "name": name,
        "url": homepage,
        "description": "Keeps one issue for each unhealthy workflow, and says why it broke.",
        "public": public,
        "default_permissions": PERMISSIONS | {name: "write" for name in wanted if wanted[name]},
        **(hook if webhook_url else {}),
    }


def apps_page(web_url: str, organisation: str | None) -> str:
    """Where an account's Apps are listed. The form for a new one is under it."""
    return f"{web_url}{f'/organizations/{organisation}' if organisation else ''}/settings/apps"


def convert(transport: Transport, code: str) -> NewApp:
    """Exchanges GitHub's code for the new App's credentials. Raises GitHubError.

    A code works once, within an hour.
    """
    code = quote(code, safe="")
    requester = client(transport, None).requester
    try:
        _, data = requester.requestJsonAndCheck("POST", f"/app-manifests/{code}/conversions")
    except GitHubError as error:  # until it is used, the code is as good as the key
        raise type(error)(str(error).replace(f"/{code}/", "/CODE/"), status=error.status) from None
    try:
        return NewApp(
            data["id"], data["slug"], data["html_url"], data["pem"], data.get("webhook_secret")
        )
    except (KeyError, TypeError):
        raise Unanswered("GitHub's reply does not hold the App's credentials") from None
