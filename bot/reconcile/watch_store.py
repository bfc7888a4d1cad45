"""A watch's whole row, as a pass reads it at its start and writes it at its end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import bindparam, select

from bot.config.watch import Watch
from bot.core.serialization import pack, unless_damaged
from bot.health.status import Overview, Snooze, Status
from bot.health.status_store import Activity, StatusStore, activity, watches
from bot.issues.records import PassNotes

KEEP_ACTIVITY = timedelta(days=30)

_ROW = select(watches).where(watches.c.name == bindparam("name"))


@dataclass(frozen=True)
class StoredWatch:
    """A watch's row. A record in it that is damaged reads as if there had been no pass yet."""

    status: Status | None = None
    overview: Overview = field(default_factory=Overview)
    notes: PassNotes = field(default_factory=PassNotes)
    snooze: Snooze | None = None
    due_at: datetime | None = None
    requested: int = 0
    woken: bool = False

    @property
    def has_open_issue(self) -> bool:
        return bool(self.notes.issue and self.notes.issue.is_open)

    def is_of_another_subject(self, watch: Watch) -> bool:
        """Whether a look at the watch would erase what real passes have stored."""
        return bool(self.status and self.status.read_at and not watch.owns(self.status.subjects))

    def about(self, watch: Watch) -> "StoredWatch":
        """The row without what was found while the name stood for another subject."""
        status = self.status if self.status and watch.owns(self.status.subjects) else None
        overview = self.overview if watch.owns(self.overview.subjects) else Overview()
        return replace(self, status=status, overview=overview)


class WatchStore(StatusStore):
    def get(self, name: str) -> StoredWatch:
        with self._database.transaction() as connection:
            row = connection.execute(_ROW, {"name": name}).first()
        if not row:
            return StoredWatch()
        return StoredWatch(
            status=unless_damaged(Status, row.status),
            overview=unless_damaged(Overview, row.overview) or Overview(),
            notes=unless_damaged(PassNotes, row.memory) or PassNotes(),
            snooze=unless_damaged(Snooze, row.snooze),
            due_at=datetime.fromtimestamp(row.due_at, UTC),
            requested=row.requested,
            woken=row.requested > row.served,
        )

    def left_behind(self, configured: Iterable[Watch], config: Path) -> list[Status]:
        """The last status of each watch that has left the config while its issue was open.

        The watches of another config file that shares the database have not left this one.
        """
        present = {watch.name.casefold() for watch in configured}
        gone = (self.get(name) for name in self.names() if name.casefold() not in present)
        return [
            one.status
            for one in gone
            if one.status and one.has_open_issue
            if not any(_is_another_file(path, config) for path in one.notes.configs[-1:])
        ]

    def in_other_configs(self, ours: Path) -> dict[str, Path]:
        """By name, the watches that have had passes with another config file that exists."""
        with self._database.transaction() as connection:
            rows = connection.execute(select(watches.c.name, watches.c.memory)).all()
        notes = {name: unless_damaged(PassNotes, memory) for name, memory in rows if memory}
        paths = [(name, path) for name, one in notes.items() if one for path in one.configs]
        others = {path for path in {path for _, path in paths} if _is_another_file(path, ours)}
        return {name: Path(path) for name, path in paths if path in others}

    def all_notes(self, configured: Sequence[Watch]) -> list[PassNotes]:
        """The notes of each watch, in the same order."""
        rows = self._rows(configured, watches.c.memory)
        return [(row and unless_damaged(PassNotes, row.memory)) or PassNotes() for row in rows]

    def save(
        self,
        status: Status,
        overview: Overview,
        notes: PassNotes,
        served: int,
        happened: Iterable[Activity] = (),
    ) -> None:
        """Stores what a pass left, and marks the wake-ups up to `served` as answered."""
        row = {
            "name": status.name,
            "status": pack(Status, status),
            "overview": pack(Overview, overview),
            "memory": pack(PassNotes, notes),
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

    def hide(self, name: str) -> None:
        """Marks the watch as private at once. The next pass that ends well says if it is."""
        if (status := self.get(name).status) and not status.private:
            data = pack(Status, replace(status, private=True))
            self._upsert([name], {"status": data}, {"status": data})


def _is_another_file(path: str, ours: Path) -> bool:
    try:
        return not ours.samefile(path)
    except OSError:  # it has moved, and may be this one
        return False
