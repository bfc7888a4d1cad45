"""What the routes have to work with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from bot.config import Settings
from bot.model.clock import Clock
from bot.model.health import Health
from bot.model.watch import Watch
from bot.store import Store


@dataclass(frozen=True)
class Site:
    settings: Settings
    watches: Collection[Watch]  # a daemon may change them at any time
    store: Store
    clock: Clock
    health: Callable[[], Health]
