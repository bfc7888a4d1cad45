"""Bounds the server's connections, so that stalled clients cannot use up the process's files."""

import asyncio
import time

from uvicorn.protocols.http.h11_impl import H11Protocol

# Each may hold a socket and a file for its body, and a process often may open only 1,024.
MAX_CONNECTIONS = 256
REQUEST_SECONDS = 30.0  # for a client to send a whole request; GitHub itself gives up after 10


class BoundedConnection(H11Protocol):
    """A connection that is dropped when its client is too slow, or to make room for a new one.

    uvicorn has no time limit for a request to arrive, and its own limit on connections turns
    away the newcomer, so stalled clients would lock real deliveries out.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_at = time.monotonic()
        self._dropped = False
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._time_out)
        held = [c for c in self.connections if isinstance(c, BoundedConnection) and not c._dropped]
        if len(held) > MAX_CONNECTIONS:
            waiting = (connection for connection in held if connection._waits_for_client())
            min(waiting, key=lambda connection: connection._heard_at)._drop()

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _waits_for_client(self) -> bool:
        """Whether the connection is waiting for the client, and not for the bot's own work."""
        request = self.cycle
        return (
            not request or request.more_body or request.response_complete or self.flow.write_paused
        )

    def _restart_timer(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._time_out)

    def _time_out(self) -> None:
        if self._waits_for_client():
            self._drop()
        else:
            self._restart_timer()

    def _drop(self) -> None:
        self._dropped = True
        self.transport.abort()
