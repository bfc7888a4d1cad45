"""Each watch's status, snooze, wake-ups and activity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    bindparam,
    select,
)

from bot.config.watch import Watch
from bot.core.serialization import to_text, unless_damaged
from bot.database.connection import BATCH, Database
from bot.database.tables import metadata
from bot.health.records import State
from bot.health.status import Overview, RunSummary, Snooze, Status, Trouble

watches = Table(
    "watches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("status", LargeBinary),
    Column("snooze", Text),
    Column("due_at", Double, nullable=False, server_default="0"),
    # A wake-up raises `requested`; a pass raises `served` to the value that it saw at its start.
    Column("requested", BigInteger, nullable=False, server_default="0"),
    Column("served", BigInteger, nullable=False, server_default="0"),
    Column("overview", LargeBinary),
    Column("memory", LargeBinary),
)


activity = Table(
    "activity",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("watch", Text, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)


_WOKEN = watches.c.requested > watches.c.served
_DUE = (
    select(watches.c.name, _WOKEN)
    .where(_WOKEN | (watches.c.due_at <= bindparam("now")))
    .order_by(_WOKEN.desc(), watches.c.due_at, watches.c.name)
)


@dataclass(frozen=True)
class Activity:
    at: datetime
    kind: str  # an action's kind, or "state", "held", "dry run" or "error"
    text: str


@dataclass(frozen=True)
class _NoRuns(Overview):
    runs: tuple[RunSummary, ...] = field(default=(), init=False)


class StatusStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        """Every watch that has had a pass, whether the config still has it or not."""
        query = select(watches.c.name).where(watches.c.status.is_not(None))
        with self._database.transaction() as connection:
            return sorted(connection.scalars(query))

    def statuses(self, configured: Sequence[Watch]) -> list[Status]:
        """The status of each watch, in the same order; a blank one until its subject had a pass."""
        rows = self._rows(configured, watches.c.status, watches.c.due_at)
        return [
            _as_postponed(status, row.due_at)
            if row
            and (status := unless_damaged(Status, row.status))
            and watch.owns(status.subjects)
            else Status(watch.name, watch.repo, watch.workflow)
            for watch, row in zip(configured, rows, strict=True)
        ]

    def overviews(self, configured: Sequence[Watch], *, runs: bool = True) -> list[Overview]:
        """The overview of each watch, in the same order. It is far quicker without the runs."""
        rows, shape = self._rows(configured, watches.c.overview), Overview if runs else _NoRuns
        found = (row and unless_damaged(shape, row.overview) for row in rows)
        return [
            one if one and watch.owns(one.subjects) else Overview()
            for watch, one in zip(configured, found, strict=True)
        ]

    def for_others(self, configured: Sequence[Watch]) -> list[tuple[Status, Overview]]:
        """Each watch's status and overview, fit for a report or for another watch's issue.

        What was stored before a watch stopped quoting its logs loses its words from them.
        """
        stored = zip(self.statuses(configured), self.overviews(configured, runs=False), strict=True)
        return [
            _unquoted(status, overview)
            if status.quoted_logs and not watch.quotes_logs
            else (status, overview)
            for watch, (status, overview) in zip(configured, stored, strict=True)
        ]

    def activity(self, name: str, limit: int = 50) -> list[Activity]:
        """What the bot did about a watch, newest first."""
        query = select(activity).where(activity.c.watch == name).order_by(activity.c.id.desc())
        with self._database.transaction() as connection:
            return [
                Activity(datetime.fromtimestamp(row.at, UTC), row.kind, row.text)
                for row in connection.execute(query.limit(limit))
            ]

    def snooze(self, name: str, snooze: Snooze) -> None:
        data = to_text(Snooze, snooze)
        self._upsert([name], {"snooze": data}, {"snooze": data})

    def wake(self, names: Iterable[str]) -> None:
        """Asks for a pass. Any number of requests before it starts are served by that one."""
        self._upsert(names, {"requested": 1}, {"requested": watches.c.requested + 1})

    def start(self, names: Iterable[str]) -> None:
        """Makes them due now, since the config or the credentials may have changed."""
        self._upsert(names, {"due_at": 0}, {"due_at": 0})

    def postpone(self, name: str, was: datetime, until: datetime) -> bool:
        """Puts the next pass off, unless another process has made one since `was` was set."""
        same = (watches.c.name == name, watches.c.due_at == was.timestamp())
        update = watches.update().where(*same).values(due_at=until.timestamp())
        with self._database.transaction() as connection:
            return connection.execute(update).rowcount == 1

    def forget_activity(self, name: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(activity.delete().where(activity.c.watch == name))

    def due(self, now: datetime) -> dict[str, bool]:
        """The watches that are due and whether each was woken: those first, then by lateness."""
        with self._database.transaction() as connection:
            rows = connection.execute(_DUE, {"now": now.timestamp()})
            return {name: bool(woken) for name, woken in rows}

    def forget(self, name: str) -> None:
        self.forget_activity(name)
        with self._database.transaction() as connection:
            connection.execute(watches.delete().where(watches.c.name == name))

    def _rows(self, configured: Sequence[Watch], *columns: Column[Any]) -> list[Row[Any] | None]:
        query = select(watches.c.name, *columns)
        if len(configured) <= BATCH:
            query = query.where(watches.c.name.in_([watch.name for watch in configured]))
        with self._database.transaction() as connection:
            rows = {row.name: row for row in connection.execute(query)}
        return [rows.get(watch.name) for watch in configured]

    def _upsert(self, names: Iterable[str], new: dict[str, Any], old: dict[str, Any]) -> None:
        insert = self._database.insert(watches)
        statement = insert.on_conflict_do_update(index_elements=["name"], set_=old)
        if rows := [{"name": name, **new} for name in sorted(names)]:  # one order, no deadlock
            with self._database.transaction() as connection:
                connection.execute(statement, rows)


def _unquoted(status: Status, overview: Overview) -> tuple[Status, Overview]:
    def reason(one: Status | Overview | Trouble) -> str:
        return "a number has regressed" if one.state is State.REGRESSED else one.reason

    also = tuple(replace(one, reason=reason(one)) for one in overview.also)
    return (
        replace(status, reason=reason(status), actions=(), held=(), fix=None),
        replace(overview, reason=reason(overview), also=also, cause="", changes=(), pins=()),
    )


def _as_postponed(status: Status, due_at: float) -> Status:
    later = status.due_at and due_at > status.due_at.timestamp()
    return replace(status, due_at=datetime.fromtimestamp(due_at, UTC)) if later else status
