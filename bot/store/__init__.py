"""The bot's state, in SQLite or PostgreSQL."""

from bot.model.clock import Clock
from bot.store.cache import Cache
from bot.store.database import Database, StoreError
from bot.store.journal import Journal
from bot.store.locks import Busy, Lease
from bot.store.notices import Notices
from bot.store.watches import Watches

__all__ = ["Busy", "Lease", "Store", "StoreError"]


class Store:
    def __init__(self, url: str, clock: Clock) -> None:
        """Creates or migrates the database. Raises BadInput or StoreError."""
        self._database = database = Database(url)
        self.lock = database.lock
        self.compact = database.compact
        self.close = database.close
        self.cache = Cache(database, clock)
        self.journal = Journal(database)
        self.watches = Watches(database)
        self.notices = Notices(database)
        self._clock = clock

    def prune(self) -> None:
        self._database.prune(self._clock.now())
