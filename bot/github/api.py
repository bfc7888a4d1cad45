"""Reads from one repository: page by page, and free of quota when nothing has changed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import parse_qsl, urlencode

from bot.github.errors import Unanswered
from bot.github.transport import Credential, Transport

T = TypeVar("T")

MAX_PAGES = 100  # of the largest size; a listing in smaller pages may have as many items
PAGE_SIZES = (100, 30, 10)  # GitHub gives up on a page that takes it ten seconds to build
KEEP_ETAGS = timedelta(days=3)
KEEP_PAGE_SIZE = timedelta(days=7)


class PageCache(Protocol):
    """Where `Api` keeps its pages for revalidation by ETag."""

    def get(self, key: str, shape: type[T], keep: timedelta | None = None) -> T | None: ...

    def put(self, key: str, shape: type[T], value: T, keep: timedelta) -> None: ...


@dataclass(frozen=True)
class Page(Generic[T]):
    """The record parsed from one reply. The cache holds this, never the reply itself."""

    value: T
    etag: str = ""
    next: str | None = None
    length: int = 0  # of the reply if that is a bare list, with the items that `value` leaves out


@dataclass(frozen=True)
class Api:
    """Reads from one repository with one credential.

    Each read takes `parse`, which makes a record from the JSON. If it is also given the record's
    type as `shape`, the record is kept and revalidated by ETag, which costs no quota.
    """

    transport: Transport
    credential: Credential
    cache: PageCache
    repo: str

    def url(self, path: str, /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return f"/repos/{self.repo}{path}{'?' if given else ''}{given}"

    def page(self, url: str, parse: Callable[[Any], T], shape: type[T] | None = None) -> Page[T]:
        """Reads one reply."""
        key = f"etag:{url if '://' in url else self.transport.api_url + url}"
        stored = Page[shape] if shape else None  # type: ignore[valid-type]
        known = self.cache.get(key, stored, KEEP_ETAGS) if stored else None
        headers = {"If-None-Match": known.etag} if known else {}
        reply = self.transport.send("GET", url, self.credential, headers)
        if known and reply.status == 304:
            return known
        try:
            data = reply.json()
            length = len(data) if isinstance(data, list) else 0
            page = Page(parse(data), reply.headers.get("etag", ""), reply.next_page, length)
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
        """Reads a listing one page at a time, in the size that `url` asks for."""
        size, following, full = _page_size(url), url, _page_size(url)
        most = MAX_PAGES * PAGE_SIZES[0] // size if size in PAGE_SIZES else MAX_PAGES
        for number in range(1, most + 1):
            page = self.page(following, parse, shape)
            if page.next:
                full = page.length or full  # a server may give fewer than it was asked for
            elif shape and page.length >= full:
                # A full last page keeps its ETag when a next one appears. So the empty page after
                # it is kept too, and its ETag tells. A reply with a total count has no such need.
                page = replace(page, next=_with_query(url, page=number + 1))
            yield page
            if not page.next:
                return
            following = page.next
        raise Unanswered(f"a listing in {self.repo} has more than {most} pages")

    def all(
        self, url: str, parse: Callable[[Any], list[T]], shape: type[list[T]] | None = None
    ) -> list[T]:
        """Reads a whole listing, in smaller pages if GitHub fails to build large ones."""
        return self.with_page_that_fits(
            url, lambda sized: [x for page in self.pages(sized, parse, shape) for x in page.value]
        )

    def with_page_that_fits(self, url: str, read: Callable[[str], T]) -> T:
        """Calls `read` with `url`, and after a 502 or a 504 again with a smaller page size.

        A size that helped is remembered for that route in this repository, whatever the run or the
        issue. Each try starts from the first page, since page numbers depend on the size.
        """
        route = re.sub(r"/\d+(?=/)", "/N", url.partition("?")[0])
        key, asked = f"page-size:{self.transport.api_url}{route}", _page_size(url)
        first = size = min(asked, self.cache.get(key, int) or asked)
        while True:
            try:
                found = read(url if size == asked else _with_query(url, per_page=size))
            except Unanswered as error:
                if error.status not in (502, 504) or size <= PAGE_SIZES[-1]:
                    raise
                size = max(smaller for smaller in PAGE_SIZES if smaller < size)
            else:
                if size != first:
                    self.cache.put(key, int, size, KEEP_PAGE_SIZE)
                return found


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(url.partition("?")[2], keep_blank_values=True))


def _page_size(url: str) -> int:
    return int(_query(url).get("per_page", 30))  # GitHub's default


def _with_query(url: str, **changes: int) -> str:
    return f"{url.partition('?')[0]}?{urlencode(_query(url) | changes)}"
