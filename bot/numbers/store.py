"""Each watch's numbers: what was read, the points of each series, and their judgement."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    LargeBinary,
    Table,
    Text,
    bindparam,
    exists,
    false,
    func,
    select,
)

from bot.core.runs import Run
from bot.core.serialization import digest, pack, to_text, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_WATCH, key_column, metadata
from bot.health.store import runs
from bot.numbers.records import Acceptance, Measured, Numbers, Series
from bot.numbers.shifts import Judged

# What has been read of each source of numbers: a job or an artifact, or with part 0 a whole run.
readings = Table(
    "readings",
    metadata,
    key_column("watch", Text),
    key_column("number"),
    key_column("run_id"),
    key_column("source", Text),
    key_column("part"),
    Column("judged", Boolean, nullable=False),
    Column("data", Text, nullable=False),
    info=OF_A_WATCH,
)


series = Table(
    "series",
    metadata,
    key_column("watch", Text),
    key_column("id", Text),
    Column("source", Text, nullable=False),
    Column("data", Text, nullable=False),
    Column("track", Text),
    info=OF_A_WATCH,
)


points = Table(
    "points",
    metadata,
    key_column("watch", Text),
    key_column("series", Text),
    key_column("number"),  # the run's
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
    info=OF_A_WATCH,
)


judgements = Table(
    "judgements",
    metadata,
    key_column("watch", Text),
    Column("data", LargeBinary, nullable=False),
    info=OF_A_WATCH,
)


# The levels that people have accepted. They are no copy of GitHub, so they outlast the history.
acceptances = Table(
    "acceptances",
    metadata,
    key_column("watch", Text),
    key_column("key", Text),
    Column("data", Text, nullable=False),
)


WHOLE_RUN = 0  # in place of a job's or an artifact's id
Points = list[tuple[int, float]]  # run numbers and values, oldest first
_NAME = bindparam("name", type_=Text)
_JUDGEMENT = select(judgements.c.data).where(judgements.c.watch == _NAME)
_ACCEPTED = select(acceptances.c.data).where(acceptances.c.watch == _NAME)
_UNJUDGED = (readings.c.watch == _NAME, readings.c.judged == false())


class NumberStore:
    """A damaged record counts as missing, and so is read or judged again."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, watch: str) -> Numbers:
        """The last judgement of the watch's numbers."""
        with self._database.transaction() as connection:
            data = connection.scalar(_JUDGEMENT, {"name": watch})
        return unless_damaged(Numbers, data) or Numbers(unjudged=True)

    def of_watches(self, watches: Collection[str]) -> dict[str, Numbers]:
        """The same for those of many watches that have numbers."""
        with self._database.transaction() as connection:
            return {
                row.watch: found
                for batch in in_batches(watches)
                for row in connection.execute(
                    select(judgements).where(judgements.c.watch.in_(batch))
                )
                if (found := unless_damaged(Numbers, row.data))
            }

    def put(self, watch: str, numbers: Numbers, tracks: Mapping[str, Judged]) -> None:
        """Stores a judgement that takes in all that has been read, with the tracks it changed."""
        update = series.update().where(series.c.watch == _NAME, series.c.id == bindparam("key"))
        rows = [
            {"name": watch, "key": id_, "track": to_text(Judged, one)}
            for id_, one in tracks.items()
        ]
        self._database.upsert(judgements, [{"watch": watch, "data": pack(Numbers, numbers)}])
        with self._database.transaction() as connection:
            if rows:
                connection.execute(update, rows)
            done = readings.update().where(*_UNJUDGED).values(judged=True)
            connection.execute(done, {"name": watch})

    def series(self, watch: str, ids: Collection[str] | None = None) -> dict[str, Series]:
        """The watch's series by id, or only those with these ids."""
        query = select(series.c.data).where(series.c.watch == watch)
        queries = [query.where(series.c.id.in_(batch)) for batch in in_batches(ids or ())]
        with self._database.transaction() as connection:
            rows = [
                row for q in ([query] if ids is None else queries) for row in connection.scalars(q)
            ]
        return {one.id: one for row in rows if (one := unless_damaged(Series, row))}

    def count_series(self, watch: str) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.count()).where(series.c.watch == watch)) or 0

    def tracks(self, watch: str, ids: Collection[str] | None = None) -> dict[str, Judged]:
        """Each series' shifts and latest points by its id, or only those of a few series."""
        query = select(series.c.id, series.c.track).where(series.c.watch == watch)
        query = query if ids is None else query.where(series.c.id.in_(ids))
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return {id_: track for id_, data in rows if (track := unless_damaged(Judged, data))}

    def points(
        self, watch: str, ids: Collection[str] | None = None, since: int = 0
    ) -> defaultdict[str, Points]:
        """The points of each series, or of those with these ids, from that run number on."""
        query = select(points.c.series, points.c.number, points.c.value)
        query = query.where(points.c.watch == watch, points.c.number >= since)
        query = query.order_by(points.c.series, points.c.number)
        queries = [query.where(points.c.series.in_(batch)) for batch in in_batches(ids or ())]
        found: defaultdict[str, Points] = defaultdict(list)
        with self._database.transaction() as connection:
            for one in [query] if ids is None else queries:
                for id_, number, value in connection.execute(one):
                    found[id_].append((number, value))
        return found

    def put_values(self, watch: str, run: Run, values: Mapping[Series, float]) -> None:
        """Stores one run's points, in place of any from an earlier attempt."""
        named = {"watch": watch}
        rows = [
            named | {"id": s.id, "source": s.source, "data": to_text(Series, s)} for s in values
        ]
        self._database.upsert(series, rows)
        placed = named | {"number": run.number}
        self._database.upsert(
            points, [placed | {"series": one.id, "value": value} for one, value in values.items()]
        )

    def readings(
        self, watch: str, since: int, until: int | None = None
    ) -> dict[tuple[int, str, int], Measured]:
        """What was read of whole runs from that number on, by run id, source and part.

        With `until`, it has the single jobs and artifacts too, up to that number.
        """
        which = readings.c.part == WHOLE_RUN if until is None else readings.c.number <= until
        query = select(readings).where(readings.c.watch == watch, readings.c.number >= since, which)
        with self._database.transaction() as connection:
            return {
                (row.run_id, row.source, row.part): found
                for row in connection.execute(query)
                if (found := unless_damaged(Measured, row.data))
            }

    def put_reading(self, watch: str, run: Run, source: str, part: int, read: Measured) -> None:
        key = {"watch": watch, "number": run.number, "run_id": run.id, "source": source}
        row = {"part": part, "judged": False, "data": to_text(Measured, read)}
        self._database.upsert(readings, [key | row])

    def oldest_unjudged(self, watch: str) -> int | None:
        """The number of the oldest run that has been read since the last judgement."""
        query = select(func.min(readings.c.number)).where(*_UNJUDGED)
        with self._database.transaction() as connection:
            number: int | None = connection.scalar(query, {"name": watch})
        return number

    def accepted(self, watch: str) -> list[Acceptance]:
        with self._database.transaction() as connection:
            rows = connection.scalars(_ACCEPTED, {"name": watch}).all()
        return [one for row in rows if (one := unless_damaged(Acceptance, row))]

    def accept(self, watch: str, acceptance: Acceptance) -> None:
        data = to_text(Acceptance, acceptance)
        self._database.upsert(acceptances, [{"watch": watch, "key": digest(data), "data": data}])

    def forget_acceptances(self, watch: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(acceptances.delete().where(acceptances.c.watch == watch))

    def has_other_sources(self, watch: str, sources: Collection[str]) -> bool:
        """Whether anything stored was read by a source that is not among these."""
        others = exists().where(readings.c.watch == watch, readings.c.source.not_in(sources))
        with self._database.transaction() as connection:
            return bool(connection.scalar(select(others)))

    def keep_only(self, watch: str, sources: Collection[str]) -> None:
        """Drops all that came from other sources, and the judgement, which rested on it."""
        dropped = (series.c.watch == watch, series.c.source.not_in(sources))
        theirs = points.c.series.in_(select(series.c.id).where(*dropped))
        with self._database.transaction() as connection:
            connection.execute(points.delete().where(points.c.watch == watch, theirs))
            connection.execute(series.delete().where(*dropped))
            unused = readings.c.watch == watch, readings.c.source.not_in(sources)
            connection.execute(readings.delete().where(*unused))
            connection.execute(judgements.delete().where(judgements.c.watch == watch))

    def prune(self) -> None:
        """Drops the points of runs that are no longer stored, and series that have none left."""
        kept = exists().where(runs.c.watch == readings.c.watch, runs.c.id == readings.c.run_id)
        deletion = readings.delete().where(~kept).returning(readings.c.watch, readings.c.number)
        used = exists().where(points.c.watch == series.c.watch, points.c.series == series.c.id)
        with self._database.transaction() as connection:
            gone = defaultdict(set)
            for watch, number in connection.execute(deletion).all():
                gone[watch].add(number)
            for watch, numbers in gone.items():
                for batch in in_batches(numbers):
                    old = points.c.watch == watch, points.c.number.in_(batch)
                    connection.execute(points.delete().where(*old))
                connection.execute(series.delete().where(series.c.watch == watch, ~used))
