"""Serves an application on a thread of its own."""

import gc
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from bot.core.errors import BotError
from bot.web.connections import BoundedConnection

BACKLOG = 2048  # connections that wait in the kernel, where they cost the process no file
ACCEPT_AT_ONCE = 16


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """Lengthens the kernel's queue again: asyncio has one number for it and for a batch."""
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(BACKLOG)


def ease_the_collector() -> None:
    """Has the garbage collector pass over all that is loaded, and run less often in a long page."""
    gc.freeze()
    gc.set_threshold(20_000)


@contextmanager
def serving(app: FastAPI, host: str, port: int) -> Iterator[str]:
    """Serves `app` until the block ends, and gives its URL. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise BotError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        http=BoundedConnection,
        ws="none",
        backlog=ACCEPT_AT_ONCE,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
