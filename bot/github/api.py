"""Conditional, paged reads of one repository."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import urlencode

from bot.github.errors import Unanswered
from bot.github.transport import Credential, Transport

T = TypeVar("T")

MAX_PAGES = 100
KEEP_ETAGS = timedelta(days=3)


class Cache(Protocol):
    def get(self, key: str, shape: type[T], keep: timedelta) -> T | None: ...

    def put(self, key: str, shape: type[T], value: T, keep: timedelta) -> None: ...


@dataclass(frozen=True)
class Page(Generic[T]):
    """What is cached is the record made from a reply, never the reply."""

    value: T
    etag: str = ""
    next: str | None = None


@dataclass(frozen=True)
class Api:
    transport: Transport
    credential: Credential
    cache: Cache
    repo: str

    def url(self, path: str, /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return f"/repos/{self.repo}{path}{'?' if given else ''}{given}"

    def page(self, url: str, parse: Callable[[Any], T], shape: type[T] | None = None) -> Page[T]:
        """With a `shape`, the record is kept and revalidated by ETag, which costs no quota."""
        key = f"etag:{url if '://' in url else self.transport.api_url + url}"
        stored = Page[shape] if shape else None  # type: ignore[valid-type]
        known = self.cache.get(key, stored, KEEP_ETAGS) if stored else None
        headers = {"If-None-Match": known.etag} if known else {}
        reply = self.transport.send("GET", url, self.credential, headers)
        if known and reply.status == 304:
            return known
        try:
            page = Page(parse(reply.json()), reply.headers.get("etag", ""), reply.next_page)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise Unanswered(f"GitHub's reply to GET {url} is malformed ({error!r})") from None
        if stored and page.etag:
            self.cache.put(key, stored, page, KEEP_ETAGS)
        return page

    def get(self, url: str, parse: Callable[[Any], T], shape: type[T] | None = None) -> T:
        return self.page(url, parse, shape).value

    def pages(
        self, url: str, parse: Callable[[Any], list[T]], shape: type[list[T]] | None = None
    ) -> Iterator[Page[list[T]]]:
        for _ in range(MAX_PAGES):
            yield (page := self.page(url, parse, shape))
            if not page.next:
                return
            url = page.next
        raise Unanswered(f"a listing in {self.repo} has more than {MAX_PAGES} pages")

    def all(
        self, url: str, parse: Callable[[Any], list[T]], shape: type[list[T]] | None = None
    ) -> list[T]:
        return [item for page in self.pages(url, parse, shape) for item in page.value]
