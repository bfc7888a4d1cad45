"""Caches the reports that take seconds to work out for a large fleet."""

import logging
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

FRESH_FOR = timedelta(minutes=10)
T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dated(Generic[T]):
    at: datetime
    value: T


class ReportCache:
    """Caches slow results. Only the first request waits; a stale one is renewed in a thread."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Hashable, Dated[Any]]] = {}
        self._working = threading.Lock()  # one at a time, however many visitors ask

    def get(self, key: Hashable, basis: Hashable, now: datetime, work: Callable[[], T]) -> Dated[T]:
        """The result of `work`. What was kept under this key for another `basis` is never given."""

        def kept() -> Dated[T] | None:
            made_for, found = self._kept.get(key, (None, None))
            return found if made_for == basis else None

        def renew() -> Dated[T]:
            fresh = Dated(now, work())
            self._kept[key] = basis, fresh
            return fresh

        if not (found := kept()):
            with self._working:
                return kept() or renew()
        if now - found.at >= FRESH_FOR and self._working.acquire(blocking=False):
            threading.Thread(target=self._behind, args=(renew,), name="memo", daemon=True).start()
        return found

    def _behind(self, renew: Callable[[], object]) -> None:
        try:
            renew()
        except Exception as error:  # the page goes on showing how old its figures are
            log.warning("the dashboard could not renew its figures: %s", error)
        finally:
            self._working.release()
