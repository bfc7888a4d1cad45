"""Each watch's numbers: what was read, the points of each series, and their judgement.

Logs and artifacts expire, so points cannot be read again. They outlast the stored runs.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Double,
    LargeBinary,
    Row,
    Table,
    Text,
    bindparam,
    exists,
    false,
    func,
    select,
)

from bot.core.runs import RECENT_RUNS, Run
from bot.core.serialization import digest, pack, to_text, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_WORKFLOW, key_column, metadata
from bot.health.store import histories, runs
from bot.numbers.detector import SeriesSummary
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import Acceptance, Numbers, Series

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
    info=OF_A_WORKFLOW,
)


series = Table(
    "series",
    metadata,
    key_column("watch", Text),
    key_column("id", Text),
    Column("source", Text, nullable=False),
    Column("data", Text, nullable=False),
    Column("track", Text),  # a SeriesSummary
    info=OF_A_WORKFLOW,
)


points = Table(
    "points",
    metadata,
    key_column("watch", Text),
    key_column("series", Text),
    key_column("number"),  # the run's
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
    info=OF_A_WORKFLOW,
)


judgements = Table(
    "judgements",
    metadata,
    key_column("watch", Text),
    Column("data", LargeBinary, nullable=False),
    info=OF_A_WORKFLOW,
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

    def put(self, watch: str, numbers: Numbers, summaries: Mapping[str, SeriesSummary]) -> None:
        """Stores a judgement that takes in all that has been read, with the changed summaries."""
        update = series.update().where(series.c.watch == _NAME, series.c.id == bindparam("key"))
        rows = [
            {"name": watch, "key": id_, "track": to_text(SeriesSummary, one)}
            for id_, one in summaries.items()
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
                row
                for q in ([query] if ids is None else queries)
                for row in connection.scalars(q).all()
            ]
        return {one.id: one for row in rows if (one := unless_damaged(Series, row))}

    def series_at(self, watch: str, place: str) -> dict[str, Series]:
        """The series of one job or artifact, by id."""
        names_it = series.c.data.contains(json.dumps(place, ensure_ascii=False), autoescape=True)
        query = select(series.c.data).where(series.c.watch == watch, names_it)
        with self._database.transaction() as connection:
            found = [unless_damaged(Series, row) for row in connection.scalars(query)]
        return {one.id: one for one in found if one and one.place == place}

    def count_series(self, watch: str) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.count()).where(series.c.watch == watch)) or 0

    def summaries(self, watch: str, ids: Collection[str] | None = None) -> dict[str, SeriesSummary]:
        """Each series' shifts and latest points by its id, or only those of a few series."""
        query = select(series.c.id, series.c.track).where(series.c.watch == watch)
        query = query if ids is None else query.where(series.c.id.in_(ids))
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return {id_: one for id_, data in rows if (one := unless_damaged(SeriesSummary, data))}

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
                for id_, number, value in connection.execute(one).all():
                    found[id_].append((number, value))
        return found

    def put_series(self, watch: str, changed: Iterable[Series]) -> None:
        rows = [
            {"watch": watch, "id": one.id, "source": one.source, "data": to_text(Series, one)}
            for one in changed
        ]
        self._database.upsert(series, rows)

    def put_points(self, watch: str, run: Run, values: Mapping[str, float]) -> None:
        """Stores one run's values by their series' ids, in place of any from an earlier attempt."""
        key = {"watch": watch, "number": run.number}
        rows = [key | {"series": id_, "value": value} for id_, value in values.items()]
        self._database.upsert(points, rows)

    def run_records(self, watch: str, since: int) -> dict[tuple[int, str], ReadingRecord]:
        """What was read of whole runs from that number on, by run number and source."""
        rows = self._records(watch, readings.c.number >= since, readings.c.part == WHOLE_RUN)
        return {(row.number, row.source): record for row, record in rows}

    def part_records(self, watch: str, run: Run) -> dict[tuple[str, int], ReadingRecord]:
        """What was read of one run, by source and by the id of the job or artifact."""
        rows = self._records(watch, readings.c.number == run.number, readings.c.run_id == run.id)
        return {(row.source, row.part): record for row, record in rows}

    def places_before(self, watch: str, source: str, number: int) -> set[str]:
        """The jobs or artifacts in which a source was read in the few runs before that one."""
        recent = readings.c.number.between(number - RECENT_RUNS, number - 1)
        rows = self._records(
            watch, recent, readings.c.source == source, readings.c.part == WHOLE_RUN
        )
        return {place for _, record in rows[-2:] for place in record.read}

    def put_record(self, watch: str, run: Run, source: str, part: int, read: ReadingRecord) -> None:
        key = {"watch": watch, "number": run.number, "run_id": run.id, "source": source}
        row = {"part": part, "judged": False, "data": to_text(ReadingRecord, read)}
        self._database.upsert(readings, [key | row])

    def put_relisting(self, watch: str, run: Run, source: str, read: ReadingRecord) -> None:
        """Replaces a whole run's record with one that calls for no new judgement."""
        of_the_run = readings.c.watch == watch, readings.c.number == run.number
        update = readings.update().where(
            *of_the_run, readings.c.source == source, readings.c.part == WHOLE_RUN
        )
        with self._database.transaction() as connection:
            connection.execute(update.values(data=to_text(ReadingRecord, read)))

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
        """Whether anything was read by a source that is not among these."""
        others = exists().where(readings.c.watch == watch, readings.c.source.not_in(sources))
        with self._database.transaction() as connection:
            return bool(connection.scalar(select(others)))

    def forget_other_sources(self, watch: str, sources: Collection[str]) -> None:
        """Drops the notes of what other sources have read. Their points stay."""
        others = readings.c.watch == watch, readings.c.source.not_in(sources)
        with self._database.transaction() as connection:
            connection.execute(readings.delete().where(*others))

    def prune(self, cutoff: datetime) -> None:
        """Drops the points up to the last run that `RunStore.prune` is about to drop."""
        keep_from = select(histories.c.keep_from).where(histories.c.watch == runs.c.watch)
        is_old = runs.c.created_at < cutoff.timestamp(), runs.c.number < keep_from.scalar_subquery()
        measured = runs.c.watch.in_(select(readings.c.watch))
        newest = select(runs.c.watch, func.max(runs.c.number)).where(*is_old, measured)
        used = exists().where(points.c.watch == series.c.watch, points.c.series == series.c.id)
        with self._database.transaction() as connection:
            for watch, number in connection.execute(newest.group_by(runs.c.watch)).all():
                for table in (readings, points):
                    old = table.c.watch == watch, table.c.number <= number
                    connection.execute(table.delete().where(*old))
                connection.execute(series.delete().where(series.c.watch == watch, ~used))

    def _records(
        self, watch: str, *conditions: ColumnElement[bool]
    ) -> list[tuple[Row[Any], ReadingRecord]]:
        query = select(readings).where(readings.c.watch == watch, *conditions)
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(readings.c.number)).all()
        return [(row, one) for row in rows if (one := unless_damaged(ReadingRecord, row.data))]
