"""A simulated clock that the stand-in's process and the bot's both read and move."""

import multiprocessing
from datetime import UTC, datetime

from bot.core.clock import Clock

# A forked child would count the stand-in's memory as its own.
PROCESSES = multiprocessing.get_context("spawn")


class SharedClock(Clock):
    """Sleeping moves it, so every pause that the bot takes counts against its times."""

    def __init__(self, start: datetime) -> None:
        self._seconds = PROCESSES.RawValue("d", start.timestamp())
        self._lock = PROCESSES.Lock()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._seconds.value, UTC)

    def sleep(self, seconds: float) -> None:
        with self._lock:
            self._seconds.value += seconds
