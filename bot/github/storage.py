"""Downloads a log or an artifact from the storage host that GitHub redirects to."""

import math
import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing

import httpx

from bot.core.errors import BadInput
from bot.github.api import Api
from bot.github.deadline import within
from bot.github.errors import GitHubError, NotFound, NotSent, StorageBlocked, Unanswered
from bot.github.transport import Transport

# A download is given up once it has kept the bot waiting this long for its next STALL_BYTES.
STALL_SECONDS = 10.0
STALL_BYTES = 64 * 1024

_BLOCK = 1024 * 1024


def download(api: Api, url: str, seconds: float = math.inf) -> Generator[bytes, None, None]:
    """Gives the file behind an API route in chunks, taking at most `seconds` over all of it.

    Raises StorageBlocked if the storage host cannot be reached, NotFound if the file is gone, and
    Unanswered if it is cut short, stalls or is out of time. The signed URL of the file is a secret
    and its host must not see the token, so neither leaves this module.
    """
    deadline, transport = time.monotonic() + seconds, api.transport
    with within(seconds):
        reply = transport.send("GET", url, api.credential, to_storage=True)
    if reply.status != 302:
        yield reply.content
        return
    try:
        signed = httpx.URL(transport.api_url).join(reply.headers.get("location", ""))
        with closing(_open(transport, signed, deadline)) as response:
            if response.status_code != 200:
                raise _refusal(response)
            chunks = _without_stalls(response.iter_raw(), deadline)
            zipped = response.headers.get("content-encoding", "").lower() == "gzip"
            for chunk in _inflate(chunks) if zipped else chunks:
                if transport.stopping.is_set():
                    raise NotSent("the bot is stopping")
                yield chunk
    except httpx.TimeoutException:
        problem = "ran out of time" if time.monotonic() >= deadline else "stalled"
        raise Unanswered(f"a download from {signed.host} {problem}") from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
        raise Unanswered(f"a download broke off ({type(error).__name__})") from None


def _open(transport: Transport, signed: httpx.URL, deadline: float) -> httpx.Response:
    """Requests the file. A refusal, a hang-up and silence all count as a firewall's block."""
    request = transport.http.build_request("GET", signed, headers={"Accept-Encoding": "gzip"})
    try:
        with within(min(STALL_SECONDS, deadline - time.monotonic())):
            return transport.http.send(request, stream=True)
    except httpx.TransportError as error:
        if time.monotonic() >= deadline:  # the caller's haste says nothing about the network
            raise
        raise StorageBlocked(signed.host, transport.connections.explain(error, signed)) from None
    except BadInput as error:  # the settings lead to the API, but not to this host
        raise StorageBlocked(signed.host, str(error)) from None


def _refusal(response: httpx.Response) -> GitHubError:
    """The error for a reply without the file. Storage's are XML; any other is a firewall's."""
    status, host = response.status_code, response.url.host
    from_storage = "xml" in response.headers.get("content-type", "").partition(";")[0]
    if not from_storage and (status in (401, 403, 451, 511) or response.is_redirect):
        return StorageBlocked(host, f"something on the way answered {status} in its place")
    kind = NotFound if status in (404, 410) else Unanswered
    return kind(f"the storage host {host} answered {status}", status=status)


def _without_stalls(chunks: Iterator[bytes], deadline: float) -> Iterator[bytes]:
    """Passes the chunks on, and times out if they trickle. The caller's time is not counted."""
    waited, received = 0.0, 0
    while True:
        began = time.monotonic()
        with within(min(STALL_SECONDS - waited, deadline - began)):
            chunk = next(chunks, None)
        if chunk is None:
            return
        waited, received = waited + time.monotonic() - began, received + len(chunk)
        if received >= STALL_BYTES:
            waited, received = 0.0, 0
        yield chunk


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unpacks gzip a block at a time. httpx takes a whole chunk, and 100 KB can hold 100 MB."""
    inflater = zlib.decompressobj(wbits=31)
    for chunk in chunks:
        while chunk:
            if inflater.eof:  # a file that was appended to has several members
                inflater = zlib.decompressobj(wbits=31)
            yield inflater.decompress(chunk, _BLOCK)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()
    if not inflater.eof:
        raise Unanswered("a download broke off (its gzip data has no end)")
