"""Keeps the daemon's watches current, as the config is edited and as GitHub changes."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from bot.core.redact import clean
from bot.service.assembly import Bot
from bot.service.reload import Reloader

DISCOVER_EVERY = timedelta(minutes=30)
AFTER_A_PROBLEM = timedelta(minutes=10)

log = logging.getLogger(__name__)


class WatchUpdater:
    """Updates the daemon's watches from the config file and from discovery.

    `reload` and `discover` may run in two threads, so that a long discovery delays no edit.
    """

    def __init__(self, bot: Bot, on_change: Callable[[], None]) -> None:
        self._bot, self._on_change = bot, on_change
        self._lock = threading.Lock()
        self._discover_at = bot.clock.now()
        self.reloader = Reloader(bot)
        self.discovery_problems: tuple[str, ...] = ()

    def reload(self) -> None:
        with self._lock:
            if self.reloader.reload_if_due():
                self._discover_at = self._bot.clock.now()
                self._on_change()

    def discover(self) -> None:
        """Looks the patterns up on GitHub, if that is due."""
        bot, started = self._bot, self._bot.clock.now()
        with self._lock:
            if started < self._discover_at:
                return
            self._discover_at = started + DISCOVER_EVERY
        problems = tuple(clean(str(error)) for error in bot.look_up_patterns())
        if bot.github.transport.stopping.is_set():
            return
        for problem in sorted(set(problems) - set(self.discovery_problems)):
            log.warning("%s", problem)
        with self._lock:
            self.discovery_problems = problems
            if problems:
                self._discover_at = min(self._discover_at, started + AFTER_A_PROBLEM)
            self._take_up_matches()

    def _take_up_matches(self) -> None:
        before = {watch.name for watch in self._bot.watches}
        self._bot.take_up_matches()
        after = {watch.name for watch in self._bot.watches}
        if before != after:
            log.info("discovery: %d new, %d gone", len(after - before), len(before - after))
        self._on_change()
