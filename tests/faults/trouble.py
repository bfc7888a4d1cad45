"""What can befall the bot's own process: sudden death, and a disk with no room left."""

from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from unittest import mock

from sqlalchemy import event
from sqlalchemy.pool import Pool

from bot.github.transport import Transport


class Killed(BaseException):
    """No handler of the bot's catches it, so nothing is recorded on the way out."""


@contextmanager
def killed(method, path, *, after, skip=0):
    """Dies at a matching write. Gives a list that holds the request once it has struck."""
    send, matched, struck = Transport.send, [], []

    def deadly(transport, verb, url, *more, **options):
        if struck:
            raise Killed  # the other workers die too
        if verb == "GET" or method not in ("*", verb) or not fnmatchcase(url, path):
            return send(transport, verb, url, *more, **options)
        matched.append(url)
        if len(matched) <= skip:
            return send(transport, verb, url, *more, **options)
        if after:
            send(transport, verb, url, *more, **options)
        struck.append(url)
        raise Killed

    with mock.patch.object(Transport, "send", deadly), suppress(Killed):
        yield struck


@contextmanager
def full_disk(from_now=lambda: True):
    """SQLite itself says "database or disk is full" to every change of a table."""

    def fill(connection, *_):
        if not from_now():
            return
        # The file may not grow, and each change first needs more pages than are free in it.
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        names = [name for (name,) in tables if name != "ballast"]
        connection.execute("CREATE TABLE IF NOT EXISTS ballast (data)")
        for name in names:
            for change in ("INSERT", "UPDATE", "DELETE"):
                connection.execute(
                    f"CREATE TEMP TRIGGER IF NOT EXISTS {name}_{change} BEFORE {change} ON {name}"
                    " BEGIN INSERT INTO ballast VALUES (zeroblob(10000000)); END"
                )
        connection.execute("PRAGMA max_page_count = 1")  # no smaller than it is

    event.listen(Pool, "checkout", fill)
    try:
        yield
    finally:
        event.remove(Pool, "checkout", fill)
