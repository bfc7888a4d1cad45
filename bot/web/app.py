"""The web application that `bot serve` and `bot demo` run."""

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse

from bot.web import dashboard, webhook
from bot.web.site import Site


def create_app(site: Site) -> FastAPI:
    # A redirect would be built without the path that a reverse proxy serves the bot under.
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_middleware(GZipMiddleware, compresslevel=3)

    @app.api_route("/healthz", methods=["GET", "HEAD"])
    def healthz() -> JSONResponse:
        problems = site.health().problems
        answer = {"ok": not problems, "problems": problems}
        return JSONResponse(answer, 503 if problems else 200, dashboard.HEADERS)

    app.include_router(webhook.router(site))
    dashboard.add_routes(app, site)
    return app
