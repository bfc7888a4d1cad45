"""Each watch's status, snooze, wake-ups and activity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, select

from bot.model.issues import Snooze
from bot.model.records import from_json, pack, to_json, unpack
from bot.model.status import Memory, Status
from bot.model.watch import Watch
from bot.store.database import Database
from bot.store.tables import activity, watches

KEEP_ACTIVITY = timedelta(days=30)

_ROW = select(watches).where(watches.c.name == bindparam("name"))
_WOKEN = watches.c.requested > watches.c.served
_DUE = (
    select(watches.c.name, _WOKEN)
    .where(_WOKEN | (watches.c.due_at <= bindparam("now")))
    .order_by(_WOKEN.desc(), watches.c.due_at, watches.c.name)
)


@dataclass(frozen=True)
class Stored:
    status: Status | None = None
    snooze: Snooze | None = None
    due_at: datetime | None = None
    requested: int = 0
    woken: bool = False

    @property
    def memory(self) -> Memory:
        return self.status.memory if self.status else Memory()


@dataclass(frozen=True)
class Activity:
    at: datetime
    kind: str  # an action's kind, or "state", "held", "dry run" or "error"
    text: str


class Watches:
    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.insert(watches)
        self._save = insert.on_conflict_do_update(
            index_elements=["name"],
            set_={name: insert.excluded[name] for name in ("status", "due_at", "served")},
        )

    def get(self, name: str) -> Stored:
        with self._database.transaction() as connection:
            row = connection.execute(_ROW, {"name": name}).first()
        if not row:
            return Stored()
        return Stored(
            status=unpack(Status, row.status) if row.status else None,
            snooze=from_json(Snooze, row.snooze) if row.snooze else None,
            due_at=datetime.fromtimestamp(row.due_at, UTC),
            requested=row.requested,
            woken=row.requested > row.served,
        )

    def statuses(self, configured: Sequence[Watch]) -> list[Status]:
        """One for each watch, in the same order; a blank one before its first pass."""
        query = select(watches.c.name, watches.c.status, watches.c.due_at)
        if len(configured) <= 500:
            query = query.where(watches.c.name.in_([watch.name for watch in configured]))
        with self._database.transaction() as connection:
            rows = {row.name: row for row in connection.execute(query) if row.status}
        return [
            _as_postponed(unpack(Status, row.status), row.due_at)
            if (row := rows.get(watch.name))
            else Status(watch.name, watch.repo, watch.workflow)
            for watch in configured
        ]

    def save(self, status: Status, served: int, happened: Iterable[Activity] = ()) -> None:
        row = {
            "name": status.name,
            "status": pack(Status, status),
            "due_at": status.due_at.timestamp() if status.due_at else 0,
            "served": served,
        }
        with self._database.transaction() as connection:
            connection.execute(self._save, row)
            for entry in happened:
                connection.execute(
                    activity.insert().values(
                        watch=status.name,
                        at=entry.at.timestamp(),
                        kind=entry.kind,
                        text=entry.text,
                        expires_at=(entry.at + KEEP_ACTIVITY).timestamp(),
                    )
                )

    def activity(self, name: str, limit: int = 50) -> list[Activity]:
        """Newest first."""
        query = select(activity).where(activity.c.watch == name).order_by(activity.c.id.desc())
        with self._database.transaction() as connection:
            return [
                Activity(datetime.fromtimestamp(row.at, UTC), row.kind, row.text)
                for row in connection.execute(query.limit(limit))
            ]

    def snooze(self, name: str, snooze: Snooze) -> None:
        data = to_json(Snooze, snooze).decode()
        self._upsert([name], {"snooze": data}, {"snooze": data})

    def wake(self, names: Iterable[str]) -> None:
        """Asks for a pass. Any number of requests before it starts are served by that one."""
        self._upsert(names, {"requested": 1}, {"requested": watches.c.requested + 1})

    def start(self, names: Iterable[str]) -> None:
        """Makes them due now, since the config or the credentials may have changed."""
        self._upsert(names, {"due_at": 0}, {"due_at": 0})

    def postpone(self, name: str, was: datetime, until: datetime) -> bool:
        """False if another process has made a pass since the one that set `was`."""
        same = (watches.c.name == name, watches.c.due_at == was.timestamp())
        update = watches.update().where(*same).values(due_at=until.timestamp())
        with self._database.transaction() as connection:
            return connection.execute(update).rowcount == 1

    def forget_activity(self, name: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(activity.delete().where(activity.c.watch == name))

    def due(self, now: datetime) -> dict[str, bool]:
        """Whether each was woken; those first, then the longest overdue."""
        with self._database.transaction() as connection:
            rows = connection.execute(_DUE, {"now": now.timestamp()})
            return {name: bool(woken) for name, woken in rows}

    def _upsert(self, names: Iterable[str], new: dict[str, Any], old: dict[str, Any]) -> None:
        insert = self._database.insert(watches)
        statement = insert.on_conflict_do_update(index_elements=["name"], set_=old)
        if rows := [{"name": name, **new} for name in sorted(names)]:  # one order, no deadlock
            with self._database.transaction() as connection:
                connection.execute(statement, rows)


def _as_postponed(status: Status, due_at: float) -> Status:
    later = status.due_at and due_at > status.due_at.timestamp()
    return replace(status, due_at=datetime.fromtimestamp(due_at, UTC)) if later else status
