"""The two local pages of GitHub's manifest flow: the way there, and the way back."""

import hmac
import json
import threading
from collections.abc import Callable, Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from bot.core.errors import BotError

_PAGE = Markup("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>{title}</title>
<body style="font: 1.1rem/1.5 system-ui; max-width: 36rem; margin: 15vh auto; padding: 1rem">
<h1>{title}</h1>{body}</body></html>""")
_FORM = Markup("""<form method="post" action="{action}">
<input type="hidden" name="manifest" value="{manifest}"><button>Continue to GitHub</button>
</form><script>document.forms[0].submit()</script>""")
_DONE = Markup('<p>Its credentials are saved. Next, <a href="{}">install it</a>.</p>')


def registration_app(
    form_url: str, manifest: Mapping[str, Any], state: str, finish: Callable[[str], str]
) -> FastAPI:
    """Starts at /start?state=…. `finish` turns GitHub's code into the link for installing."""
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    turn, install_url = threading.Lock(), ""

    def is_ours(request: Request) -> bool:
        """Whether the request has our `state`. Another site could send its own App's code."""
        return hmac.compare_digest(request.query_params.get("state", "").encode(), state.encode())

    @app.get("/start")
    def start(request: Request) -> HTMLResponse:
        if not is_ours(request):
            return _wrong_link()
        whole = json.dumps({**manifest, "redirect_url": str(request.url_for("created"))})
        form = _FORM.format(action=f"{form_url}?state={state}", manifest=whole)
        return _page("Create the GitHub App", form)

    @app.get("/created")
    def created(request: Request, code: str = "") -> HTMLResponse:
        nonlocal install_url
        if not is_ours(request) or not code:
            return _wrong_link()
        with turn:
            try:
                install_url = install_url or finish(code)
            except BotError as error:
                return _page("The credentials are not saved", str(error), 502)
        return _page("The App is created", _DONE.format(install_url))

    return app


def _wrong_link() -> HTMLResponse:
    return _page("Wrong link", "Start from the link that the command printed.", 400)


def _page(title: str, body: str, status: int = 200) -> HTMLResponse:
    headers = {"Cache-Control": "no-store", "Referrer-Policy": "strict-origin"}
    return HTMLResponse(_PAGE.format(title=title, body=body), status, headers)
