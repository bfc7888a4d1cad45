"""Lets a replay's passes download logs and artifacts, and notes those that they do not get."""

from dataclasses import replace
from typing import Literal

import httpx

from bot.core.redact import clean
from bot.core.runs import Run
from bot.github.api import Api
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.replay.records import Unread
from bot.replay.rewind import Json
from bot.replay.source import Source

_WHY = {410: "expired", 404: "missing", 403: "forbidden"}


class Downloads:
    """A file streams from storage straight to the pass, and no copy of it is kept."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._offered: dict[str, Unread] = {}  # by path: the note to make if it cannot be read
        self._links: dict[httpx.URL, str] = {}  # the signed links given out, with their paths
        self._unread: dict[str, Unread] = {}

    @property
    def unread(self) -> tuple[Unread, ...]:
        return tuple(sorted(self._unread.values(), key=lambda u: (u.repo, u.workflow, u.run)))

    def offer(self, api: Api, run: Run, kind: Literal["log", "artifact"], listed: Json) -> None:
        """Takes note of a job or an artifact that a pass has been shown."""
        route = "/actions/jobs/{}/logs" if kind == "log" else "/actions/artifacts/{}/zip"
        name, url = clean(listed["name"]), listed.get("html_url") or run.url
        why = "expired" if listed.get("expired") else ""
        note = Unread(kind, name, api.repo, run.path.rpartition("/")[2], run.number, url, why)
        self._offered[api.url(route.format(listed["id"]))] = note

    def begin(self, api: Api, route: str) -> httpx.Response:
        """GitHub's answer to the request for a file, which is usually a link to storage."""
        path = api.url(route)
        try:
            if self._offered[path].why:  # the listing has said so, which saves a request
                raise NotFound("it has expired", status=410)
            reply = self._source.send("GET", path, api.credential, to_storage=True)
        except (Rejected, Unanswered) as error:
            self._note(path, error.status)
            raise
        if reply.status != 302:
            self._note(path, reply.status)
            return httpx.Response(reply.status, content=reply.content)
        link = httpx.URL(self._source.api_url).join(reply.headers.get("location", ""))
        self._links[link] = path
        return httpx.Response(302, headers={"Location": str(link)})

    def is_given_out(self, link: httpx.URL) -> bool:
        return link in self._links

    def fetch(self, request: httpx.Request) -> httpx.Response:
        """Passes on the GET for a link that `begin` gave out."""
        path, status = self._links.pop(request.url), 0
        try:
            response = self._source.connections.handle_request(request)
            status = response.status_code
        finally:
            self._note(path, status)
        return response

    def _note(self, path: str, status: int) -> None:
        if status == 200:
            self._unread.pop(path, None)
        else:
            self._unread[path] = replace(self._offered[path], why=_WHY.get(status, "unavailable"))
