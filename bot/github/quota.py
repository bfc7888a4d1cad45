"""Keeps one credential inside GitHub's primary and secondary rate limits."""

import threading
from collections import defaultdict, deque
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from bot.core.clock import Clock
from bot.github.errors import Overloaded, RateLimited

# Each is a little under GitHub's own figure.
REQUESTS_A_MINUTE = 800  # for one endpoint
WRITES_AN_HOUR = 450
BETWEEN_WRITES = timedelta(seconds=1)

_MINUTE = timedelta(minutes=1)
_HOUR = timedelta(hours=1)
_LONG_AGO = datetime.fromtimestamp(0, UTC)  # not `now`, which the first reply may set back


class Quota:
    """Tracks one credential's rate limits, and delays or refuses requests to keep them."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._recent: defaultdict[str, deque[datetime]] = defaultdict(
            lambda: deque(maxlen=REQUESTS_A_MINUTE)
        )
        self._writes: deque[datetime] = deque(maxlen=WRITES_AN_HOUR)
        self._blocked_until = self.resets_at = _LONG_AGO
        self._strikes = 0
        self._overloaded_until: dict[str, datetime] = {}  # by route
        self.limit = 0  # stays 0 on a server that has no limits
        self.remaining = 0

    @property
    def share_left(self) -> float:
        if not self.limit or self._clock.now() >= self.resets_at:
            return 1.0
        return self.remaining / self.limit

    @property
    def hour_gone(self) -> float:
        """The share of the time between two resets that has passed."""
        return 1 - max(timedelta(), self.resets_at - self._clock.now()) / _HOUR

    def admit(self, endpoint: str, *, write: bool, route: str = "") -> None:
        """Waits until a request may be sent, or raises if that would tie a worker up for long.

        `endpoint` is the kind of request, such as "runs". `route` is given for a read, and names
        that kind in one repository.
        """
        with self._lock:
            now = turn = self._clock.now()
            if now < self._blocked_until:
                raise RateLimited(self._blocked_until)
            if now < self._overloaded_until.get(route, now):
                raise _overloaded(route)
            recent = self._recent[endpoint]
            if len(recent) == REQUESTS_A_MINUTE:
                turn = max(turn, recent[0] + _MINUTE)
            if write and self._writes:
                if len(self._writes) == WRITES_AN_HOUR and now < self._writes[0] + _HOUR:
                    raise RateLimited(self._writes[0] + _HOUR)
                turn = max(turn, self._writes[-1] + BETWEEN_WRITES)
            recent.append(turn)
            if write:
                self._writes.append(turn)
        if turn > now:
            self._clock.sleep(min(turn - now, _MINUTE).total_seconds())

    def await_write(self) -> None:
        """Waits now for the pause between writes, so that a read and its write stay close."""
        if self._writes:
            pause = self._writes[-1] + BETWEEN_WRITES - self._clock.now()
            self._clock.sleep(min(max(pause, timedelta()), _MINUTE).total_seconds())

    def record(
        self, status: int, headers: Mapping[str, str], message: str, route: str = ""
    ) -> None:
        """Takes note of a reply, and raises RateLimited if that is what it says.

        A read's 429 that speaks of no limit means server load. It raises Overloaded, and pauses
        that `route` alone. So does the limit on searches, which GitHub counts apart.
        """
        limit = _number(headers, "x-ratelimit-limit")
        remaining = _number(headers, "x-ratelimit-remaining")
        reset = _number(headers, "x-ratelimit-reset")
        retry_after = _number(headers, "retry-after")
        is_search = headers.get("x-ratelimit-resource") == "search"
        with self._lock:
            now = self._clock.now()
            if limit and remaining is not None and reset and status != 401 and not is_search:
                self.limit, self.remaining = limit, remaining
                self.resets_at = datetime.fromtimestamp(min(reset, now.timestamp() + 3600), UTC)
            if not _says_slow_down(status, message, remaining, retry_after):
                self._strikes = 0
                return
            is_load = status == 429 and remaining != 0 and not _speaks_of_a_limit(message)
            if route and (is_load or (is_search and remaining == 0)):
                self._overloaded_until[route] = now + timedelta(
                    seconds=min(retry_after or 60, 3600)
                )
                raise _overloaded(route)
            if retry_after is not None:
                self._blocked_until = now + timedelta(seconds=min(retry_after, 86400))
            elif remaining == 0 and self.resets_at > now:
                self._blocked_until = self.resets_at
            else:
                self._blocked_until = now + _MINUTE * 2 ** min(self._strikes, 6)
            self._strikes += 1
            raise RateLimited(self._blocked_until)


def _says_slow_down(
    status: int, message: str, remaining: int | None, retry_after: int | None
) -> bool:
    if status == 403:
        return _speaks_of_a_limit(message) or remaining == 0 or retry_after is not None
    return status == 429 or (status == 422 and "too quickly" in message)


def _speaks_of_a_limit(message: str) -> bool:
    return any(w in message.lower() for w in ("rate limit", "abuse detection", "too quickly"))


def _overloaded(route: str) -> Overloaded:
    return Overloaded(f"GitHub is too busy to answer {route}; it is tried again later", status=429)


def _number(headers: Mapping[str, str], name: str) -> int | None:
    value = headers.get(name, "")
    return int(value) if value.isdecimal() else None
