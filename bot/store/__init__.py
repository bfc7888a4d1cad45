"""The bot's state, in SQLite or PostgreSQL."""

from datetime import timedelta

from bot.model.clock import Clock
from bot.store.bisects import Bisects
from bot.store.cache import Cache
from bot.store.causes import Causes
from bot.store.database import Damaged, Database, StoreError
from bot.store.diagnoses import Diagnoses
from bot.store.discovered import Discovered
from bot.store.evidence import EvidenceStore
from bot.store.failure_search import FailureSearch
from bot.store.fleet import Fleet
from bot.store.jobs import Jobs
from bot.store.journal import Journal
from bot.store.locks import Busy, Lease
from bot.store.notices import Notices
from bot.store.numbers import NumberStore
from bot.store.runs import Runs
from bot.store.watches import Watches

__all__ = ["Busy", "Damaged", "Lease", "Store", "StoreError"]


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
        self.runs = Runs(database)
        self.jobs = Jobs(database)
        self.diagnoses = Diagnoses(database)
        self.evidence = EvidenceStore(database)
        self.fleet = Fleet(database)
        self.bisects = Bisects(database)
        self.causes = Causes(database)
        self.numbers = NumberStore(database)
        self.failure_search = FailureSearch(database)
        self.discovered = Discovered(database)
        self._clock = clock

    def prune(self, history: timedelta) -> None:
        """Drops what has expired, and the runs that are older than `history`."""
        self.runs.prune(self._clock.now() - history)
        self.numbers.prune()
        self._database.prune(self._clock.now())

    def forget(self, watch: str) -> None:
        """Drops all that is stored of a watch, but for the journal, which expires by itself."""
        self.runs.forget(watch)
        self.numbers.forget_acceptances(watch)
        self.bisects.forget(watch)
        self.watches.forget(watch)
