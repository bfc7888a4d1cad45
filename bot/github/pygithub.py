"""Runs PyGithub on the bot's transport, so that its requests meet the same limits and errors."""

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Self

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from github import Auth, Github, GithubIntegration
from github.Requester import Requester

from bot.github.errors import BadCredentials
from bot.github.transport import Credential, Reply, Transport

logging.getLogger("github").setLevel(logging.INFO)  # at DEBUG it prints replies, tokens among them

# PyGithub's own retries would send a POST again, and its pauses are per object.
_PLAIN: dict[str, Any] = {
    "retry": None,
    "seconds_between_requests": None,
    "seconds_between_writes": None,
    "lazy": True,
}

_Send = Callable[[str, str, dict[str, str], str | None], Reply]  # method, URL, headers, body


def client(transport: Transport, credential: Credential | None) -> Github:
    """Makes a PyGithub client for one operation, since threads must not share one."""
    github = Github(base_url=transport.api_url, **_PLAIN)
    _route(
        github.requester,
        transport.api_url,
        lambda method, url, headers, body: transport.send(method, url, credential, headers, body),
    )
    return github


def integration(transport: Transport, app_id: str, key: str) -> GithubIntegration:
    """Acts as the App itself, with a JSON web token that is dated by GitHub's clock."""
    clock, sign = transport.clock, Auth.AppAuth.create_jwt_sign(lambda: _loaded(key), "RS256")

    def sign_now(claims: dict[str, Any]) -> str | bytes:
        now = int(clock.signing_time().timestamp())
        return sign(claims | {"iat": now - 60, "exp": now + 300})

    def send(method: str, url: str, headers: dict[str, str], body: str | None) -> Reply:
        def signed() -> dict[str, str]:
            return headers | {"Authorization": f"Bearer {auth.token}"}

        correction = clock.correction
        try:
            return transport.send(method, url, None, signed(), body)
        except BadCredentials:
            if clock.correction == correction:
                raise
        # The host's clock is off, and the refusal has just told the right time.
        return transport.send(method, url, None, signed(), body)

    auth = Auth.AppAuth(app_id, sign_func=sign_now)
    app = GithubIntegration(auth=auth, base_url=transport.api_url, **_PLAIN)
    _route(app.requester, transport.api_url, send)
    return app


@cache
def _loaded(key: str) -> Any:
    """Parses the key once. PyJWT would do so for every request, which takes 50 ms."""
    return load_pem_private_key(key.encode(), None)


def _route(requester: Requester, api_url: str, send: _Send) -> None:
    # The public hook, injectConnectionClasses, would capture every PyGithub in the process.
    vars(requester)["_Requester__connectionClass"] = lambda host, *_, **__: _Connection(
        host, api_url, send
    )


class _Connection:
    """The connection and the response that PyGithub's requester expects."""

    def __init__(self, host: str, api_url: str, send: _Send) -> None:
        self.host = host
        self._origin = "/".join(api_url.split("/")[:3])
        self._send = send

    def request(
        self, method: str, path: str, body: str | None, headers: dict[str, str], _stream: bool
    ) -> None:
        headers.pop("User-Agent", None)
        self._reply = self._send(method, self._origin + path, headers, body)
        if self._reply.content:
            self._reply.json()  # a reply that is not JSON leaves the outcome unknown
        self.status = self._reply.status

    def getresponse(self) -> Self:
        return self

    def getheaders(self) -> Iterable[tuple[str, str]]:
        return self._reply.headers.items()

    def read(self) -> str:
        return self._reply.content.decode(errors="replace")

    def close(self) -> None:
        """Does nothing, since the transport owns the connections."""
