"""Costly reads that a pass makes as far as its budget goes, and keeps for the next pass."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from bot.github.api import Api
from bot.github.budget import Budget, Detail

T = TypeVar("T")

KEEP = timedelta(days=7)


class NoSpareQuota(Exception):
    """The budget allows no more reads now. What was read is kept for the next pass."""

    def __init__(self) -> None:
        super().__init__("the rest of its runs will be read when there is quota and time to spare")


@dataclass(frozen=True)
class SpareReads:
    """Serves one look. A command gives no `budget`, and then all is read and nothing is kept."""

    api: Api
    budget: Budget | None
    detail: Detail
    prefix: str  # of its keys in the cache
    _read: dict[str, Any] = field(default_factory=dict)

    def spend(self) -> None:
        """Comes before each request. Raises NoSpareQuota if there is none to spare."""
        if self.budget and not self.budget.allows(self.detail, self.api.credential.quota):
            raise NoSpareQuota

    def once(
        self,
        name: str,
        shape: type[T],
        is_stale: Callable[[T], bool],
        read: Callable[[T | None], T],
    ) -> T:
        """What is kept under that name, or else what `read` makes of it. Raises NoSpareQuota."""
        key = f"{self.prefix}:{name}"
        if key not in self._read:
            found = self.api.cache.get(key, shape, KEEP) if self.budget else None
            if found is None or is_stale(found):
                self.spend()
                found = read(found)
                if self.budget:
                    self.api.cache.put(key, shape, found, KEEP)
            self._read[key] = found
        kept: T = self._read[key]
        return kept
