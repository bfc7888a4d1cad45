"""Limits how many passes run at once, without letting a few slow ones hold up the rest."""

import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

WORKERS = 4  # GitHub asks that requests be made few at a time
# A pass that has taken this long is waiting for a download, and gives its turn to another.
SLOW_AFTER = 2.0
MOST_THREADS = 16

P = ParamSpec("P")
T = TypeVar("T")


class PassLimiter:
    """Hands out turns to make a pass. A slow pass stops counting against the limit."""

    def __init__(self) -> None:
        self._began: dict[object, float] = {}
        self._changed = threading.Condition()

    def take(self, holder: object) -> bool:
        """Takes a turn if one is free, and says whether it did."""
        with self._changed:
            now = time.monotonic()
            brisk = sum(now - began < SLOW_AFTER for began in self._began.values())
            if free := brisk < WORKERS and len(self._began) < MOST_THREADS:
                self._began[holder] = now
            return free

    def give_back(self, holder: object) -> None:
        with self._changed:
            del self._began[holder]
            self._changed.notify()

    def taken_for(self, work: Callable[P, T]) -> Callable[P, T]:
        """Wraps a function so that each call waits for a turn."""

        def in_turn(*arguments: P.args, **options: P.kwargs) -> T:
            holder = object()
            with self._changed:
                while not self.take(holder):
                    self._changed.wait(SLOW_AFTER / 4)
            try:
                return work(*arguments, **options)
            finally:
                self.give_back(holder)

        return in_turn
