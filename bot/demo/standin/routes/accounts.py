"""Who the caller is, and what they and others may do in a repository."""

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.shapes import flags, full_repository, user
from bot.demo.standin.wire import Refusal, Reply, json_reply

LONG_AGO = "2020-01-01T00:00:00Z"


@route("GET", "/user", "metadata")
def get_user(call: Call) -> Json:
    call.require_person()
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
    return full_repository(call, call.repo)


@route("GET", REPO + "/collaborators/{username}/permission", "metadata")
def get_permission(call: Call) -> Json:
    if not call.has_role("write") and call.token.kind == "personal":
        raise Refusal(403, "Must have push access to view collaborator permission.")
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
