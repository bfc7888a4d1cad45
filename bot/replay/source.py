"""A replay's only way to the real GitHub. It cannot write, and asks nothing twice."""

import zlib
from collections.abc import Mapping
from dataclasses import replace

import httpx

from bot.config import Settings
from bot.core.clock import Clock
from bot.github.budget import SCARCE
from bot.github.errors import NotSent, Rejected
from bot.github.quota import Quota
from bot.github.transport import Credential, Reply, Transport


class Source(Transport):
    """A transport that sends only GETs, keeps their replies, and leaves some of the quota."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        super().__init__(settings.github_api_url, network=settings.network, clock=clock)
        self.requests = 0
        self.stopped_by: NotSent | None = None  # the quota, the network or the credentials
        self._replies: dict[str, Reply | Rejected] = {}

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
        """Sends a GET, unless its reply is known. A link to storage expires, and is not kept."""
        if method != "GET":
            raise NotSent(f"a replay does not send {method} {url}")
        if url not in self._replies:
            try:
                reply = self._fetch(url, credential, to_storage)
            except Rejected as refusal:
                self._replies[url] = refusal
                raise
            if to_storage:
                return reply
            # Without its ETag the reply stays out of the database.
            self._replies[url] = replace(
                reply, headers=httpx.Headers(), content=zlib.compress(reply.content, 1)
            )
        if isinstance(known := self._replies[url], Rejected):
            raise known.with_traceback(None)
        return replace(known, content=zlib.decompress(known.content))

    def _fetch(self, url: str, credential: Credential | None, to_storage: bool) -> Reply:
        try:
            if credential and available(credential.quota) == 0:
                raise NotSent(
                    "a replay leaves the last tenth of GitHub's rate limit to a live bot;"
                    f" the quota is renewed at {credential.quota.resets_at:%H:%M} UTC"
                )
            self.requests += 1
            return super().send("GET", url, credential, to_storage=to_storage)
        except NotSent as error:
            self.stopped_by = error
            raise


def available(quota: Quota) -> int | None:
    """How many requests a replay may still make. A live bot may need the last tenth."""
    return max(0, round((quota.share_left - SCARCE) * quota.limit)) if quota.limit else None
