"""GitHub Apps: JWTs, installations, their tokens, and the manifest flow."""

import json
import re
import secrets
import time
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.shapes import ids, stamp, user
from bot.demo.standin.wire import Listing, Refusal, Reply, json_reply
from bot.demo.standin.world.credentials import App, Installation, Token

HOUR = timedelta(hours=1)


def signed_in_app(call: Call) -> App:
    """The App that signed the request. Its JWT's times are not checked, as they are real."""
    import jwt  # Slow to import, and most scripts have no App.

    encoded = call.request.headers.get("authorization", "").removeprefix("Bearer ")
    try:
        issuer = str(jwt.decode(encoded, options={"verify_signature": False}).get("iss"))
        app = found(next((a for a in call.hub.apps if issuer in (str(a.id), a.client_id)), None))
        claims = jwt.decode(encoded, app.public_key, ["RS256"], {"require": ["exp", "iat"]})
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    call.request.login = app.login
    return app


def settings(app: App) -> Json:
    return {
        "permissions": app.permissions,
        "events": app.manifest.get("default_events", []),
        "created_at": stamp(app.created_at),
        "updated_at": stamp(app.created_at),
    }


def app_json(call: Call, app: App) -> Json:
    page = f"https://github.com/apps/{app.slug}"
    return {
        **ids("A", app.id),
        **settings(app),
        "slug": app.slug,
        "name": app.manifest.get("name", app.slug),
        "client_id": app.client_id,
        "owner": user(call, app.owner),
        "description": None,
        "external_url": app.manifest.get("url", page),
        "html_url": page,
    }


def installation_json(call: Call, installation: Installation) -> Json:
    owner = installation.owner
    # The description asks for an account that is a user and an enterprise at once.
    enterprise = {"name": owner, "slug": owner, "created_at": None, "updated_at": None}
    account = user(call, owner) | enterprise
    return {
        **settings(installation.app),
        **dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"]),
        "id": installation.id,
        "app_id": installation.app.id,
        "app_slug": installation.app.slug,
        "account": account,
        "target_id": account["id"],
        "target_type": "Organization",
        "repository_selection": "selected",
        "access_tokens_url": f"{call.api}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{call.api}/installation/repositories",
        "html_url": f"https://github.com/settings/installations/{installation.id}",
    }


@route("GET", "/app", None)
def get_app(call: Call) -> Json:
    return app_json(call, signed_in_app(call))


@route("GET", "/app/installations", None)
def list_installations(call: Call) -> Listing:
    return call.page(list(signed_in_app(call).installations.values()), installation_json)


@route("GET", REPO + "/installation", None)
def get_installation(call: Call) -> Json:
    installations = signed_in_app(call).installations.values()
    name = f"{call.params['owner']}/{call.params['repo']}".lower()
    repo = found(call.hub.repos.get(name))
    installation = found(next((each for each in installations if repo in each.repos), None))
    if name != repo.full_name.lower():
        raise call.moved(f"{call.api}/repositories/{repo.id}/installation")
    return installation_json(call, installation)


@route("POST", "/app/installations/{installation_id}/access_tokens", None)
def mint_token(call: Call) -> Reply:
    app = signed_in_app(call)
    by_id = {each.id: each for each in app.installations.values()}
    installation = found(by_id.get(call.number("installation_id")))
    asked = call.body.get("permissions") or app.permissions
    if any(app.permissions.get(name) not in (level, "write") for name, level in asked.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    granted, repos = {"metadata": "read", **asked}, installation.repos
    limit = min(12_500, 5000 + 50 * len(repos)) if len(repos) > 20 else 5000
    account, expiry = f"installation {installation.id}", call.request.at + HOUR
    value = call.hub.issue_token(
        Token("integration", app.login, account, limit, granted, repos, expiry)
    )
    installation.tokens.append(value)
    return json_reply(201, {"token": value, "expires_at": stamp(expiry), "permissions": granted})


@route("POST", "/settings/apps/new", None)
@route("POST", "/organizations/{org}/settings/apps/new", None)
def register_app(call: Call) -> Reply:
    """The web form, with a person who agrees at once."""
    form = dict(parse_qsl(call.request.body.decode())) | call.query
    try:
        manifest = json.loads(form["manifest"])
        name, back = manifest.get("name", manifest["url"]), manifest["redirect_url"]
    except (KeyError, ValueError, AttributeError):
        raise Refusal(422, "Invalid GitHub App configuration") from None
    app = call.hub.app(slug=re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-"))
    app.manifest, app.owner = manifest, call.params.get("org", app.owner)
    app.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    code = secrets.token_hex(20)
    call.hub.manifest_codes[code] = app
    query = urlencode({"code": code} | ({"state": form["state"]} if "state" in form else {}))
    return Reply(302, headers={"Location": f"{back}{'&' if '?' in back else '?'}{query}"})


@route("POST", "/app-manifests/{code}/conversions", None)
def convert_manifest(call: Call) -> Reply:
    app = found(call.hub.manifest_codes.pop(call.params["code"], None))
    if call.request.at > app.created_at + HOUR:
        raise Refusal()
    keys = {
        "pem": app.private_key,
        "client_secret": secrets.token_hex(20),
        "webhook_secret": secrets.token_hex(20) if "hook_attributes" in app.manifest else None,
    }
    return json_reply(201, app_json(call, app) | keys)
