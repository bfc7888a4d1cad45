"""The write journal. A POST is entered before it is sent, so that none is sent twice."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Column, Double, Row, Table, Text, bindparam, select

from bot.core.serialization import from_json, to_text
from bot.core.writes import Write
from bot.database.connection import Database
from bot.database.tables import metadata

journal = Table(
    "journal",
    metadata,
    Column("key", Text, primary_key=True),
    Column("scope", Text, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("data", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)


KEEP = timedelta(days=90)

_GET = select(journal).where(journal.c.key == bindparam("key"))
_SINCE = (
    select(journal)
    .where(journal.c.scope == bindparam("scope"), journal.c.at > bindparam("since"))
    .order_by(journal.c.at, journal.c.key)
)


class Journal:
    """Records each POST to GitHub and what came of it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, scope: str, write: Write) -> bool:
        """Enters a write, unless its key is taken. `scope` groups writes that share a budget."""
        insert = self._database.insert(journal).values(
            key=write.key,
            scope=scope.casefold(),
            at=write.at.timestamp(),
            data=to_text(Write, write),
            expires_at=(write.at + KEEP).timestamp(),
        )
        with self._database.transaction() as connection:
            entered = connection.scalar(insert.on_conflict_do_nothing().returning(journal.c.key))
        return entered is not None

    def record(self, write: Write) -> None:
        update = journal.update().where(journal.c.key == write.key)
        with self._database.transaction() as connection:
            connection.execute(update.values(data=to_text(Write, write)))

    def forget(self, write: Write) -> None:
        """Removes a write that is known not to have happened."""
        same = (journal.c.key == write.key, journal.c.at == write.at.timestamp())
        with self._database.transaction() as connection:
            connection.execute(journal.delete().where(*same))

    def get(self, key: str) -> Write | None:
        with self._database.transaction() as connection:
            row = connection.execute(_GET, {"key": key}).first()
        return _write(row) if row else None

    def since(self, scope: str, moment: datetime) -> list[Write]:
        """The scope's writes after that moment, oldest first."""
        with self._database.transaction() as connection:
            rows = connection.execute(
                _SINCE, {"scope": scope.casefold(), "since": moment.timestamp()}
            )
            return [_write(row) for row in rows]

    def launches(self, moment: datetime) -> list[Write]:
        """The dispatches and re-runs of every scope after that moment, oldest first."""
        query = select(journal).where(journal.c.at > moment.timestamp()).order_by(journal.c.at)
        with self._database.transaction() as connection:
            rows = connection.execute(query.where(journal.c.scope.startswith("spending:")))
            return [write for write in map(_write, rows) if write.kind in ("dispatch", "rerun")]


def _write(row: Row[Any]) -> Write:
    """Reads an entry. A damaged one counts as possibly sent, so that it is not repeated."""
    try:
        return from_json(Write, row.data)
    except ValueError:
        return Write(row.key, "comment", datetime.fromtimestamp(row.at, UTC))
