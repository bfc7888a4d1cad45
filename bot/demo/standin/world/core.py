"""What every part of the pretend world shares: the clock, the lock, ids and people."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import wraps
from itertools import count
from threading import RLock
from typing import Concatenate, ParamSpec, Protocol, TypeVar

BOT = "nightly-bot"
PERSON = "alice"
ACTIONS_BOT = "github-actions[bot]"


@dataclass(frozen=True)
class User:
    login: str
    id: int


class World:
    def __init__(self, clock: Callable[[], datetime]) -> None:
        self.clock = clock
        self.lock = RLock()
        self.users: dict[str, User] = {}
        self._ids = count(5_000_000_001)  # GitHub's ids have outgrown 32 bits.

    def now(self) -> datetime:
        """GitHub keeps whole seconds."""
        return self.clock().astimezone(UTC).replace(microsecond=0)

    def next_id(self) -> int:
        return next(self._ids)

    def user(self, login: str) -> User:
        if login.lower() not in self.users:
            self.users[login.lower()] = User(login, self.next_id())
        return self.users[login.lower()]


class InWorld(Protocol):
    @property
    def world(self) -> World: ...


S = TypeVar("S", bound=InWorld)
P = ParamSpec("P")
R = TypeVar("R")


def atomic(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """No request sees this method's change half made."""

    @wraps(method)
    def locked(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with self.world.lock:
            return method(self, *args, **kwargs)

    return locked
