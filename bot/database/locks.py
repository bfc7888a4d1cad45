"""Named locks that die with their holder: files beside SQLite, advisory locks on PostgreSQL."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select
from sqlalchemy.exc import SQLAlchemyError

from bot.core.errors import BotError

# PostgreSQL takes the lock from a replica that is frozen or cut off for this long.
LEASE_SECONDS = 600

log = logging.getLogger(__name__)


class Busy(BotError):
    """Another thread or process holds the lock."""

    def __init__(self, name: str) -> None:
        super().__init__(f"another pass is at work on {name}; try again in a moment")


@dataclass(frozen=True)
class Lease:
    """A lock that is held. On PostgreSQL it is lost unless it is checked now and then."""

    check: Callable[[], None]  # before each write: renews it, or raises Busy if it was lost


@contextmanager
def file_lock(folder: Path, name: str, wait: float) -> Iterator[Lease]:
    lock = FileLock(folder / f"{_number(name):x}.lock")
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise Busy(name) from None
    try:
        yield Lease(check=lambda: None)
    finally:
        lock.release()


@contextmanager
def advisory_lock(engine: Engine, name: str, wait: float) -> Iterator[Lease]:
    """Holds a PostgreSQL advisory lock.

    It uses a connection of its own and closes it, since a pooled one would pass the lock on.
    """
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.detach()
        connection.exec_driver_sql(f"SET idle_session_timeout = '{LEASE_SECONDS}s'")
        deadline = time.monotonic() + wait
        while not connection.scalar(select(func.pg_try_advisory_lock(_number(name)))):
            if time.monotonic() >= deadline:
                raise Busy(name)
            time.sleep(0.05)

        def check() -> None:
            try:
                connection.execute(select(1))
            except SQLAlchemyError:
                log.warning("%s: the lock was lost, so this pass writes nothing more", name)
                raise Busy(name) from None

        try:
            yield Lease(check)
        finally:
            with suppress(SQLAlchemyError):  # closing frees it too, but not at once
                connection.execute(select(func.pg_advisory_unlock_all()))


def _number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.casefold().encode()).digest()[:8]) >> 1
