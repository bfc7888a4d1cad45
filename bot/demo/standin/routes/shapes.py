"""The pieces of JSON that many replies embed: times, users and repositories."""

from datetime import datetime

from bot.demo.standin.routes.call import Call, Json
from bot.demo.standin.world.codebase import at_least
from bot.demo.standin.world.repos import Repo

USER_LINKS = "events followers following gists organizations received_events repos starred"
REPO_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases
    stargazers statuses subscribers subscription tags teams trees
"""
REPO_COUNTS = """
    forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count
"""
REPO_FEATURES = "has_projects has_wiki has_pages has_discussions has_downloads"
ROLE_FLAGS = {
    "pull": "read",
    "triage": "triage",
    "push": "write",
    "maintain": "maintain",
    "admin": "admin",
}


def stamp(at: datetime | None) -> str | None:
    return at.strftime("%Y-%m-%dT%H:%M:%SZ") if at else None


def links(url: str, names: str) -> Json:
    """Links that the description requires and nothing follows."""
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def ids(kind: str, number: int) -> Json:
    return {"id": number, "node_id": f"{kind}_{number}"}


def user(call: Call, login: str) -> Json:
    person = call.hub.world.user(login)
    slug = person.login.replace("[bot]", "%5Bbot%5D")
    url = f"{call.api}/users/{slug}"
    return {
        "login": person.login,
        **ids("U", person.id),
        "type": "Bot" if login.endswith("[bot]") else "User",
        "site_admin": False,
        "gravatar_id": "",
        "url": url,
        "html_url": f"https://github.com/{slug}",
        **links(url, f"{USER_LINKS} subscriptions avatar"),
    }


def flags(role: str) -> dict[str, bool]:
    return {flag: at_least(role, needed) for flag, needed in ROLE_FLAGS.items()}


def repository(call: Call, repo: Repo, *, fork: bool = False) -> Json:
    """A repository in short, or a stranger's fork of it."""
    name = repo.full_name.partition("/")[2]
    owner = "stranger" if fork else repo.owner
    url = f"{call.api}/repos/{owner}/{name}"
    return {
        **ids("R", repo.id * 10 if fork else repo.id),
        "name": name,
        "full_name": f"{owner}/{name}",
        "owner": user(call, owner),
        "private": repo.private,
        "fork": fork or repo.fork,
        "description": None,
        "url": url,
        "html_url": f"https://github.com/{owner}/{name}",
        **links(url, REPO_LINKS),
    }


def full_repository(call: Call, repo: Repo, *, fork: bool = False) -> Json:
    document = {
        **repository(call, repo, fork=fork),
        **dict.fromkeys(REPO_COUNTS.split(), 0),
        **dict.fromkeys(REPO_FEATURES.split(), False),
        **dict.fromkeys(["open_issues", "open_issues_count"], len(repo.open_issues)),
        **dict.fromkeys(["homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], f"{repo.html_url}.git"),
        **dict.fromkeys(["created_at", "updated_at"], stamp(repo.created_at)),
        "pushed_at": stamp(repo.pushed_at),
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "has_issues": repo.has_issues,
        "archived": repo.archived,
        "disabled": repo.disabled,
    }
    if call.token.kind == "personal":
        document["permissions"] = flags(call.token.role(repo))
    return document
