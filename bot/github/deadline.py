"""Puts a limit on the whole of an exchange. httpx limits each read, but never their sum."""

import math
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpcore

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Makes this thread's connections time out once `seconds` have passed, however data arrives."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


class Sockets(httpcore.SyncBackend):
    """Opens connections that obey `within`, and that trust what `tls_context` gives."""

    def __init__(self, tls_context: Callable[[], ssl.SSLContext]) -> None:
        self._tls_context = tls_context

    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *args: Any, **kwargs: Any
    ) -> httpcore.NetworkStream:
        timeout = _time_left(timeout, httpcore.ConnectTimeout)
        return _Stream(super().connect_tcp(host, port, timeout, *args, **kwargs), self._tls_context)


class _Stream(httpcore.NetworkStream):
    def __init__(
        self, stream: httpcore.NetworkStream, tls_context: Callable[[], ssl.SSLContext]
    ) -> None:
        self._stream, self._tls_context = stream, tls_context

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _time_left(timeout, httpcore.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _time_left(timeout, httpcore.WriteTimeout))

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        context = self._tls_context()
        timeout = _time_left(timeout, httpcore.ConnectTimeout)
        return _Stream(self._stream.start_tls(context, server_hostname, timeout), self._tls_context)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


def _time_left(timeout: float | None, expired: type[Exception]) -> float | None:
    left = min(_deadline.get() - time.monotonic(), timeout or math.inf)
    if left <= 0:
        raise expired("timed out")
    return None if left == math.inf else left
