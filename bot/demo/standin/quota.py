"""The primary rate limit, and a ledger of what was spent and when."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from bot.demo.standin.wire import Request
from bot.demo.standin.world.credentials import Token


@dataclass
class QuotaWindow:
    limit: int
    reset: int
    used: int = 0

    def numbers(self) -> dict[str, int]:
        left = max(0, self.limit - self.used)
        return {"limit": self.limit, "remaining": left, "used": self.used, "reset": self.reset}

    def headers(self) -> dict[str, str]:
        numbers = {f"X-RateLimit-{name.title()}": str(n) for name, n in self.numbers().items()}
        return numbers | {"X-RateLimit-Resource": "core"}


class Quota:
    def __init__(self) -> None:
        self.limit: int | None = None  # Replaces the hourly limit of every credential.
        self.requests = 0  # Free ones included.
        self.by_account: Counter[str] = Counter()
        self.by_minute: Counter[int] = Counter()  # Keyed by minutes since the epoch.
        self.points: Counter[tuple[int, str]] = Counter()  # By minute and endpoint.
        self._windows: dict[str, QuotaWindow] = {}

    @property
    def spent(self) -> int:
        return self.by_account.total()

    def worst_hour(self) -> int:
        """The most quota spent in any 60 minutes."""
        spent = self.by_minute.copy()
        return max((sum(spent[start + n] for n in range(60)) for start in spent), default=0)

    def worst_minute(self) -> tuple[str, int]:
        """The endpoint nearest the secondary limit of 900 points a minute, and its points."""
        (_, endpoint), points = (self.points.copy().most_common(1) or [((0, ""), 0)])[0]
        return endpoint, points

    def forget(self) -> None:
        """Start the ledger afresh. What each credential has left stays as it is."""
        self.requests = 0
        for ledger in (self.by_account, self.by_minute, self.points):
            ledger.clear()

    def window(self, token: Token, now: datetime) -> QuotaWindow:
        window, second = self._windows.get(token.account), int(now.timestamp())
        if not window or second >= window.reset:
            window = self._windows[token.account] = QuotaWindow(token.limit, second + 3600)
        window.limit = self.limit or token.limit
        return window

    def record(self, token: Token, request: Request, *, free: bool) -> None:
        minute = int(request.at.timestamp()) // 60
        self.requests += 1
        points = 1 if request.method == "GET" else 5
        self.points[minute, f"{request.method} {request.route}"] += points
        if not free:
            self.window(token, request.at).used += 1
            self.by_account[token.account] += 1
            self.by_minute[minute] += 1
