"""Tells the watches whose stored runs, failures and numbers are their own."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from bot.config.watch import Watch
from bot.core.serialization import unless_damaged
from bot.database.connection import BATCH, Database
from bot.health.store import histories


@dataclass(frozen=True)
class _Subjects:
    """The one field of a Coverage that is needed here."""

    subjects: tuple[str, ...] = ()


def with_own_history(database: Database, watches: Sequence[Watch]) -> list[Watch]:
    """Leaves out each watch whose name stood for another subject at the last look.

    That was before the config was edited, or in another config that shares the database. A dry run
    stores a history and no status, so the status cannot tell.
    """
    query = select(histories.c.watch, histories.c.coverage)
    if len(watches) <= BATCH:
        query = query.where(histories.c.watch.in_([watch.name for watch in watches]))
    with database.transaction() as connection:
        rows = connection.execute(query).all()
    stored = {name: unless_damaged(_Subjects, coverage) for name, coverage in rows}
    return [one for one in watches if not (its := stored.get(one.name)) or one.owns(its.subjects)]
