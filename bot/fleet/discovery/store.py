"""What discovery has found, so that a command knows a pattern's watches without asking GitHub."""

from sqlalchemy import Column, LargeBinary, Table, select

from bot.core.serialization import pack, unless_damaged
from bot.database.connection import Database
from bot.database.tables import key_column, metadata
from bot.fleet.discovery.records import FoundRepo

# The repositories that patterns reach, by GitHub's id.
discovered = Table(
    "discovered",
    metadata,
    key_column("id"),
    Column("data", LargeBinary, nullable=False),
)


class DiscoveryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[FoundRepo]:
        """Every repository. One whose record is damaged is left for discovery to find again."""
        with self._database.transaction() as connection:
            records = connection.scalars(select(discovered.c.data)).all()
        return [repo for data in records if (repo := unless_damaged(FoundRepo, data))]

    def save(self, repo: FoundRepo) -> None:
        row = {"data": pack(FoundRepo, repo)}
        insert = self._database.insert(discovered).values(id=repo.repository.id, **row)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=row))

    def drop(self, repo: FoundRepo) -> None:
        with self._database.transaction() as connection:
            connection.execute(discovered.delete().where(discovered.c.id == repo.repository.id))
