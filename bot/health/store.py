"""Each watch's runs as rows, with the result that each was given."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    bindparam,
    case,
    false,
    func,
    select,
)

from bot.core.runs import RECENT_RUNS, Run
from bot.core.serialization import from_json, to_text
from bot.database.connection import Database, in_batches, undamaged
from bot.database.tables import (
    OF_A_RUN,
    OF_A_WATCH,
    OF_A_WORKFLOW,
    key_column,
    metadata,
    tables_marked,
)
from bot.health import job_store as job_rows
from bot.health.records import Carryover, Coverage, Earlier, Ending, Result, State, StoredRun

histories = Table(
    "histories",
    metadata,
    key_column("watch", Text),
    Column("coverage", Text, nullable=False),
    Column("keep_from", BigInteger, nullable=False, server_default="0"),
    Column("pruned", Boolean, nullable=False, server_default="0"),
    Column("evidence", LargeBinary),
    info=OF_A_WATCH,
)


# The runs that count for each watch, as of their latest attempt.
runs = Table(
    "runs",
    metadata,
    key_column("watch", Text),
    key_column("id"),
    Column("number", BigInteger, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("opened", Boolean, nullable=False),  # its jobs are stored
    Column("unjudged", Boolean, nullable=False),  # it has finished, and has no `result` yet
    Column("tracked", Boolean, nullable=False),  # the watch's failures take its result in
    Column("state", Text),  # the result's, if it has one
    Column("result", Text),
    Column("data", Text, nullable=False),
    Index("ix_runs_id", "id"),
    Index("ix_runs_number", "watch", "number", "state", "created_at"),
    Index("ix_runs_state", "watch", "state", "number"),
    Index("ix_runs_time", "watch", "created_at"),
    Index("ix_runs_work", "watch", "tracked", "number"),
)


_NEWEST_FIRST = (runs.c.number.desc(), runs.c.id.desc())
_OF_WATCH = runs.c.watch == bindparam("name")
_COVERAGE = select(histories.c.coverage, histories.c.pruned).where(
    histories.c.watch == bindparam("name")
)
_FROM = select(runs).where(_OF_WATCH, runs.c.number >= bindparam("floor")).order_by(*_NEWEST_FIRST)
_BY_ID = select(runs).where(_OF_WATCH, runs.c.id.in_(bindparam("ids", expanding=True)))
_NUMBERS = select(runs.c.number).where(_OF_WATCH).order_by(runs.c.number.desc())
_RECENT = _NUMBERS.limit(RECENT_RUNS)
_WITH_A_RESULT = _NUMBERS.where(runs.c.state.is_not(None)).limit(bindparam("count"))
_OLDEST_UNJUDGED = select(func.min(runs.c.number)).where(
    _OF_WATCH, runs.c.tracked == false(), runs.c.unjudged
)
_BELOW = (_OF_WATCH, runs.c.number < bindparam("floor"))
_JUST_BELOW = (
    select(runs).where(*_BELOW, runs.c.result.is_not(None)).order_by(*_NEWEST_FIRST).limit(1)
)
_LAST_IN_STATE = (
    select(runs)
    .where(*_BELOW, runs.c.state == bindparam("state"))
    .order_by(*_NEWEST_FIRST)
    .limit(1)
)
_STREAK = select(func.count(), func.min(runs.c.created_at)).where(
    *_BELOW, runs.c.number > bindparam("end"), runs.c.state.is_not(None)
)
# While a run is being re-run, the state of its last attempt stands for it in counts and streaks.
_WHILE_LIVE = case((runs.c.finished, None), else_=runs.c.state)
_UNJUDGED = {"result": None, "state": _WHILE_LIVE, "unjudged": runs.c.finished, "tracked": False}


class RunStore:
    """A row that cannot be read raises Damaged, and `forget` then lets the history refill."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def coverage(self, watch: str) -> Coverage:
        with self._database.transaction() as connection, undamaged():
            row = connection.execute(_COVERAGE, {"name": watch}).first()
            found = from_json(Coverage, row.coverage) if row else Coverage()
        return replace(found, complete=False) if row and row.pruned else found

    def save_coverage(self, watch: str, coverage: Coverage) -> None:
        row = {"coverage": to_text(Coverage, coverage), "keep_from": coverage.keep_from}
        self._database.upsert(histories, [{"watch": watch, **row}])

    def window(self, watch: str, with_a_result: int, down_to: int | None = None) -> list[StoredRun]:
        """The newest runs without a gap, newest first.

        They take in the recent runs, that many runs with a result, every finished run that has
        yet to be judged, and the run numbered `down_to`.
        """
        name = {"name": watch}
        with self._database.transaction() as connection:
            decided = connection.scalars(_WITH_A_RESULT, name | {"count": with_a_result}).all()
            floors = [*connection.scalars(_RECENT, name), *decided[-1:], down_to]
            floors.append(connection.scalar(_OLDEST_UNJUDGED, name))
            floor = min((n for n in floors if n is not None), default=0) if decided else 0
            return [_stored(row) for row in connection.execute(_FROM, name | {"floor": floor})]

    def since(self, watch: str, number: int = 0) -> list[StoredRun]:
        """The runs from that number on, newest first."""
        with self._database.transaction() as connection:
            rows = connection.execute(_FROM, {"name": watch, "floor": number})
            return [_stored(row) for row in rows]

    def newest(self, watch: str, count: int) -> list[StoredRun]:
        with self._database.transaction() as connection:
            rows = connection.execute(_FROM.limit(count), {"name": watch, "floor": 0})
            return [_stored(row) for row in rows]

    def has_before(self, watch: str, number: int) -> bool:
        with self._database.transaction() as connection:
            return bool(connection.execute(_JUST_BELOW, {"name": watch, "floor": number}).first())

    def by_id(self, watch: str, ids: Collection[int]) -> dict[int, StoredRun]:
        with self._database.transaction() as connection:
            return {row.id: _stored(row) for row in _rows(connection, watch, ids)}

    def before(self, watch: str, floor: int, coverage: Coverage) -> tuple[Carryover, Earlier]:
        """What the runs below that number hand on, and the streak in which they end."""
        below = {"name": watch, "floor": floor}
        with self._database.transaction() as connection:
            previous = connection.execute(_JUST_BELOW, below).first()
            states = (State.PASSING, State.FAILING, State.HOLLOW, State.STUCK) if previous else ()
            lasts = (
                connection.execute(_LAST_IN_STATE, below | {"state": s}).first() for s in states
            )
            newest = sorted(filter(None, lasts), key=lambda row: row.number, reverse=True)
            green = bool(newest) and newest[0].state == State.PASSING
            end = next((r.number for r in newest if (r.state == State.PASSING) != green), 0)
            start = max(end, coverage.unbroken_from - 1)
            length, since = connection.execute(_STREAK, below | {"end": start}).one()
        result = _stored(previous).result if previous else None
        return result.carryover if result else Carryover(), Earlier(
            green=green,
            streak=length,
            since=datetime.fromtimestamp(since, UTC) if length else None,
            last_green=next((_stored(r).run for r in newest if r.state == State.PASSING), None),
            open_ended=start > end or not (end or coverage.complete),
        )

    def put(self, watch: str, listed: Iterable[Run]) -> None:
        """Stores the runs that are new or have moved on. A stale sighting changes nothing."""
        newest = {run.id: run for run in sorted(listed, key=lambda run: run.progress)}
        known = self.by_id(watch, newest)
        changed = [
            run
            for run in newest.values()
            if not (old := known.get(run.id))
            or run.progress > old.run.progress
            or (run.progress == old.run.progress and not run.finished and run != old.run)
        ]
        ended = [_row(watch, run) | {"state": None} for run in changed if run.finished]
        self._database.upsert(runs, ended)
        self._database.upsert(runs, [_row(watch, run) for run in changed if not run.finished])

    def replace(self, watch: str, run: Run) -> None:
        """Stores what the bot has found out about a run, and has it judged again."""
        self._judge_again_from(watch, run, data=_row(watch, run)["data"])

    def put_jobs(self, watch: str, run: Run, guesses: Mapping[int, Ending]) -> None:
        """Stores the jobs of a run and its earlier attempts, and has it judged again."""
        job_rows.put(self._database, run, guesses)
        if run.jobs is not None:
            self._judge_again_from(watch, run, opened=True)

    def put_results(self, watch: str, results: Mapping[int, Result]) -> None:
        update = runs.update().where(_OF_WATCH, runs.c.id == bindparam("run"))
        rows = [
            {"name": watch, "run": run, "state": one.state, "result": to_text(Result, one)}
            for run, one in results.items()
        ]
        if rows:
            with self._database.transaction() as connection:
                connection.execute(update.values(unjudged=False, tracked=False), rows)

    def judge_again(self, watch: str, newest: int) -> None:
        """Drops the results of that many runs, after a change to what decides them."""
        with self._database.transaction() as connection:
            numbers = connection.scalars(_NUMBERS.limit(newest), {"name": watch}).all()
            chosen = (runs.c.watch == watch, runs.c.number >= min(numbers, default=0))
            connection.execute(runs.update().where(*chosen).values(_UNJUDGED))

    def relink(self, watch: str, old: str, new: str) -> None:
        """Rewrites the stored links after the repository was renamed."""
        data = func.replace(runs.c.data, f'"{old}/', f'"{new}/')
        update = runs.update().where(runs.c.watch == watch).values(data=data, tracked=False)
        with self._database.transaction() as connection:
            connection.execute(update)

    def drop(self, watch: str, ids: Collection[int]) -> None:
        for batch in in_batches(ids):
            self._delete(runs.c.watch == watch, runs.c.id.in_(batch))

    def forget(self, watch: str, *, with_its_workflow: bool = False) -> None:
        """Drops the watch's whole history, and on request all else that is about its workflow."""
        also = tables_marked(OF_A_WORKFLOW) if with_its_workflow else []
        self._delete(runs.c.watch == watch)
        with self._database.transaction() as connection:
            for table in (*tables_marked(OF_A_WATCH), *also):
                connection.execute(table.delete().where(table.c.watch == watch))

    def prune(self, cutoff: datetime) -> None:
        """Drops the runs from before then, except those that a watch still rests on."""
        keep_from = select(histories.c.keep_from).where(histories.c.watch == runs.c.watch)
        old = runs.c.created_at < cutoff.timestamp()
        watches = self._delete(old, runs.c.number < keep_from.scalar_subquery())
        for batch in in_batches(watches):
            with self._database.transaction() as connection:
                update = histories.update().where(histories.c.watch.in_(batch))
                connection.execute(update.values(pruned=True))

    def _judge_again_from(self, watch: str, run: Run, **values: object) -> None:
        """Later runs are judged again too, since a run hands its failures on to them."""
        mine = runs.update().where(runs.c.watch == watch)
        with self._database.transaction() as connection:
            connection.execute(mine.where(runs.c.number >= run.number).values(_UNJUDGED))
            same = (runs.c.id == run.id, runs.c.attempt == run.attempt)
            connection.execute(mine.where(*same).values(values))

    def _delete(self, *conditions: ColumnElement[bool]) -> set[str]:
        """Deletes runs, with what hangs on them unless another watch has them too."""
        with self._database.transaction() as connection:
            deletion = runs.delete().where(*conditions).returning(runs.c.watch, runs.c.id)
            gone = connection.execute(deletion).all()
            for batch in in_batches({row.id for row in gone}):
                shared = set(connection.scalars(select(runs.c.id).where(runs.c.id.in_(batch))))
                for table in tables_marked(OF_A_RUN):
                    unused = table.c.run_id.in_(set(batch) - shared)
                    connection.execute(table.delete().where(unused))
        return {row.watch for row in gone}


def _rows(connection: Connection, watch: str, ids: Collection[int]) -> Iterable[Row[Any]]:
    for batch in in_batches(ids):
        yield from connection.execute(_BY_ID, {"name": watch, "ids": batch})


def _row(watch: str, run: Run) -> dict[str, Any]:
    return {
        "watch": watch,
        "id": run.id,
        "number": run.number,
        "attempt": run.attempt,
        "created_at": run.created_at.timestamp(),
        "finished": run.finished,
        "data": to_text(Run, replace(run, jobs=None, earlier=())),
        "opened": False,
        "unjudged": run.finished,
        "tracked": False,
        "result": None,
    }


def _stored(row: Row[Any]) -> StoredRun:
    with undamaged():
        result = from_json(Result, row.result) if row.result else None
        return StoredRun(from_json(Run, row.data), row.opened, result)
