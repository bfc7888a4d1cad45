"""HTTP/1.1 on a loopback port, quick to start and to stop."""

import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from email.utils import format_datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, unquote

from bot.demo.standin.wire import Reply, Request

PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(
        self, answer: Callable[[Request], Reply | None], now: Callable[[], datetime]
    ) -> None:
        """An answer of None drops the connection."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.now = answer, now
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = Thread(target=self._accept, name="standin", daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def stop(self) -> None:
        # serve_forever() would notice only at its next poll; a connection wakes the loop at once.
        self._stopping = True
        socket.create_connection(self.socket.getsockname()).close()
        self._thread.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Handler(BaseHTTPRequestHandler):
    server: Server
    raw_requestline: bytes
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # Clients give up, and tests kill them.
            super().handle()

    def parse_request(self) -> bool:
        """Reads the request line and headers. The base class's email parser is far slower."""
        self.requestline = self.raw_requestline.decode("latin-1")
        self.close_connection = True
        if len(words := self.requestline.split()) != 3:
            return False
        self.command, self.path, self.request_version = words
        lines = iter(lambda: self.rfile.readline().decode("latin-1").strip(), "")
        fields = (line.partition(":") for line in lines)
        self.fields = {name.lower(): value.strip() for name, _, value in fields}
        self.close_connection = self.fields.get("connection", "").lower() == "close"
        return True

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        prefix = "/api/v3" if path.startswith("/api/v3/") else ""
        length = int(self.fields.get("content-length", 0))
        request = Request(
            self.command,
            prefix,
            unquote(path.removeprefix(prefix)),
            dict(parse_qsl(query, keep_blank_values=True)),
            self.fields,
            self.rfile.read(length),
            self.server.now(),
        )
        if len(request.body) == length and (reply := self.server.answer(request)):
            self._send(reply, request.at)
        else:
            self.close_connection = True

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def _send(self, reply: Reply, at: datetime) -> None:
        lines = [f"HTTP/1.1 {reply.status} {PHRASES.get(reply.status, '')}"]
        lines.append(f"Date: {format_datetime(at, usegmt=True)}")
        lines += [f"{name}: {value}" for name, value in reply.headers.items()]
        if not isinstance(reply.body, bytes):
            lines.append("Transfer-Encoding: chunked")
        elif reply.status not in (204, 304):
            lines.append(f"Content-Length: {len(reply.body)}")
        head = "\r\n".join([*lines, "", ""]).encode()
        while head and reply.between_header_bytes:
            reply.between_header_bytes()
            head = head[self.wfile.write(head[:1]) :]
        if isinstance(reply.body, bytes):
            self.wfile.write(head + reply.body)
            return
        self.wfile.write(head)
        for chunk in filter(None, reply.body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
