"""Opens the database, migrates it, and turns its failures into plain errors."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    JSON,
    URL,
    Column,
    ColumnElement,
    Connection,
    Executable,
    Table,
    cast,
    create_engine,
    event,
    inspect,
    make_url,
    text,
    type_coerce,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from bot.core.clock import Clock
from bot.core.errors import BadInput, BotError
from bot.database import locks, tables
from bot.database.sqlite import advice, is_networked, tune

# A replica that freezes inside a transaction holds rows that the others need.
ABANDONED_TRANSACTION_SECONDS = 30
# Without these, a connection to a server that has vanished waits for hours.
_POSTGRES = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}


BATCH = 500  # values in one IN clause

T = TypeVar("T")


class StoreError(BotError):
    """The database failed."""


class Damaged(StoreError):
    """A stored record cannot be read."""


@contextmanager
def undamaged() -> Iterator[None]:
    """Turns a failure to read a stored record into Damaged."""
    try:
        yield
    except (ValueError, TypeError):
        raise Damaged("a stored record is damaged; the next pass reads it from GitHub") from None


def in_batches(values: Collection[T]) -> Iterator[list[T]]:
    """Splits the values into lists that are short enough for one IN clause."""
    listed = list(values)
    return (listed[start : start + BATCH] for start in range(0, len(listed), BATCH))


class Database:
    """One SQLite or PostgreSQL database, with its transactions and locks."""

    def __init__(self, address: str, clock: Clock) -> None:
        """Creates or migrates the database. Raises BadInput or StoreError."""
        self.clock = clock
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
            event.listen(self._engine, "connect", partial(tune, networked=is_networked(self._file)))
        else:
            event.listen(self._engine, "connect", _tune_postgres)
        with self.lock("(schema)", wait=60):
            self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that has `on_conflict_…`, which both databases offer."""
        return sqlite.insert(table) if self._file else postgresql.insert(table)

    def json_field(self, column: Column[str], name: str) -> ColumnElement[str]:
        """One field of the record that a text column holds."""
        record = type_coerce(column, JSON) if self._file else cast(column, JSON)
        field: ColumnElement[str] = record[name].as_string()
        return field

    def upsert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Inserts the rows, or where one exists sets the columns that are given."""
        if rows:
            with self.transaction() as connection:
                connection.execute(self.upserting(table, tuple(rows[0])), rows)

    def upserting(self, table: Table, columns: tuple[str, ...]) -> Executable:
        """The statement behind `upsert`, for use inside a transaction."""
        return _upserting(sqlite.insert if self._file else postgresql.insert, table, columns)

    @contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[locks.Lease]:
        """Takes a lock against every thread and process on this database. Raises Busy."""
        held: AbstractContextManager[locks.Lease]
        if self._file:
            held = locks.file_lock(self._file.with_name(f"{self._file.name}.locks"), name, wait)
        else:
            held = locks.advisory_lock(self._engine, name, wait)
        with ExitStack() as stack:
            with self._explained():
                lease = stack.enter_context(held)
            yield lease

    def drop_expired(self) -> None:
        now = self.clock.now()
        with self.transaction() as connection:
            for table in tables.metadata.sorted_tables:
                if "expires_at" in table.c:
                    connection.execute(table.delete().where(table.c.expires_at < now.timestamp()))

    def compact(self) -> None:
        """Gives the space of deleted rows back. SQLite's file never shrinks by itself."""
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
        except (SQLAlchemyError, OSError, NotImplementedError) as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            help_ = advice(cause) if self._file else ""
            raise StoreError(f"the database {self._name} failed: {cause}{help_}") from None

    def _migrate(self) -> None:
        with self.transaction() as connection:
            known = inspect(connection).has_table("alembic_version")
            version = text("SELECT version_num FROM alembic_version")
            if known and connection.scalar(version) == tables.REVISION:
                return
            if self._file:
                connection.exec_driver_sql("BEGIN")  # Python's driver begins none for DDL
            if not known:
                _create_schema(connection)
                return
            from alembic import command, config, util  # slow to import, and seldom needed

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "bot.database:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                problem = f"the database {self._name} is from a newer version of the bot; upgrade"
                raise StoreError(problem) from None


@cache
def _upserting(insert_into: Any, table: Table, columns: tuple[str, ...]) -> Executable:
    insert, keys = insert_into(table), table.primary_key.columns
    values = {name: insert.excluded[name] for name in columns if name not in keys}
    upsert: Executable = insert.on_conflict_do_update(index_elements=keys, set_=values)
    return upsert


def _create_schema(connection: Connection) -> None:
    """Gives an empty database today's tables at once, which is far quicker than each step."""
    tables.metadata.create_all(connection, checkfirst=False)
    version = "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
    connection.execute(text(version))
    connection.execute(text("INSERT INTO alembic_version VALUES (:it)"), {"it": tables.REVISION})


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


def _tune_postgres(connection: Any, _: object) -> None:
    limit = ABANDONED_TRANSACTION_SECONDS
    connection.execute(f"SET idle_in_transaction_session_timeout = '{limit}s'")
    connection.commit()
