"""The read-only routes: the pages, the API, badges and metrics."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from bot.database.connection import StoreError
from bot.web import api, badge, pages, views
from bot.web.access import Visitor
from bot.web.board import is_stale
from bot.web.password import knows_password
from bot.web.site import Site

# Threads of their own, so that no crowd of visitors leaves the webhook without one.
READERS = 2
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # GitHub's image proxy obeys it too, so badges stay current
}

View = Callable[[Visitor, Request], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

log = logging.getLogger(__name__)


def add_routes(app: FastAPI, site: Site) -> None:
    visitors = ThreadPoolExecutor(READERS, thread_name_prefix="dashboard")
    visitors.submit(pages.compile_templates)

    def guarded(view: View, *, always_open: bool = False) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            visitor = Visitor(site, knows_password(site, request.headers.get("authorization", "")))
            if _locked_out(visitor) and not always_open:
                response = _challenge()
            else:
                loop = asyncio.get_running_loop()
                response = await loop.run_in_executor(visitors, _answer, view, visitor, request)
            response.headers.update(HEADERS)
            return response

        return endpoint

    for path, endpoint in {
        "/": guarded(views.fleet),
        "/watches/{name}": guarded(views.watch),
        "/failures": guarded(views.failures),
        "/failures/{id}": guarded(views.failure),
        "/runners": guarded(views.runners),
        "/report": guarded(views.report),
        "/api/watches": guarded(api.watches),
        "/api/watches/{name}/metrics": guarded(api.numbers),
        "/api/failures": guarded(api.failures),
        "/api/failures/{id}": guarded(api.failure),
        "/metrics": guarded(api.prometheus),
        "/badge/{name}.svg": guarded(_badge, always_open=True),  # a README has no password
    }.items():
        app.add_api_route(path, endpoint, methods=["GET", "HEAD"])
        if path != "/":
            app.add_api_route(f"{path}/", _without_the_slash, methods=["GET", "HEAD"])
    app.add_api_route("/static/{name}", _asset, methods=["GET", "HEAD"])
    missing_page = guarded(views.missing)

    @app.exception_handler(404)
    async def not_found(request: Request, _: Exception) -> Response:
        return await missing_page(request) if request.method == "GET" else _not_found()


async def _without_the_slash(request: Request) -> Response:
    """Redirects by a relative address, which keeps any path that a proxy serves the bot under."""
    name = request.scope["raw_path"].decode("latin-1").removesuffix("/").rpartition("/")[2]
    query = request.scope["query_string"].decode("latin-1")
    return RedirectResponse(f"../{name}{'?' if query else ''}{query}", 308, HEADERS)


def _not_found() -> Response:
    return PlainTextResponse("Not found\n", 404, HEADERS)


def _answer(view: View, visitor: Visitor, request: Request) -> Response:
    try:
        return view(visitor, request)
    except StoreError as error:
        log.warning("%s", error)
        return PlainTextResponse("The bot cannot read its database; its log says why.\n", 503)


def _locked_out(visitor: Visitor) -> bool:
    return bool(visitor.site.settings.bot_dashboard_password) and not visitor.trusted


def _challenge() -> Response:
    return PlainTextResponse(
        "Give BOT_DASHBOARD_PASSWORD as the password, with any user name.\n",
        401,
        {"WWW-Authenticate": 'Basic realm="Nightly health", charset="UTF-8"'},
    )


def _badge(visitor: Visitor, request: Request) -> Response:
    if status := visitor.status(request.path_params["name"]):
        word = "stale" if is_stale(status, visitor.site.clock.now()) else status.state.value
        return Response(badge.draw(status.name, word), media_type=badge.CONTENT_TYPE)
    if _locked_out(visitor):
        return _challenge()
    return Response(badge.draw("watch", "not found"), 404, media_type=badge.CONTENT_TYPE)


async def _asset(name: str) -> Response:
    if not (asset := pages.ASSETS.get(name)):
        return _not_found()
    lasting = {"Cache-Control": "max-age=31536000, immutable"}  # its URL holds its digest
    return Response(asset.content, headers=HEADERS | lasting, media_type=asset.media_type)
