"""A cache of records that could be read from GitHub again, such as replies by their ETag."""

import zlib
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import Column, Double, LargeBinary, Table, Text, bindparam, select

from bot.core.serialization import pack, unpack
from bot.database.connection import Database
from bot.database.tables import metadata

cache = Table(
    "cache",
    metadata,
    Column("key", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)


T = TypeVar("T")

_GET = select(cache.c.data, cache.c.expires_at).where(cache.c.key == bindparam("key"))


class Cache:
    """Stores typed records by key, each until it expires."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._clock = database.clock

    def get(self, key: str, shape: type[T], keep: timedelta | None = None) -> T | None:
        """Returns the record under `key`, or None. With `keep`, reading it postpones its expiry."""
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
        """When a record expires: after `keep` and up to half more, so not all expire at once."""
        return (self._clock.now() + keep * (1 + zlib.crc32(key.encode()) / 2**33)).timestamp()
