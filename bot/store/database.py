"""Opens the database, migrates it, and turns its failures into plain errors."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from bot.model.errors import BadInput, BotError
from bot.store import locks, tables

# A replica that freezes inside a transaction holds rows that the others need.
ABANDONED_TRANSACTION_SECONDS = 30
# Without these, a connection to a server that has vanished waits for hours.
_POSTGRES = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}


class StoreError(BotError):
    pass


class Database:
    def __init__(self, address: str) -> None:
        url = _checked(address)
        self._file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._name = str(self._file or f"on {url.host or 'this host'}")
        try:
            self._engine = create_engine(
                url,
                hide_parameters=True,
                pool_pre_ping=not self._file,
                max_overflow=50,
                connect_args={"timeout": 30} if self._file else _POSTGRES,
            )
        except ImportError:
            raise BadInput("PostgreSQL needs the bot's `postgres` extra; install it") from None
        if self._file:
            with self._explained():
                self._file.parent.mkdir(parents=True, exist_ok=True)
                if not self._file.exists():
                    self._file.touch(mode=0o600)  # it may describe private repositories
            event.listen(self._engine, "connect", _tune_sqlite)
        else:
            event.listen(self._engine, "connect", _tune_postgres)
        with self.lock("(schema)", wait=60):
            self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """With `on_conflict_…`, which both databases have."""
        return sqlite.insert(table) if self._file else postgresql.insert(table)

    @contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[locks.Lease]:
        """Held against every thread and process that shares the database. Raises Busy."""
        held: AbstractContextManager[locks.Lease]
        if self._file:
            held = locks.file_lock(self._file.with_name(f"{self._file.name}.locks"), name, wait)
        else:
            held = locks.advisory_lock(self._engine, name, wait)
        with ExitStack() as stack:
            with self._explained():
                lease = stack.enter_context(held)
            yield lease

    def prune(self, now: datetime) -> None:
        with self.transaction() as connection:
            for table in tables.metadata.sorted_tables:
                if "expires_at" in table.c:
                    connection.execute(table.delete().where(table.c.expires_at < now.timestamp()))

    def compact(self) -> None:
        """Rows that grow in place leave SQLite's pages part empty, and its file never shrinks."""
        if self._file:  # PostgreSQL has autovacuum
            with self.transaction() as connection:
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise StoreError(f"the database {self._name} failed: {cause}") from None

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if inspect(connection).has_table("alembic_version"):
                found = connection.scalar(text("SELECT version_num FROM alembic_version"))
                if found == tables.REVISION:
                    return
            from alembic import command, config, util  # slow to import, and seldom needed

            if self._file:
                connection.exec_driver_sql("BEGIN")  # Python's driver begins none for DDL
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "bot.store:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                problem = f"the database {self._name} is from a newer version of the bot; upgrade"
                raise StoreError(problem) from None


def _checked(address: str) -> URL:
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = URL.create("")
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        # Resolved, so that every name for the file leads to the same locks.
        path = os.path.realpath(os.path.expanduser(url.database or ""))  # noqa: PTH111
        return URL.create("sqlite", database=path)
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    raise BadInput("BOT_DATABASE_URL should be sqlite:///PATH or postgresql://USER@HOST/NAME")


def _tune_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")  # a journal entry must outlive a power cut
    connection.execute(f"PRAGMA journal_size_limit={4 * 2**20}")  # VACUUM copies all into the WAL


def _tune_postgres(connection: Any, _: object) -> None:
    limit = ABANDONED_TRANSACTION_SECONDS
    connection.execute(f"SET idle_in_transaction_session_timeout = '{limit}s'")
    connection.commit()
