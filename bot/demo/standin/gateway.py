"""What happens to every API request: routing, credentials, quota, redirects and ETags."""

from urllib.parse import quote, urlencode

from bot.demo.standin import routes
from bot.demo.standin.routes.call import Call, Route
from bot.demo.standin.state import HubState
from bot.demo.standin.wire import Listing, Refusal, Reply, Request, json_reply
from bot.demo.standin.world.credentials import ANONYMOUS, Token
from bot.demo.standin.world.repos import Repo

API_VERSIONS = ("2022-11-28", "2026-03-10")


def answer(hub: HubState, request: Request) -> Reply:
    with hub.world.lock:
        try:
            route, params = routes.find(request.method, _by_name(hub, request.path))
            request.route = route.template
            _check_headers(request)
            if route.needs is None:
                return _perform(Call(hub, request, ANONYMOUS, params), route)
            return _metered(Call(hub, request, _authenticate(hub, request), params), route)
        except Refusal as refusal:
            return refusal.reply


def _by_name(hub: HubState, path: str) -> str:
    if path.startswith("/repositories/"):
        repo_id, slash, rest = path.removeprefix("/repositories/").partition("/")
        repo = hub.repos_by_id.get(repo_id)
        return f"/repos/{repo.full_name if repo else '-/-'}{slash}{rest}"
    return path


def _check_headers(request: Request) -> None:
    if not request.headers.get("user-agent"):
        raise Refusal(403, "Please make sure your request has a User-Agent header.")
    if request.headers.get("x-github-api-version", API_VERSIONS[0]) not in API_VERSIONS:
        raise Refusal(400, "Bad Request")


def _authenticate(hub: HubState, request: Request) -> Token:
    if "authorization" not in request.headers:
        return ANONYMOUS
    token = hub.tokens.get(request.headers["authorization"].partition(" ")[2])
    if not token or (token.expires_at and request.at >= token.expires_at):
        raise Refusal(401, "Bad credentials")
    request.login = token.login
    return token


def _metered(call: Call, route: Route) -> Reply:
    hub, request, token = call.hub, call.request, call.token
    window = hub.quota.window(token, request.at)
    free = route.template == "/rate_limit"
    try:
        if window.used >= window.limit and not (free or hub.enterprise):
            free = True
            raise Refusal(403, f"API rate limit exceeded for {token.account}.")
        if "repo" in call.params:
            call.repo = _admit(call, route)
        reply = _perform(call, route)
    except Refusal as refusal:
        reply = refusal.reply
    hub.quota.record(token, request, free=free or (reply.status == 304 and token is not ANONYMOUS))
    if not hub.enterprise:
        reply.headers |= window.headers()
    if request.method != "GET" and reply.status < 300:
        hub.writes.append(request)
    return reply


def _admit(call: Call, route: Route) -> Repo:
    token, request = call.token, call.request
    name = f"{call.params['owner']}/{call.params['repo']}".lower()
    repo, writing = call.hub.repos.get(name), request.method != "GET"
    if not repo or token.role(repo) == "none":
        raise Refusal()
    if name != repo.full_name.lower():
        rest = quote(request.path[len(f"/repos/{name}") :])
        query = f"?{urlencode(request.query)}" if request.query else ""
        raise call.moved(f"{call.api}/repositories/{repo.id}{rest}{query}")
    if repo.disabled:
        raise Refusal(403, "Repository access blocked")
    if writing and token is ANONYMOUS:
        raise Refusal(401, "Requires authentication")
    level = "write" if writing else "read"
    if token.kind == "integration" and repo not in token.repos:
        allowed = not writing  # Any token may read a public repository.
    else:
        allowed = token.permissions.get(route.needs or "") in (level, "write")
    if not allowed:
        raise call.not_accessible(f"{route.needs}={level}")
    if writing and repo.archived:
        raise Refusal(403, "Repository was archived so is read-only.")
    return repo


def _perform(call: Call, route: Route) -> Reply:
    result, request = route.handler(call), call.request
    if isinstance(result, Reply):
        return result
    if not isinstance(result, Listing):
        document = result
        result = Listing(repr(document), lambda: document, {})
    # ETags depend on the token, so a new token pays again for everything cached.
    tag = hash((request.headers.get("authorization"), result.fingerprint)) % 2**64
    headers = {
        "ETag": f'W/"{tag:016x}"',
        "Cache-Control": "private, max-age=60, s-maxage=60",
        "Vary": "Accept, Authorization",
    }
    if request.headers.get("if-none-match", "").removeprefix("W/") == f'"{tag:016x}"':
        return Reply(304, headers=headers)
    return json_reply(200, result.build(), headers | result.headers)
