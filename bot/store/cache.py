"""Records that could be read from GitHub again: replies by ETag, runs, diagnoses."""

import zlib
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import bindparam, select

from bot.model.clock import Clock
from bot.model.records import pack, unpack
from bot.model.runs import Run
from bot.store.database import Database
from bot.store.tables import cache

T = TypeVar("T")

_GET = select(cache.c.data).where(cache.c.key == bindparam("key"))


class Cache:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def get(self, key: str, shape: type[T]) -> T | None:
        with self._database.transaction() as connection:
            data = connection.scalar(_GET, {"key": key})
        try:
            return unpack(shape, data) if data else None
        except ValueError:  # stored by a version with another shape
            return None

    def put(self, key: str, shape: type[T], value: T, keep: timedelta) -> None:
        # Up to half as long again, so that records read together do not all expire together.
        keep *= 1 + zlib.crc32(key.encode()) / 2**33
        row = {
            "data": pack(shape, value),
            "expires_at": (self._clock.now() + keep).timestamp(),
        }
        insert = self._database.insert(cache).values(key=key, **row)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=row))

    def runs(self, watch_name: str) -> tuple[Run, ...]:
        """Those that count, newest first."""
        return self.get(f"runs:{watch_name}", tuple[Run, ...]) or ()

    def put_runs(self, watch_name: str, runs: tuple[Run, ...]) -> None:
        self.put(f"runs:{watch_name}", tuple[Run, ...], runs, timedelta(days=90))
