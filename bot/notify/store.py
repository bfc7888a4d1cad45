"""The outbox for chat and mail."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Column, Double, Table, Text, select

from bot.core.serialization import to_text, unless_damaged
from bot.database.connection import Database
from bot.database.tables import metadata

notices = Table(
    "notices",
    metadata,
    Column("key", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", Text, nullable=False),
    Column("delivered", Text, nullable=False, server_default=""),
    Column("expires_at", Double, nullable=False),
)


KEEP = timedelta(days=30)


@dataclass(frozen=True)
class Notice:
    """One message for chat or mail."""

    key: str
    at: datetime
    news: str  # opened, changed, reopened, recovered, ended or unreadable
    watch: str
    state: str
    reason: str
    url: str = ""
    pages: tuple[str, ...] = ()  # of its new failures, on the dashboard


class NoticeStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, notice: Notice) -> None:
        """Queues a notice, unless one with its key is there already."""
        insert = self._database.insert(notices).values(
            key=notice.key,
            at=notice.at.timestamp(),
            data=to_text(Notice, notice),
            expires_at=(notice.at + KEEP).timestamp(),
        )
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_nothing())

    def undelivered(self, target: str, since: datetime) -> list[Notice]:
        """The notices that a URL has not had yet, oldest first. `target` is the URL's digest."""
        query = select(notices.c.data).where(
            notices.c.at > since.timestamp(), ~notices.c.delivered.contains(target)
        )
        with self._database.transaction() as connection:
            rows = connection.scalars(query.order_by(notices.c.at, notices.c.key))
            return [notice for data in rows if (notice := unless_damaged(Notice, data))]

    def delivered(self, notice: Notice, target: str) -> None:
        update = notices.update().where(notices.c.key == notice.key)
        with self._database.transaction() as connection:
            connection.execute(update.values(delivered=notices.c.delivered + f" {target}"))
