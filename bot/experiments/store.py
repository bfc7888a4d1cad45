"""Each watch's latest bisect, running or ended."""

from collections.abc import Collection

from sqlalchemy import Column, Table, Text, bindparam, select

from bot.core.serialization import to_text, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_WORKFLOW, key_column, metadata
from bot.experiments.records import Bisect

bisects = Table(
    "bisects",
    metadata,
    key_column("watch", Text),
    Column("data", Text, nullable=False),
    info=OF_A_WORKFLOW,
)
_GET = select(bisects.c.data).where(bisects.c.watch == bindparam("name"))


class BisectStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, watch: str) -> Bisect | None:
        with self._database.transaction() as connection:
            data = connection.scalar(_GET, {"name": watch})
        return unless_damaged(Bisect, data) if data else None

    def of(self, watches: Collection[str]) -> dict[str, Bisect]:
        """By watch, for those of these watches that have had one."""
        found: dict[str, Bisect | None] = {}
        with self._database.transaction() as connection:
            for batch in in_batches(watches):
                rows = connection.execute(select(bisects).where(bisects.c.watch.in_(batch)))
                found |= {row.watch: unless_damaged(Bisect, row.data) for row in rows}
        return {watch: bisect for watch, bisect in found.items() if bisect}

    def put(self, watch: str, bisect: Bisect) -> None:
        row = {"data": to_text(Bisect, bisect)}
        insert = self._database.insert(bisects).values(watch=watch, **row)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["watch"], set_=row))
