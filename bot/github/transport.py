"""The one path to GitHub's API: credentials, rate limits, redirects, deadlines and errors."""

import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import httpx

from bot.core.clock import Clock
from bot.core.network import Network
from bot.github.connections import NOT_CONNECTED, Connections
from bot.github.deadline import within
from bot.github.errors import (
    NotSent,
    Overloaded,
    Rejected,
    Unanswered,
)
from bot.github.quota import Quota
from bot.github.refusals import error_for, message_of

MAX_REPLY = 32 * 1024 * 1024
MAX_REDIRECTS = 3

logging.getLogger("httpx").setLevel(logging.WARNING)  # at INFO it prints signed log URLs


class Credential(Protocol):
    """A source of tokens, with the quota that they share."""

    name: str
    quota: Quota

    def token(self) -> str: ...

    def renew(self, rejected: str) -> bool:
        """Drops a rejected token, and returns whether there is another to try."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    content: bytes
    next_page: str | None

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            raise Unanswered("GitHub's reply is not JSON; check GITHUB_API_URL") from None


class Transport:
    """Sends every request to one GitHub's API."""

    def __init__(
        self,
        api_url: str,
        seconds: float = 30,
        *,
        network: Network | None = None,
        clock: Clock | None = None,
    ) -> None:
        """Prepares to talk to the GitHub at `api_url`, whose replies keep `clock` on its time.

        Raises BadInput if a proxy or a certificate file in `network` cannot be used.
        """
        self.clock = clock or Clock()
        self.api_url = api_url
        self.seconds = seconds  # for one request, from connecting to the last byte
        self.stopping = threading.Event()
        self.credentials_rejected = False
        self.writes: Counter[str] = Counter()
        self._origin = httpx.URL(api_url)
        self.connections = Connections(network or Network(), self._origin)
        self.http = httpx.Client(
            headers={"User-Agent": "nightly-health-bot"},
            timeout=seconds,
            transport=self.connections,
        )

    def send(
        self,
        method: str,
        url: str,
        credential: Credential | None,
        headers: Mapping[str, str] | None = None,
        body: str | None = None,
        *,
        to_storage: bool = False,
    ) -> Reply:
        """Sends a request and gives its 2xx or 304. Raises GitHubError for any other answer.

        With `to_storage`, a 302 is given too: it points to the file, on another host.
        A write is repeated only after an answer that shows it was not carried out.
        """
        target = httpx.URL(self.api_url + url if url.startswith("/") else url)
        if not self._is_api(target):
            raise NotSent(f"GitHub pointed to another host, {target.host}; check GITHUB_API_URL")
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._authorised(method, target, credential, dict(headers or {}), body)
            if reply.status not in (301, 302, 307, 308):
                return reply
            moved = target.join(reply.headers.get("location", ""))
            if reply.status == 302 and to_storage:
                return reply
            if not self._is_api(moved):
                raise NotSent(f"GitHub redirected to {moved.host}; check GITHUB_API_URL")
            target = moved  # a renamed repository: the same method and body go to the new address
        raise NotSent("GitHub redirected in a circle")

    def _is_api(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._origin.scheme, self._origin.netloc)

    def _authorised(
        self,
        method: str,
        url: httpx.URL,
        credential: Credential | None,
        headers: dict[str, str],
        body: str | None,
    ) -> Reply:
        route = _route(url) if method == "GET" else ""
        for last_try in (False, True):
            if self.stopping.is_set():
                raise NotSent("the bot is stopping")
            if credential:
                credential.quota.admit(_endpoint(url), write=method != "GET", route=route)
                headers["Authorization"] = f"Bearer {(token := _token(credential))}"
            try:
                reply = self._exchange(method, url, headers, body)
                message = message_of(reply.status, reply.content)
                if credential:
                    credential.quota.record(reply.status, reply.headers, message, route)
                if reply.status == 401 and not last_try and credential and credential.renew(token):
                    continue
                if reply.status < 500:
                    self.credentials_rejected = reply.status == 401
                if reply.status >= 400:
                    raise error_for(reply.status, reply.headers, message, f"{method} {url.path}")
                if credential and method != "GET" and reply.status < 300:
                    self.writes[method] += 1
                return reply
            except Unanswered as error:
                if last_try or method != "GET" or isinstance(error, Overloaded):
                    raise
        raise AssertionError("the last try returns or raises")

    def _exchange(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: str | None
    ) -> Reply:
        headers = headers | {
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        content, asked_at = bytearray(), self.clock.now()
        try:
            with (
                within(self.seconds),
                self.http.stream(
                    method, url, headers=headers, content=body, timeout=self.seconds
                ) as response,
            ):
                if answered_at := _github_time(response):
                    self.clock.follow(answered_at, asked_at)
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY:
                        raise Unanswered(f"GitHub's reply to {method} {url.path} did not end")
        except NOT_CONNECTED as error:
            reason = self.connections.explain(error, url)
            raise NotSent(f"cannot reach {self.api_url}: {reason}") from None
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise Unanswered(f"GitHub did not answer {method} {url.path} ({cause})") from None
        next_page = response.links.get("next", {}).get("url")
        return Reply(response.status_code, response.headers, bytes(content), next_page)


def _github_time(response: httpx.Response) -> datetime | None:
    """The time in a reply's Date header, unless the reply may be a proxy's own or an old copy."""
    if response.is_server_error or "age" in response.headers:
        return None
    try:
        moment = parsedate_to_datetime(response.headers.get("date", ""))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _token(credential: Credential) -> str:
    try:
        return credential.token()
    except (Unanswered, Rejected) as error:  # of the request for a token, not of the one in hand
        raise NotSent(f"cannot get a token: {error}") from None


def _endpoint(url: httpx.URL) -> str:
    """The kind of request, as GitHub counts them for its limit per minute."""
    kinds = ("jobs", "runs", "workflows", "contents", "comments", "issues", "commits")
    segments = url.path.split("/")
    return next((kind for kind in kinds if kind in segments), "other")


def _route(url: httpx.URL) -> str:
    """The path with no particular run, commit or file in it, such as /repos/acme/gpu/commits."""
    if named := re.match(
        r".*?/(?:repos/[^/]+|repositories)/[^/]+/(?:commits|compare|contents)", url.path
    ):
        return named[0]
    return re.sub(r"/\d+(?=/|$)", "/N", url.path)
