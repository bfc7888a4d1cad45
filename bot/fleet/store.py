"""Queries across watches, for reports. A job belongs to the period in which its run began."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, case, exists, func, select

from bot.core.runs import FAILED
from bot.database.connection import Database, in_batches, undamaged
from bot.fleet.records import RunnerJob, RunnerTotals
from bot.health.endings import told_ending
from bot.health.job_store import annotations_in, jobs
from bot.health.records import Ending, State
from bot.health.store import runs

# GitHub calls these jobs cancelled, though nobody stopped them.
_CANCELLED_FAULTS = (Ending.TIMEOUT, Ending.RUNNER_LOST)
_FAILED = jobs.c.conclusion.in_(FAILED)
_ENDED = jobs.c.conclusion.in_(("success", *FAILED))
_CANCELLED = jobs.c.conclusion == "cancelled"
_WAIT = case(
    (jobs.c.started_at > jobs.c.created_at, jobs.c.started_at - jobs.c.created_at), else_=0
)
_TOOK = case(
    (jobs.c.completed_at > jobs.c.started_at, jobs.c.completed_at - jobs.c.started_at), else_=0
)
_EARLIER = jobs.alias("earlier")
# A partial re-run lists the jobs that it did not run once more.
_REALLY_RAN = (jobs.c.runner != "") & (
    (jobs.c.attempt == 1)
    | ~exists().where(
        _EARLIER.c.run_id == jobs.c.run_id,
        _EARLIER.c.attempt < jobs.c.attempt,
        _EARLIER.c.name == jobs.c.name,
        _EARLIER.c.started_at == jobs.c.started_at,
    )
)


@dataclass(frozen=True)
class ResultChange:
    """A run that passed after one that did not, or the other way round."""

    watch: str
    at: datetime
    green: bool
    is_first: bool  # no older run is stored


class FleetStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def job_results(self, watches: Collection[str], since: datetime) -> list[RunnerJob]:
        """Each job that passed or failed on a runner. A run that watches share counts once."""
        commit = self._database.json_field(runs.c.data, "sha")
        columns = (func.min(runs.c.watch).label("watch"), func.min(commit).label("sha"))
        mine = _runs(watches, since).add_columns(*columns).subquery()
        query = select(
            *(mine.c.watch, jobs.c.name, jobs.c.runner, jobs.c.labels, _FAILED, jobs.c.run_id),
            *(mine.c.sha, _WAIT, jobs.c.started_at, case((_CANCELLED, jobs.c.details))),
        ).join_from(mine, jobs, mine.c.id == jobs.c.run_id)
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(query.where(_REALLY_RAN, _ENDED | _CANCELLED))
            return [
                RunnerJob(watch, job, runner, _labels(labels), failed or bool(cut), *rest)
                for watch, job, runner, labels, failed, *rest, cut in rows
                if not cut or _was_a_fault(cut)
            ]

    def runner_totals(
        self, watches: Collection[str], since: datetime, until: datetime
    ) -> list[RunnerTotals]:
        """The same jobs as sums, which is far quicker for a long period."""
        by = (jobs.c.runner, jobs.c.labels, case((_CANCELLED, jobs.c.details)).label("cut"))
        sums = (func.count(), func.count().filter(_FAILED), func.sum(_WAIT), func.max(_WAIT))
        chosen = _runs(watches, since).where(runs.c.created_at < until.timestamp())
        query = select(*by, *sums).where(jobs.c.run_id.in_(chosen), _REALLY_RAN)
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(query.where(_ENDED | _CANCELLED).group_by(*by))
            return [
                RunnerTotals(runner, _labels(labels), count, count if cut else failed, *waits)
                for runner, labels, cut, count, failed, *waits in rows
                if not cut or _was_a_fault(cut)
            ]

    def seconds_on_runners(self, watches: Collection[str], since: datetime) -> tuple[float, float]:
        """How long all jobs took, and how long those took that failed."""
        mine = (jobs.c.run_id.in_(_runs(watches, since)), _REALLY_RAN)
        cut = case((_CANCELLED, jobs.c.details)).label("cut")
        sums = (func.sum(_TOOK), func.sum(_TOOK).filter(_FAILED))
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(select(cut, *sums).where(*mine).group_by(cut)).all()
            lost = (took if cut and _was_a_fault(cut) else failed for cut, took, failed in rows)
            return sum(row[1] for row in rows), sum(filter(None, lost))

    def attempts(self, run_ids: Collection[int]) -> list[tuple[int, int, float, float]]:
        """The run, number, start and seconds on runners of each stored attempt, in order."""
        by = (jobs.c.run_id, jobs.c.attempt)
        query = select(*by, func.min(jobs.c.started_at), func.sum(_TOOK)).where(_REALLY_RAN)
        with self._database.transaction() as connection:
            return [
                tuple(row)
                for batch in in_batches(run_ids)
                for row in connection.execute(
                    query.where(jobs.c.run_id.in_(batch)).group_by(*by).order_by(*by)
                )
            ]

    def run_counts(self, watches: Collection[str], since: datetime) -> tuple[int, int]:
        """How many runs had a result, and how many of them passed."""
        passed = func.count().filter(runs.c.state == State.PASSING)
        query = select(func.count(runs.c.state), passed)
        with self._database.transaction() as connection:
            recent = runs.c.created_at >= since.timestamp()
            decided, green = connection.execute(query.where(_of(watches), recent)).one()
        return decided, green

    def result_changes(self, watches: Collection[str]) -> list[ResultChange]:
        """Each watch's oldest run and each later change of result, oldest first."""
        green = case((runs.c.state == State.PASSING, 1), else_=0)
        before = func.lag(green).over(partition_by=runs.c.watch, order_by=runs.c.number)
        columns = (runs.c.watch, runs.c.number, runs.c.created_at)
        inner = select(*columns, green.label("green"), before.label("before"))
        each = inner.where(_of(watches), runs.c.state.is_not(None)).subquery()
        query = select(each).where(each.c.green.is_distinct_from(each.c.before))
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(each.c.watch, each.c.number))
            return [
                ResultChange(watch, datetime.fromtimestamp(at, UTC), bool(green), before is None)
                for watch, _, at, green, before in rows
            ]


def _of(watches: Collection[str]) -> ColumnElement[bool]:
    """Selects these watches' runs. The names are inlined, as parameters are limited in number."""
    return runs.c.watch.in_(bindparam("watches", list(watches), literal_execute=True))


def _runs(watches: Collection[str], since: datetime) -> Select[Any]:
    recent = runs.c.created_at >= since.timestamp()
    return select(runs.c.id).where(_of(watches), recent).group_by(runs.c.id)


@cache
def _labels(lines: str) -> tuple[str, ...]:
    return tuple(lines.splitlines())


def _was_a_fault(details: bytes) -> bool:
    return told_ending(annotations_in(details)) in _CANCELLED_FAULTS
