"""POST /webhook: checks the signature, commits a wake-up, and leaves the rest to a pass."""

import asyncio
import hmac
import json
import logging
from collections.abc import Callable
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from bot.core.errors import BotError
from bot.web.routing import Routing
from bot.web.site import Site

MAX_BODY = 25 * 1024 * 1024  # GitHub sends nothing larger
IN_MEMORY = 256 * 1024  # of a body whose signature is not checked yet; the rest waits on disk

log = logging.getLogger(__name__)


def router(site: Site) -> APIRouter:
    """The webhook's route. With no secret there is none, as anyone could spend the quota."""
    routes = APIRouter()
    if not site.settings.bot_webhook_secret:
        return routes
    secret = site.settings.bot_webhook_secret.get_secret_value().encode()
    routing = Routing(site.watches, site.store.watches, site.clock)
    waker = Waker(site.store.watches.wake)

    @routes.post("/webhook")
    async def webhook(request: Request) -> JSONResponse:
        event = request.headers.get("x-github-event", "")
        body = await _signed_body(request, secret)
        try:
            names = await run_in_threadpool(lambda: routing.concerned(event, _payload(body)))
            await waker.wake(names)
        except BotError as error:
            log.warning("a delivery is lost, and polling will make up for it: %s", error)
            raise HTTPException(503, "the database failed; see the bot's log") from None
        return JSONResponse({"woken": sorted(names)}, 202)

    return routes


class Waker:
    """Stores wake-ups in batches, so that a burst of deliveries costs few commits."""

    def __init__(self, commit: Callable[[set[str]], None]) -> None:
        self._commit = commit
        self._turn = asyncio.Lock()
        self._gathering: set[str] = set()

    async def wake(self, names: set[str]) -> None:
        """Stores a wake-up for these watches, and returns once it is committed."""
        if not names:
            return
        batch = self._gathering
        batch |= names
        async with self._turn:
            if batch is self._gathering:
                self._gathering = set()
            if batch:
                await run_in_threadpool(self._commit, batch)
                batch.clear()


async def _signed_body(request: Request, secret: bytes) -> bytes:
    too_large = HTTPException(413, "the body is over 25 MB")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    digest, size = hmac.new(secret, digestmod="sha256"), 0
    with SpooledTemporaryFile(IN_MEMORY) as file:
        spool = UploadFile(file)  # type: ignore[arg-type]  # it does disk work on a thread
        try:
            async for chunk in request.stream():
                if (size := size + len(chunk)) > MAX_BODY:
                    raise too_large
                digest.update(chunk)
                await spool.write(chunk)
        except ClientDisconnect:
            raise HTTPException(400, "the body was cut short") from None
        claimed = request.headers.get("x-hub-signature-256", "").encode()
        if not hmac.compare_digest(claimed, f"sha256={digest.hexdigest()}".encode()):
            raise HTTPException(401, "X-Hub-Signature-256 does not match BOT_WEBHOOK_SECRET")
        await spool.seek(0)
        return await spool.read()


def _payload(body: bytes) -> dict[str, Any]:
    """Parses a JSON or form body. The content type is ignored, as `curl -d` gets it wrong."""
    try:
        text = body.decode()
        if text.startswith("payload="):
            text = parse_qs(text, keep_blank_values=True, errors="strict")["payload"][0]
        payload = json.loads(text)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise HTTPException(400, "the body is not a JSON object, nor a form with one as `payload`")
    return payload
