"""What the routes have to work with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bot.config import Settings
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.daemon_health import Health
from bot.reconcile.store import Store
from bot.web.report_cache import ReportCache


@dataclass(frozen=True)
class Site:
    """The parts of the bot that the routes use."""

    settings: Settings
    watches: Collection[Watch]  # a daemon may change them at any time
    store: Store
    clock: Clock
    health: Callable[[], Health]
    reports: ReportCache = field(default_factory=ReportCache)
