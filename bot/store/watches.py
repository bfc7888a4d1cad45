"""Each watch's status, snooze, wake-ups and activity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Column, Row, bindparam, select

from bot.model.issues import Snooze
from bot.model.records import pack, to_text, unless_damaged
from bot.model.status import Memory, Overview, RunSummary, Status
from bot.model.watch import Watch
from bot.store.database import BATCH, Database
from bot.store.tables import acceptances, activity, watches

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
    """A watch's row. A record in it that is damaged reads as if there had been no pass yet."""

    status: Status | None = None
    overview: Overview = field(default_factory=Overview)
    memory: Memory = field(default_factory=Memory)
    snooze: Snooze | None = None
    due_at: datetime | None = None
    requested: int = 0
    woken: bool = False

    @property
    def has_open_issue(self) -> bool:
        return bool(self.memory.issue and self.memory.issue.is_open)


@dataclass(frozen=True)
class Activity:
    at: datetime
    kind: str  # an action's kind, or "state", "held", "dry run" or "error"
    text: str


@dataclass(frozen=True)
class _NoRuns(Overview):
    runs: tuple[RunSummary, ...] = field(default=(), init=False)


class Watches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Stored:
        with self._database.transaction() as connection:
            row = connection.execute(_ROW, {"name": name}).first()
        if not row:
            return Stored()
        return Stored(
            status=unless_damaged(Status, row.status),
            overview=unless_damaged(Overview, row.overview) or Overview(),
            memory=unless_damaged(Memory, row.memory) or Memory(),
            snooze=unless_damaged(Snooze, row.snooze),
            due_at=datetime.fromtimestamp(row.due_at, UTC),
            requested=row.requested,
            woken=row.requested > row.served,
        )

    def names(self) -> list[str]:
        """Every watch that has had a pass, whether the config still has it or not."""
        query = select(watches.c.name).where(watches.c.status.is_not(None))
        with self._database.transaction() as connection:
            return sorted(connection.scalars(query))

    def left_behind(self, configured: Iterable[Watch]) -> list[Status]:
        """The last status of each watch that has left the config while its issue was open."""
        present = {watch.name.casefold() for watch in configured}
        gone = (self.get(name) for name in self.names() if name.casefold() not in present)
        return [stored.status for stored in gone if stored.status and stored.has_open_issue]

    def statuses(self, configured: Sequence[Watch]) -> list[Status]:
        """The status of each watch, in the same order; a blank one before its first pass."""
        rows = self._rows(configured, watches.c.status, watches.c.due_at)
        return [
            _as_postponed(status, row.due_at)
            if row and (status := unless_damaged(Status, row.status))
            else Status(watch.name, watch.repo, watch.workflow)
            for watch, row in zip(configured, rows, strict=True)
        ]

    def overviews(self, configured: Sequence[Watch], *, runs: bool = True) -> list[Overview]:
        """The overview of each watch, in the same order. It is far quicker without the runs."""
        rows, shape = self._rows(configured, watches.c.overview), Overview if runs else _NoRuns
        return [(row and unless_damaged(shape, row.overview)) or Overview() for row in rows]

    def memories(self, configured: Sequence[Watch]) -> list[Memory]:
        """The memory of each watch, in the same order."""
        rows = self._rows(configured, watches.c.memory)
        return [(row and unless_damaged(Memory, row.memory)) or Memory() for row in rows]

    def save(
        self,
        status: Status,
        overview: Overview,
        memory: Memory,
        served: int,
        happened: Iterable[Activity] = (),
    ) -> None:
        """Stores what a pass left, and marks the wake-ups up to `served` as answered."""
        row = {
            "name": status.name,
            "status": pack(Status, status),
            "overview": pack(Overview, overview),
            "memory": pack(Memory, memory),
            "due_at": status.due_at.timestamp() if status.due_at else 0,
            "served": served,
        }
        with self._database.transaction() as connection:
            connection.execute(self._database.upserting(watches, tuple(row)), row)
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

    def hide(self, name: str) -> None:
        """Marks the watch as private at once, before anything private is stored for it."""
        if (status := self.get(name).status) and not status.private:
            data = pack(Status, replace(status, private=True))
            self._upsert([name], {"status": data}, {"status": data})

    def forget(self, name: str) -> None:
        self.forget_activity(name)
        with self._database.transaction() as connection:
            connection.execute(acceptances.delete().where(acceptances.c.watch == name))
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


def _as_postponed(status: Status, due_at: float) -> Status:
    later = status.due_at and due_at > status.due_at.timestamp()
    return replace(status, due_at=datetime.fromtimestamp(due_at, UTC)) if later else status
