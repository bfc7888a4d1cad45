"""The read-only routes: the pages, the API, badges and metrics."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse

from bot.store import StoreError
from bot.web import badge, metrics, pages
from bot.web.access import Reader, knows_password
from bot.web.board import SHAPES, board, is_stale, row
from bot.web.history import history
from bot.web.site import Site

# Threads of their own, so that no crowd of readers leaves the webhook without one.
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

View = Callable[[Reader, Request], Response]

log = logging.getLogger(__name__)


def router(site: Site) -> APIRouter:
    routes = APIRouter()
    readers = ThreadPoolExecutor(READERS, thread_name_prefix="dashboard")

    def add(path: str, view: View, *, always_open: bool = False) -> None:
        async def endpoint(request: Request) -> Response:
            reader = Reader(site, knows_password(site, request.headers.get("authorization", "")))
            if _locked_out(reader) and not always_open:
                response = _challenge()
            else:
                loop = asyncio.get_running_loop()
                response = await loop.run_in_executor(readers, _answer, view, reader, request)
            response.headers.update(HEADERS)
            return response

        routes.add_api_route(path, endpoint, methods=["GET", "HEAD"])

    add("/", _fleet)
    add("/watches/{name}", _watch)
    add("/api/watches", _api)
    add("/metrics", _metrics)
    add("/badge/{name}.svg", _badge, always_open=True)  # a README cannot give a password
    routes.add_api_route("/static/{name}", _asset, methods=["GET", "HEAD"])
    return routes


def _answer(view: View, reader: Reader, request: Request) -> Response:
    try:
        return view(reader, request)
    except StoreError as error:
        log.warning("%s", error)
        return PlainTextResponse("The bot cannot read its database; its log says why.\n", 503)


def _locked_out(reader: Reader) -> bool:
    return bool(reader.site.settings.bot_dashboard_password) and not reader.trusted


def _challenge() -> Response:
    return PlainTextResponse(
        "Give BOT_DASHBOARD_PASSWORD as the password, with any user name.\n",
        401,
        {"WWW-Authenticate": 'Basic realm="Nightly health", charset="UTF-8"'},
    )


def _fleet(reader: Reader, request: Request) -> Response:
    state, words = (request.query_params.get(key, "").strip() for key in ("state", "q"))
    statuses = reader.statuses()
    found = board(
        zip(statuses, reader.overviews(statuses), strict=True),
        reader.site.clock.now(),
        state,
        words,
    )
    return HTMLResponse(pages.render("fleet.html", reader, root="./", board=found, shapes=SHAPES))


def _watch(reader: Reader, request: Request) -> Response:
    if not (status := reader.status(request.path_params["name"])):
        return HTMLResponse(pages.render("missing.html", reader, root="../"), 404)
    [overview] = reader.overviews([status])
    page = pages.render(
        "watch.html",
        reader,
        root="../",
        row=row(status, overview, reader.site.clock.now()),
        history=history(overview.runs, reader.runs(status, overview)),
        evidence=reader.evidence(status),
        activity=reader.activity(status),
    )
    return HTMLResponse(page)


def _api(reader: Reader, request: Request) -> Response:
    now = reader.site.clock.now()
    entries = [one.as_json() | {"stale": is_stale(one, now)} for one in reader.statuses()]
    return JSONResponse({"watches": entries})


def _metrics(reader: Reader, request: Request) -> Response:
    return Response(metrics.exposition(reader), media_type=metrics.CONTENT_TYPE)


def _badge(reader: Reader, request: Request) -> Response:
    if status := reader.status(request.path_params["name"]):
        word = "stale" if is_stale(status, reader.site.clock.now()) else status.state.value
        return Response(badge.draw(status.name, word), media_type=badge.CONTENT_TYPE)
    if _locked_out(reader):
        return _challenge()
    return Response(badge.draw("watch", "not found"), 404, media_type=badge.CONTENT_TYPE)


async def _asset(name: str) -> Response:
    if not (asset := pages.ASSETS.get(name)):
        return PlainTextResponse("Not found\n", 404, HEADERS)
    lasting = {"Cache-Control": "max-age=31536000, immutable"}  # its URL holds its digest
    return Response(asset.content, headers=HEADERS | lasting, media_type=asset.media_type)
