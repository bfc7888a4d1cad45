"""Queries across watches, for reports. A job belongs to the period in which its run began."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, case, exists, func, select

from bot.core.runs import FAILED
from bot.core.serialization import unless_damaged
from bot.database.connection import Database, in_batches, undamaged
from bot.fleet.records import JobTimes, PeriodCoverage, RunnerJob, RunnerTotals, TakenJob
from bot.health.endings import told_ending
from bot.health.job_store import annotations_in, jobs
from bot.health.records import Coverage, Ending, State
from bot.health.store import histories, runs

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
_END = func.coalesce(jobs.c.completed_at, jobs.c.started_at)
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
    or_earlier: bool  # the runs before it have not been read, or are no longer kept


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
            *(mine.c.sha, _WAIT, jobs.c.started_at, _END, case((_CANCELLED, jobs.c.details))),
        ).join_from(mine, jobs, mine.c.id == jobs.c.run_id)
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(query.where(_REALLY_RAN, _ENDED | _CANCELLED)).all()
            return [
                RunnerJob(
                    watch,
                    job,
                    runner,
                    _labels(labels),
                    failed or bool(cut),
                    run,
                    sha,
                    wait,
                    start,
                    end,
                )
                for watch, job, runner, labels, failed, run, sha, wait, start, end, cut in rows
                if not cut or _was_a_fault(cut)
            ]

    def latest_jobs(
        self,
        watches: Collection[str],
        since: datetime,
        runner: str | Callable[[str, tuple[str, ...]], bool],
        only_failed: bool,
        most: int,
    ) -> list[TakenJob]:
        """The latest of those jobs on one runner, or on each whose name and labels pass a test."""
        url = func.min(self._database.json_field(runs.c.data, "url")).label("url")
        about = (func.min(runs.c.watch).label("watch"), func.min(runs.c.number).label("run"), url)
        mine = _runs(watches, since).add_columns(*about).subquery()
        query = select(
            *(mine.c.watch, mine.c.run, mine.c.url, jobs.c.id, jobs.c.name, jobs.c.runner),
            *(jobs.c.labels, jobs.c.conclusion, jobs.c.started_at, _WAIT.label("waited")),
            *(_TOOK.label("took"), case((_CANCELLED, jobs.c.details)).label("cut")),
        ).join_from(mine, jobs, mine.c.id == jobs.c.run_id)
        query = query.where(_REALLY_RAN, (_FAILED if only_failed else _ENDED) | _CANCELLED)
        query = query.where(jobs.c.runner == runner) if isinstance(runner, str) else query
        newest_first = query.order_by(jobs.c.started_at.desc(), jobs.c.id)
        with (
            self._database.transaction() as connection,
            undamaged(),
            connection.execute(newest_first) as rows,
        ):
            found = (
                TakenJob(
                    *(row.watch, row.run, row.name, f"{row.url}/job/{row.id}", row.runner),
                    row.conclusion != "success",
                    *(datetime.fromtimestamp(row.started_at, UTC), row.waited, row.took),
                )
                for row in rows
                if isinstance(runner, str) or runner(row.runner, _labels(row.labels))
                if not row.cut or _was_a_fault(row.cut)
            )
            return list(islice(found, most))

    def runner_totals(
        self, watches: Collection[str], since: datetime, until: datetime
    ) -> list[RunnerTotals]:
        """The same jobs as sums, which is far quicker for a long period."""
        by = (jobs.c.runner, jobs.c.labels, case((_CANCELLED, jobs.c.details)).label("cut"))
        sums = (func.count(), func.count().filter(_FAILED), func.sum(_WAIT), func.max(_WAIT))
        chosen = _runs(watches, since).where(runs.c.created_at < until.timestamp())
        query = select(*by, *sums, func.max(_END)).where(jobs.c.run_id.in_(chosen), _REALLY_RAN)
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(query.where(_ENDED | _CANCELLED).group_by(*by))
            return [
                RunnerTotals(runner, _labels(labels), count, count if cut else failed, *times)
                for runner, labels, cut, count, failed, *times in rows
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

    def job_times(self, run_ids: Collection[int]) -> dict[int, list[JobTimes]]:
        """The times of the stored jobs of all attempts of these few runs, by the run's id."""
        had_a_runner = jobs.c.runner != ""
        waited = case((had_a_runner, _WAIT), else_=_END - jobs.c.created_at)
        query = select(jobs.c.run_id, had_a_runner, waited, jobs.c.started_at, _END)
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
        each = _runs(watches, since).add_columns(green).where(runs.c.state.is_not(None)).subquery()
        with self._database.transaction() as connection:
            decided, passed = connection.execute(select(func.count(), func.sum(each.c.green))).one()
        return decided, passed or 0

    def coverage(self, watches: Collection[str], since: datetime) -> PeriodCoverage:
        """How much of the period that began then has been read."""
        opened = func.max(case((runs.c.opened, 1), else_=0)).label("opened")
        each = _runs(watches, since).add_columns(opened).where(runs.c.finished).subquery()
        with self._database.transaction() as connection:
            ended, read = connection.execute(select(func.count(), func.sum(each.c.opened))).one()
        starts = self._starts(watches).values()
        return PeriodCoverage(ended, read or 0, sum(start > since.timestamp() for start in starts))

    def result_changes(self, watches: Collection[str], since: datetime) -> list[ResultChange]:
        """Each change of a watch's result, from its last green run before then on, oldest first."""
        passed, before_then = runs.c.state == State.PASSING, runs.c.created_at < since.timestamp()
        last_green = func.coalesce(func.max(runs.c.number).filter(passed, before_then), 0)
        floors = select(runs.c.watch, last_green.label("number")).where(_of(watches))
        floor = floors.group_by(runs.c.watch).subquery()
        green = case((passed, 1), else_=0)
        before = func.lag(green).over(partition_by=runs.c.watch, order_by=runs.c.number)
        columns = (runs.c.watch, runs.c.number, runs.c.created_at)
        inner = select(*columns, green.label("green"), before.label("before")).join_from(
            floor, runs, (runs.c.watch == floor.c.watch) & (runs.c.number >= floor.c.number)
        )
        each = inner.where(runs.c.state.is_not(None)).subquery()
        query = select(each).where(each.c.green.is_distinct_from(each.c.before))
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(each.c.watch, each.c.number)).all()
        cut = self._starts({row.watch for row in rows if row.before is None and not row.green})
        return [
            ResultChange(
                watch, datetime.fromtimestamp(at, UTC), bool(green), before is None and watch in cut
            )
            for watch, _, at, green, before in rows
        ]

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
