"""The bot's state, in SQLite or PostgreSQL."""

from datetime import timedelta

from bot.core.clock import Clock
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.experiments.store import ExperimentStore
from bot.failures.store import EvidenceStore, FailureSearch
from bot.fleet.causes.store import CauseStore
from bot.fleet.discovery.store import DiscoveryStore
from bot.fleet.store import FleetStore
from bot.health.job_store import JobStore
from bot.health.store import RunStore
from bot.logs.store import LogStore
from bot.notify.store import NoticeStore
from bot.numbers.store import NumberStore
from bot.reconcile.watch_store import WatchStore


class Store(Database):
    """The database, with the queries of every feature at hand.

    A feature itself takes a plain `Database`, and makes the stores that it needs.
    """

    def __init__(self, url: str, clock: Clock) -> None:
        super().__init__(url, clock)
        self.cache = Cache(self)
        self.journal = Journal(self)
        self.watches = WatchStore(self)
        self.notices = NoticeStore(self)
        self.runs = RunStore(self)
        self.jobs = JobStore(self)
        self.logs = LogStore(self)
        self.evidence = EvidenceStore(self)
        self.fleet = FleetStore(self)
        self.experiments = ExperimentStore(self)
        self.causes = CauseStore(self)
        self.numbers = NumberStore(self)
        self.failure_search = FailureSearch(self)
        self.discovered = DiscoveryStore(self)

    def prune(self, history: timedelta) -> None:
        """Drops what has expired, and the runs that are older than `history`."""
        cutoff = self.clock.now() - history
        self.numbers.prune(cutoff)
        self.runs.prune(cutoff)
        self.drop_expired()

    def forget(self, watch: str) -> None:
        """Drops all that is stored of a watch, but for the journal, which expires by itself."""
        self.runs.forget(watch, with_its_workflow=True)
        self.numbers.forget_acceptances(watch)
        self.watches.forget(watch)
