"""Who the caller is, and what they and others may do in a repository."""

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.shapes import repository, stamp, user
from bot.demo.standin.wire import Refusal, Reply, json_reply
from bot.demo.standin.world.codebase import at_least

ROLE_FLAGS = {
    "pull": "read",
    "triage": "triage",
    "push": "write",
    "maintain": "maintain",
    "admin": "admin",
}
LONG_AGO = "2020-01-01T00:00:00Z"


def flags(role: str) -> dict[str, bool]:
    return {flag: at_least(role, needed) for flag, needed in ROLE_FLAGS.items()}


@route("GET", "/user", "metadata")
def get_user(call: Call) -> Json:
    if call.token.kind == "anonymous":
        raise Refusal(401, "Requires authentication")
    if call.token.kind == "integration":
        raise call.not_accessible()
    return {
        **user(call, call.token.login),
        **dict.fromkeys(["bio", "blog", "company", "email", "hireable", "location", "name"]),
        **dict.fromkeys(["followers", "following", "public_gists", "public_repos"], 0),
        **dict.fromkeys(["created_at", "updated_at"], LONG_AGO),
    }


@route("POST", "/graphql", None)
def graphql(call: Call) -> Reply:
    """Answers one query: who the token is."""
    token = call.hub.tokens.get(call.request.headers.get("authorization", "").partition(" ")[2])
    if not token:
        raise Refusal(401, "Bad credentials")
    if call.request.json != {"query": "{viewer{login}}"}:
        return json_reply(200, {"errors": [{"message": "Parse error"}]})
    return json_reply(200, {"data": {"viewer": {"login": token.login}}})


@route("GET", "/rate_limit", "metadata")
def get_rate_limit(call: Call) -> Reply:
    if call.hub.enterprise:
        raise Refusal(404, "Rate limiting is not enabled.")
    core = call.hub.quota.window(call.token, call.request.at).numbers()
    search = {"limit": 30, "remaining": 30, "used": 0, "reset": core["reset"]}
    return json_reply(200, {"rate": core, "resources": {"core": core, "search": search}})


@route("GET", REPO, "metadata")
def get_repo(call: Call) -> Json:
    repo = call.repo
    counts = "forks forks_count network_count size stargazers_count subscribers_count watchers"
    document = {
        **repository(call),
        **dict.fromkeys([*counts.split(), "watchers_count"], 0),
        **dict.fromkeys(["open_issues", "open_issues_count"], len(repo.open_issues)),
        **dict.fromkeys(["has_projects", "has_wiki", "has_pages", "has_discussions"], False),
        **dict.fromkeys(["homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], f"{repo.html_url}.git"),
        **dict.fromkeys(["created_at", "updated_at"], stamp(repo.created_at)),
        "pushed_at": stamp(max(head.at for head in repo.git.branches.values())),
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "has_issues": repo.has_issues,
        "archived": repo.archived,
        "disabled": False,
    }
    if call.token.kind == "personal":
        document["permissions"] = flags(call.token.role(repo))
    return document


@route("GET", REPO + "/collaborators/{username}/permission", "metadata")
def get_permission(call: Call) -> Json:
    login = found(call.hub.world.users.get(call.params["username"].lower())).login
    role = call.repo.role(login)
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": user(call, login) | {"role_name": role, "permissions": flags(role)},
    }


@route("GET", REPO + "/assignees/{assignee}", "issues")
def check_assignee(call: Call) -> Reply:
    if not call.repo.assignable(call.params["assignee"]):
        raise Refusal()
    return Reply(204)
