"""Things that go wrong on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from threading import Event, Lock
from typing import Literal, TypedDict, Unpack

from bot.demo.standin.wire import Refusal, Reply, Request

Answer = Callable[[Request], Reply | None]
Effect = Callable[["Fault", Request, Answer], Reply | None]


class When(TypedDict, total=False):
    times: int | None  # Default 1; None is for ever.
    skip: int  # Matching requests to let through first.
    after_write: bool  # GitHub carries the request out before the fault replaces its reply.
    where: Callable[[Request], bool]  # Only the requests for which this holds.


@dataclass(eq=False)
class Fault:
    method: str
    pattern: str
    effect: Effect
    times: int | None = 1
    skip: int = 0
    after_write: bool = False
    hits: int = 0
    reached: Event = field(default_factory=Event)
    cleared: Event = field(default_factory=Event)
    where: Callable[[Request], bool] | None = None

    def clear(self) -> None:
        """Stop it, and let go of any request that it holds."""
        self.cleared.set()

    def claims(self, request: Request) -> bool:
        if self.cleared.is_set() or self.hits == self.times:
            return False
        if self.method not in ("*", request.method) or not fnmatchcase(request.path, self.pattern):
            return False
        if self.where and not self.where(request):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.hits += 1
        return True

    def strike(self, request: Request, github: Answer, later_faults: Answer) -> Reply | None:
        done = github(request) if self.after_write else None
        self.reached.set()
        return self.effect(self, request, (lambda _: done) if self.after_write else later_faults)


class Faults:
    """Injects faults. Each method takes an HTTP method or "*", and a glob over the path."""

    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._faults_lock = Lock()

    def fail(
        self,
        method: str = "*",
        pattern: str = "*",
        status: int = 502,
        message: str = "Server Error",
        headers: dict[str, str] | None = None,
        **when: Unpack[When],
    ) -> Fault:
        return self._reply(method, pattern, Refusal(status, message, headers).reply, when)

    def throttle(
        self,
        method: str = "*",
        pattern: str = "*",
        status: int = 403,
        retry_after: int | None = 60,
        **when: Unpack[When],
    ) -> Fault:
        """A secondary rate limit."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        message = "You have exceeded a secondary rate limit."
        return self.fail(method, pattern, status, message, headers, **when)

    def garble(
        self, method: str, pattern: str, body: bytes = b"<h1>Sign in</h1>", **when: Unpack[When]
    ) -> Fault:
        """A 200 that is not GitHub's, as from a proxy."""
        return self._reply(method, pattern, Reply(200, body, {"Content-Type": "text/html"}), when)

    def drop(self, method: str, pattern: str, **when: Unpack[When]) -> Fault:
        return self._add(method, pattern, lambda *_: None, when)

    def hang(self, method: str, pattern: str, **when: Unpack[When]) -> Fault:
        """Say nothing until the fault is cleared, then drop the connection."""

        def effect(fault: Fault, request: Request, proceed: Answer) -> None:
            fault.cleared.wait()

        return self._add(method, pattern, effect, when)

    def drip(self, method: str, pattern: str, every: float = 0.05, **when: Unpack[When]) -> Fault:
        """Send the body a byte at a time, `every` real seconds apart."""

        def slowly(body: bytes | Iterator[bytes], fault: Fault) -> Iterator[bytes]:
            for chunk in [body] if isinstance(body, bytes) else body:
                for byte in chunk:
                    fault.cleared.wait(every)
                    yield bytes([byte])

        def effect(fault: Fault, request: Request, proceed: Answer) -> Reply | None:
            reply = proceed(request)
            if reply and reply.body:
                return Reply(reply.status, slowly(reply.body, fault), reply.headers)
            return reply

        return self._add(method, pattern, effect, when)

    def drip_headers(
        self, method: str, pattern: str, every: float = 0.05, **when: Unpack[When]
    ) -> Fault:
        """Send the status line and the headers a byte at a time, `every` real seconds apart."""

        def effect(fault: Fault, request: Request, proceed: Answer) -> Reply | None:
            reply, pause = proceed(request), partial(fault.cleared.wait, every)
            return reply and replace(reply, between_header_bytes=pause)

        return self._add(method, pattern, effect, when)

    def overload_commits(self, times: int | None = None) -> Fault:
        """Answer 429 on the commit routes. It means server load, and names no time to wait."""
        return self.fail("GET", "*/commits*", 429, "The server is under heavy load.", times=times)

    def block_storage(self, how: Literal["drop", "page", "stall"] = "drop") -> Fault:
        """Keep logs and artifacts out of reach, as a firewall does, while the API works.

        The connection is dropped, answered by the firewall's own 403 page, or left silent.
        """
        if how == "page":
            page = Reply(403, b"<h1>Blocked by policy</h1>", {"Content-Type": "text/html"})
            return self._reply("GET", "/blobs/*", page, {"times": None})
        return (self.drop if how == "drop" else self.hang)("GET", "/blobs/*", times=None)

    def truncate(self, pattern: str, keep: int = 0, **when: Unpack[When]) -> Fault:
        """A list that holds its first `keep` items and claims to be whole."""
        return self.before("GET", pattern, lambda request: setattr(request, "keep", keep), **when)

    def before(
        self, method: str, pattern: str, call: Callable[[Request], object], **when: Unpack[When]
    ) -> Fault:
        """Call back before GitHub acts. The callback may block: other requests go on."""

        def effect(fault: Fault, request: Request, proceed: Answer) -> Reply | None:
            call(request)
            return proceed(request)

        return self._add(method, pattern, effect, when)

    def after(
        self, method: str, pattern: str, call: Callable[[Request], object], **when: Unpack[When]
    ) -> Fault:
        """Call back once GitHub has acted, before the client hears of it."""
        when["after_write"] = True
        return self.before(method, pattern, call, **when)

    def heal(self) -> None:
        """Clear every fault."""
        with self._faults_lock:
            while self._faults:
                self._faults.pop().clear()

    def _reply(self, method: str, pattern: str, reply: Reply, when: When) -> Fault:
        return self._add(method, pattern, lambda *_: reply, when)

    def _add(self, method: str, pattern: str, effect: Effect, when: When) -> Fault:
        fault = Fault(method, pattern, effect, **when)
        with self._faults_lock:
            self._faults.append(fault)
        return fault

    def _through_faults(self, request: Request, answer: Answer, start: int = 0) -> Reply | None:
        """The oldest fault goes first. Only one that lets the request on gives the next a turn."""
        with self._faults_lock:
            waiting = enumerate(self._faults[start:], start + 1)
            after, fault = next(((n, f) for n, f in waiting if f.claims(request)), (0, None))
        if not fault:
            return answer(request)
        return fault.strike(
            request, answer, partial(self._through_faults, answer=answer, start=after)
        )
