"""Queries across watches, for reports."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Row, case, func, select

from bot.config.watch import Watch
from bot.core.runs import Run
from bot.core.serialization import unless_damaged
from bot.database.connection import Database, in_batches, undamaged
from bot.fleet.breakages import ResultChange, RunResult, changes_of
from bot.fleet.clauses import (
    END,
    HAS_FAILED,
    REALLY_RAN,
    TOOK,
    WAIT,
    WAS_CANCELLED,
    jobs_since,
    of_watches,
    runs_since,
    runs_with_jobs_since,
    was_a_fault,
)
from bot.fleet.records import JobTimes, PeriodCoverage
from bot.health.job_store import attempts, jobs
from bot.health.records import Coverage, Result, State
from bot.health.status_store import StatusStore
from bot.health.store import histories, runs

_UNREAD_FOR_LONG = timedelta(days=1)


class FleetStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def seconds_on_runners(self, watches: Collection[str], since: datetime) -> tuple[float, float]:
        """How long all jobs took, and how long those took that failed."""
        mine = jobs_since(runs_with_jobs_since(watches, since).subquery(), since)
        cut = case((WAS_CANCELLED, jobs.c.details)).label("cut")
        sums = (func.sum(TOOK), func.sum(TOOK).filter(HAS_FAILED))
        with self._database.transaction() as connection, undamaged():
            query = select(cut, *sums).select_from(mine).where(REALLY_RAN)
            rows = connection.execute(query.group_by(cut)).all()
            lost = (took if cut and was_a_fault(cut) else failed for cut, took, failed in rows)
            return sum(row[1] for row in rows), sum(filter(None, lost))

    def attempts(self, run_ids: Collection[int]) -> list[tuple[int, int, float, float]]:
        """The run, number, start and seconds on runners of each stored attempt, in order."""
        by = (jobs.c.run_id, jobs.c.attempt)
        query = select(*by, func.min(jobs.c.started_at), func.sum(TOOK)).where(REALLY_RAN)
        with self._database.transaction() as connection:
            return [
                tuple(row)
                for batch in in_batches(run_ids)
                for row in connection.execute(
                    query.where(jobs.c.run_id.in_(batch)).group_by(*by).order_by(*by)
                )
            ]

    def job_times(self, run_ids: Collection[int]) -> dict[int, list[JobTimes]]:
        """The times of the stored jobs of all attempts of these few runs, by the run's id."""
        had_a_runner = jobs.c.runner != ""
        waited = case((had_a_runner, WAIT), else_=END - jobs.c.created_at)
        query = select(jobs.c.run_id, had_a_runner, waited, jobs.c.started_at, END)
        query = query.where(jobs.c.run_id.in_(run_ids), jobs.c.conclusion != "skipped")
        found = defaultdict(list)
        with self._database.transaction() as connection:
            for run_id, *times in connection.execute(query):
                found[run_id].append(JobTimes(*times))
        return found

    def run_counts(self, watches: Collection[str], since: datetime) -> tuple[int, int]:
        """How many runs had a result, and how many of them passed.

        A run that watches share counts once, and has passed only if it did for them all.
        """
        green = func.min(case((runs.c.state == State.PASSING, 1), else_=0)).label("green")
        each = (
            runs_since(watches, since)
            .add_columns(green)
            .where(runs.c.state.is_not(None))
            .subquery()
        )
        with self._database.transaction() as connection:
            decided, passed = connection.execute(select(func.count(), func.sum(each.c.green))).one()
        return decided, passed or 0

    def coverage(self, own: Sequence[Watch], since: datetime, now: datetime) -> PeriodCoverage:
        """How much of the period from then until now has been read."""
        watches = [watch.name for watch in own]
        opened = func.max(case((runs.c.opened, 1), else_=0)).label("opened")
        each = runs_since(watches, since).add_columns(opened).where(runs.c.finished).subquery()
        with self._database.transaction() as connection:
            ended, read = connection.execute(select(func.count(), func.sum(each.c.opened))).one()
        late = sum(start > since.timestamp() for start in self._starts(watches).values())
        last_reads = (one.read_at for one in StatusStore(self._database).statuses(own))
        stale = sum(now - at > _UNREAD_FOR_LONG for at in last_reads if at)
        return PeriodCoverage(ended, read or 0, late, stale)

    def result_changes(self, watches: Collection[str], since: datetime) -> list[ResultChange]:
        """Each change of a watch's result, from its last green run before then on, oldest first."""
        passed, before_then = runs.c.state == State.PASSING, runs.c.created_at < since.timestamp()
        last_green = func.coalesce(func.max(runs.c.number).filter(passed, before_then), 0)
        floors = select(runs.c.watch, last_green.label("number")).where(of_watches(watches))
        floor = floors.group_by(runs.c.watch).subquery()
        green = case((passed, 1), else_=0)
        before, attempt_before = (
            func.lag(column).over(partition_by=runs.c.watch, order_by=runs.c.number)
            for column in (green, runs.c.attempt)
        )
        near_a_rerun = (runs.c.attempt > 1) | (attempt_before > 1)
        is_near = near_a_rerun.label("is_near")
        columns = (runs.c.watch, runs.c.id, runs.c.number, runs.c.created_at, is_near)
        inner = select(*columns, green.label("green"), before.label("before")).join_from(
            floor, runs, (runs.c.watch == floor.c.watch) & (runs.c.number >= floor.c.number)
        )
        each = inner.where(runs.c.state.is_not(None)).subquery()
        same = (runs.c.watch == each.c.watch) & (runs.c.number == each.c.number)
        first_try = (attempts.c.run_id == runs.c.id) & (attempts.c.attempt == 1)
        query = select(each, runs.c.result, runs.c.data, attempts.c.data.label("first_try"))
        query = query.outerjoin_from(each, runs, same & each.c.is_near).outerjoin(
            attempts, first_try
        )
        query = query.where(each.c.green.is_distinct_from(each.c.before) | each.c.is_near)
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(each.c.watch, each.c.number)).all()
        cut = self._starts({row.watch for row in rows if row.before is None and not row.green})
        changes: list[ResultChange] = []
        for watch, grouped in groupby(rows, attrgetter("watch")):
            own = [_result_of(row) for row in grouped]
            if own[1:] and own[0].green and own[0].began < since and own[0].is_late(own[1]):
                changes += self.result_changes([watch], own[0].began)  # it ended no breakage
            else:
                changes += changes_of(watch, own, or_earlier=watch in cut)
        return changes

    def _starts(self, watches: Collection[str]) -> dict[str, float]:
        """When the oldest stored run began, for each watch that may have had earlier ones."""
        oldest = select(runs.c.created_at).where(runs.c.watch == histories.c.watch)
        start = oldest.order_by(runs.c.number).limit(1).scalar_subquery()
        query = select(histories.c.watch, histories.c.coverage, histories.c.pruned, start)
        names = set(watches)
        with self._database.transaction() as connection:
            return {
                watch: at
                for watch, data, pruned, at in connection.execute(query)
                if watch in names and at is not None
                if pruned or not (unless_damaged(Coverage, data) or Coverage()).complete
            }


def _result_of(row: Row[Any]) -> RunResult:
    run, first_try = (unless_damaged(Run, data) for data in (row.data, row.first_try))
    began, result = datetime.fromtimestamp(row.created_at, UTC), unless_damaged(Result, row.result)
    return RunResult(row.id, began, bool(row.green), result, run, first_try)
