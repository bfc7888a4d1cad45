"""The specific causes of each failing watch, by which watches find the ones that they share."""

from collections.abc import Collection, Sequence

from sqlalchemy import Column, Index, Table, Text, bindparam, select

from bot.core.serialization import to_text, unless_damaged
from bot.database.connection import Database
from bot.database.tables import OF_A_WATCH, key_column, metadata
from bot.fleet.causes.records import OpenCause

causes = Table(
    "causes",
    metadata,
    key_column("key", Text),
    key_column("watch", Text),
    Column("data", Text, nullable=False),
    Index("ix_causes_watch", "watch"),
    info=OF_A_WATCH,
)


_OF_WATCH = select(causes.c.data).where(causes.c.watch == bindparam("name"))


class CauseStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, watch: str, found: Sequence[OpenCause]) -> None:
        """Replaces the watch's causes. Nothing is written if they are the same."""
        rows = [{"watch": watch, "key": one.key, "data": to_text(OpenCause, one)} for one in found]
        with self._database.transaction() as connection:
            stored = set(connection.scalars(_OF_WATCH, {"name": watch}))
        if stored != {row["data"] for row in rows}:
            with self._database.transaction() as connection:
                connection.execute(causes.delete().where(causes.c.watch == watch))
                if rows:
                    connection.execute(causes.insert(), rows)

    def with_keys(self, keys: Collection[str]) -> list[tuple[str, OpenCause]]:
        """Every watch's name and cause, for the causes with these keys."""
        with self._database.transaction() as connection:
            rows = connection.execute(select(causes).where(causes.c.key.in_(keys))).all()
        return [(row.watch, one) for row in rows if (one := unless_damaged(OpenCause, row.data))]
