"""Requests and replies, apart from the sockets that carry them."""

import json
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

JSON = "application/json; charset=utf-8"


@dataclass(slots=True)
class Request:
    """One request. The last four fields are filled in as it is answered."""

    method: str
    prefix: str  # "/api/v3" or nothing.
    path: str
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)  # Names in lower case.
    body: bytes = field(repr=False)
    at: datetime = field(repr=False)
    keep: int | None = field(default=None, repr=False)  # A fault cuts the list to this length.
    route: str | None = field(default=None, repr=False)  # The path as GitHub's description has it.
    login: str = ""
    status: int = 0  # Stays 0 if the connection was dropped.

    @property
    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


@dataclass(slots=True)
class Reply:
    status: int
    body: bytes | Iterator[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)
    between_header_bytes: Callable[[], object] | None = None  # A fault makes the headers trickle.


@dataclass(slots=True)
class Listing:
    """A 200 whose body is built only if its fingerprint shows that the client lacks it."""

    fingerprint: Hashable
    build: Callable[[], object]
    headers: dict[str, str]


def json_reply(status: int, document: object, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status, json.dumps(document).encode(), {"Content-Type": JSON, **(headers or {})})


class Refusal(Exception):
    """Ends a request with one of GitHub's error documents."""

    def __init__(
        self,
        status: int = 404,
        message: str = "Not Found",
        headers: dict[str, str] | None = None,
        **more: object,
    ) -> None:
        document = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        self.reply = json_reply(status, document | more, headers)
