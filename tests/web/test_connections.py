"""Clients that stall cannot use up the server, nor keep others out."""

import asyncio
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import httpx
import pytest
from fastapi import FastAPI

from bot.web import connections
from bot.web.server import serving

STALLS = [
    b"",
    b"POST /webhook HTTP/1.1\r\nHost: bot\r\nX-Sl",
    b"POST /webhook HTTP/1.1\r\nHost: bot\r\nContent-Length: 99\r\n\r\n{",
]
# A process with the usual limit on open files. To answer, it must open many more, as a pass does.
SERVER = """
import os, resource, sys
from fastapi import FastAPI, Request
from bot.web.server import serving

resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
app = FastAPI()

@app.post("/webhook")
async def webhook(request: Request):
    if not await anext(request.stream()) == b"{}":
        return await request.receive()
    return len([open(os.devnull) for _ in range(500)])

with serving(app, "127.0.0.1", 0) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def stall(url, sent):
    client = socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=10)
    with suppress(ConnectionError):
        client.sendall(sent)
    return client


def test_a_delivery_gets_past_1100_stalled_connections(pytestconfig):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, text=True, **pipes) as server:
        url = server.stdout.readline().strip()
        with ExitStack() as stalled:
            for number in range(1100):
                stalled.enter_context(stall(url, STALLS[number % len(STALLS)]))
            assert httpx.post(f"{url}/webhook", content=b"{}", timeout=20).text == "500"
        assert server.communicate()[1] == ""


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.15)
    app = FastAPI()

    @app.post("/webhook")
    async def slow():
        await asyncio.sleep(0.4)
        return "done"

    with serving(app, "127.0.0.1", 0) as url:
        yield url


def test_a_request_that_does_not_arrive_is_timed_out(url):
    for client in [stall(url, sent) for sent in STALLS]:
        with client, suppress(ConnectionResetError):
            assert client.recv(100) == b""


def test_the_bots_own_slowness_is_not_held_against_a_client(url):
    assert httpx.post(f"{url}/webhook").json() == "done"
