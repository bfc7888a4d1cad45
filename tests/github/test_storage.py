"""A download ends whole, or raises. It never ends quietly, and never waits for long."""

import gzip
import socket
import time
from contextlib import ExitStack

import pytest

from bot.core.clock import Clock
from bot.github import storage
from bot.github.api import Api
from bot.github.credentials import Token
from bot.github.errors import NotFound, StorageBlocked, Unanswered
from bot.github.transport import Transport
from tests.github import lab

LOG = b"".join(b"line %d\n" % number for number in range(5000))
ZIPPED = gzip.compress(LOG)


@pytest.fixture
def fetch():
    """Downloads from a storage host that gives `answer`, or that is on the port `answer`."""
    with ExitStack() as stack:

        def fetch(answer, **limit):
            is_port = isinstance(answer, int)
            port = answer if is_port else stack.enter_context(lab.listening(lab.answering(answer)))
            moved = lab.reply(b"", "302 Found", Location=f"http://127.0.0.1:{port}/a?sig=SIGNED")
            github = stack.enter_context(lab.listening(lab.answering(moved)))
            transport = Transport(f"http://127.0.0.1:{github}")
            api = Api(transport, Token("token", Clock()), None, "acme/gpu")
            with transport.http:
                return b"".join(storage.download(api, api.url("/actions/artifacts/1/zip"), **limit))

        yield fetch


def endlessly(start, piece):
    def answer():
        yield start
        while True:
            time.sleep(0.005)
            yield piece

    return answer


def test_gzip_is_unpacked_through_all_its_members(fetch):
    assert fetch(lab.reply(ZIPPED * 2, Content_Encoding="gzip")) == LOG * 2


@pytest.mark.parametrize(
    "answer",
    [
        lab.reply(LOG)[:-1],
        lab.reply(ZIPPED[:-1], Content_Encoding="gzip"),
        lab.reply(ZIPPED[:500], Content_Encoding="gzip", Content_Length=""),
        lab.reply(b"3\r\nabc\r\n", Transfer_Encoding="chunked", Content_Length=""),
    ],
    ids=["length", "gzip trailer", "gzip without a length", "chunks"],
)
def test_a_download_that_is_cut_short_raises(fetch, answer):
    with pytest.raises(Unanswered, match="broke off"):
        fetch(answer)


@pytest.mark.parametrize(
    "answer",
    [
        endlessly(b"HTTP/1.1 200 OK\r\n\r\n", b"x"),
        endlessly(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;", b"x"),
    ],
    ids=["body", "chunk header"],
)
def test_a_download_that_trickles_is_given_up(fetch, monkeypatch, answer):
    monkeypatch.setattr(storage, "STALL_SECONDS", 0.2)
    with pytest.raises(Unanswered, match="stalled"):
        fetch(answer)


def test_a_steady_download_is_no_stall_but_meets_its_deadline(fetch, monkeypatch):
    monkeypatch.setattr(storage, "STALL_SECONDS", 0.4)
    with pytest.raises(Unanswered, match="ran out of time"):
        fetch(endlessly(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * storage.STALL_BYTES), seconds=0.6)


@pytest.mark.parametrize("answer", [b"", endlessly(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x")])
def test_a_host_that_hangs_up_or_never_ends_its_headers_is_named(fetch, monkeypatch, answer):
    monkeypatch.setattr(storage, "STALL_SECONDS", 0.2)
    with pytest.raises(StorageBlocked, match=r"127\.0\.0\.1"):
        fetch(answer)


def test_a_host_that_refuses_connections_is_named(fetch):
    with socket.socket() as closed, pytest.raises(StorageBlocked) as blocked:
        closed.bind(("127.0.0.1", 0))
        fetch(closed.getsockname()[1])
    assert blocked.value.host == "127.0.0.1"
    assert "SIGNED" not in str(blocked.value)


@pytest.mark.parametrize(("status", "kind"), [("404 No", NotFound), ("403 Expired", Unanswered)])
def test_storages_own_refusal_is_no_block(fetch, status, kind):
    with pytest.raises(kind) as refused:
        fetch(lab.reply(b"<Error/>", status, Content_Type="application/xml"))
    assert type(refused.value) is kind


def test_headers_that_trickle_from_the_api_meet_the_deadline():
    with lab.listening(lab.answering(endlessly(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x"))) as port:
        transport = Transport(f"http://127.0.0.1:{port}", seconds=0.1)
        with transport.http, pytest.raises(Unanswered, match="ReadTimeout"):
            transport.send("GET", "/user", None)
