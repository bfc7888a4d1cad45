"""Records that could be read from GitHub again: replies by ETag, and the like."""

import zlib
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import bindparam, select

from bot.model.clock import Clock
from bot.model.records import pack, unpack
from bot.store.database import Database
from bot.store.tables import cache

T = TypeVar("T")

_GET = select(cache.c.data, cache.c.expires_at).where(cache.c.key == bindparam("key"))


class Cache:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def get(self, key: str, shape: type[T], keep: timedelta | None = None) -> T | None:
        """The record, if it is there. With `keep`, one that is still in use does not expire."""
        with self._database.transaction() as connection:
            row = connection.execute(_GET, {"key": key}).first()
        if not row:
            return None
        if keep and row.expires_at < (self._clock.now() + keep / 2).timestamp():
            renewal = cache.update().where(cache.c.key == key)
            with self._database.transaction() as connection:
                connection.execute(renewal.values(expires_at=self._expiry(key, keep)))
        try:
            return unpack(shape, row.data)
        except ValueError:  # stored by a version with another shape
            return None

    def put(self, key: str, shape: type[T], value: T, keep: timedelta) -> None:
        row = {"data": pack(shape, value), "expires_at": self._expiry(key, keep)}
        self._database.upsert(cache, [{"key": key, **row}])

    def _expiry(self, key: str, keep: timedelta) -> float:
        """When it expires: up to half as late again, so that not all expire together."""
        return (self._clock.now() + keep * (1 + zlib.crc32(key.encode()) / 2**33)).timestamp()
