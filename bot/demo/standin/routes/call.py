"""The routing table, and what a handler is given to answer with."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from bot.demo.standin.state import HubState
from bot.demo.standin.wire import Listing, Refusal, Reply, Request
from bot.demo.standin.world.codebase import at_least
from bot.demo.standin.world.credentials import Token
from bot.demo.standin.world.repos import Repo

T = TypeVar("T")
Json = dict[str, Any]
Handler = Callable[["Call"], Reply | Listing | Json | list[Json]]
REPO = "/repos/{owner}/{repo}"
MAY_HOLD_SLASHES = {"path": ".*", "ref": ".+", "basehead": ".+", "branch": ".+"}


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    needs: str | None  # A permission, or None if the route takes no token.
    pattern: re.Pattern[str]
    handler: Handler


ROUTES: list[Route] = []


def route(method: str, template: str, needs: str | None) -> Callable[[Handler], Handler]:
    def group(match: re.Match[str]) -> str:
        return f"(?P<{match[1]}>{MAY_HOLD_SLASHES.get(match[1], '[^/]+')})"

    def register(handler: Handler) -> Handler:
        pattern = re.compile(re.sub(r"\{(\w+)\}", group, template))
        ROUTES.append(Route(method, template, needs, pattern, handler))
        # A parameter that may hold slashes would swallow the paths of longer routes.
        ROUTES.sort(key=lambda each: bool(each.pattern.groupindex.keys() & MAY_HOLD_SLASHES))
        return handler

    return register


def find(method: str, path: str) -> tuple[Route, dict[str, str]]:
    for candidate in ROUTES:
        if candidate.method == method and (match := candidate.pattern.fullmatch(path)):
            return candidate, match.groupdict()
    raise Refusal()


def found(thing: T | None) -> T:
    if thing is None:
        raise Refusal()
    return thing


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise Refusal(422, f"{text!r} is not an ISO 8601 time.") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def whole(text: str) -> int:
    return int(text) if text.isdecimal() else 0


@dataclass
class Call:
    hub: HubState
    request: Request
    token: Token
    params: dict[str, str]
    repo: Repo = field(init=False)

    @property
    def api(self) -> str:
        return self.hub.url + self.request.prefix

    @property
    def repo_url(self) -> str:
        return f"{self.api}/repos/{self.repo.full_name}"

    @property
    def query(self) -> dict[str, str]:
        return self.request.query

    @property
    def body(self) -> Json:
        try:
            document = self.request.json or {}
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise Refusal(400, "Problems parsing JSON")
        return document

    def number(self, name: str) -> int:
        return whole(self.params[name])

    def since(self) -> datetime:
        return moment(self.query.get("since", "1970-01-01"))

    def has_role(self, role: str) -> bool:
        return at_least(self.token.role(self.repo), role)

    def require_role(self, role: str) -> None:
        if not self.has_role(role):
            raise Refusal(403, "Must have admin rights to Repository.")

    def require_person(self) -> None:
        if self.token.kind == "anonymous":
            raise Refusal(401, "Requires authentication")
        if self.token.kind == "integration":
            raise self.not_accessible()

    def not_accessible(self, needed: str = "") -> Refusal:
        who = "integration" if self.token.kind == "integration" else "personal access token"
        headers = {"X-Accepted-GitHub-Permissions": needed} if needed else {}
        return Refusal(403, f"Resource not accessible by {who}", headers)

    def moved(self, url: str) -> Refusal:
        status = 301 if self.request.method == "GET" else 307
        return Refusal(status, "Moved Permanently", {"Location": url}, url=url)

    def page(
        self,
        items: Sequence[T],
        shape: Callable[["Call", T], Json],
        *,
        under: str | None = None,
        version: Callable[[T], Hashable] | None = None,
        cap: int | None = None,
    ) -> Listing:
        """One page of a list. `version` is a cheap stand-in for an item's content."""
        items = items[: self.request.keep]
        total = len(items) if under else None
        shown, headers = self.cut(items[:cap])

        def build() -> object:
            documents = [shape(self, item) for item in shown]
            return {"total_count": total, under: documents} if under else documents

        if version is None:
            document = build()
            return Listing(repr(document), lambda: document, headers)
        scope = self.repo_url if "repo" in self.params else self.api
        # An ETag covers the body alone: a full page stays "unchanged" when a next one appears.
        return Listing((scope, total, *map(version, shown)), build, headers)

    def cut(self, items: Sequence[T], usual: int = 0) -> tuple[Sequence[T], dict[str, str]]:
        """The page that was asked for, and its `Link` header.

        `usual` is the size of a page on a route that has its own default, which no cap lowers.
        """
        asked = whole(self.query.get("per_page", ""))
        size = usual if usual and not asked else min(asked or 30, self.hub.max_page)
        page, last = whole(self.query.get("page", "")) or 1, -(-len(items) // size)
        links = {"next": page + 1, "last": last} if page < last else {}
        if page > 1:
            links = {"prev": page - 1, **links, "first": 1}
        link = ", ".join(f'<{self._page_url(n)}>; rel="{rel}"' for rel, n in links.items())
        return items[(page - 1) * size : page * size], {"Link": link} if link else {}

    def _page_url(self, page: int) -> str:
        path = self.request.path
        if path.startswith("/repos/"):
            path = f"/repositories/{self.repo.id}/{path.split('/', 4)[4]}"
        return f"{self.api}{quote(path)}?{urlencode(self.query | {'page': str(page)})}"
