"""Queries for the jobs that runners took."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import cache
from itertools import chain, islice

from sqlalchemy import case, func, select

from bot.database.connection import Database, undamaged
from bot.fleet.clauses import (
    END,
    HAS_A_RESULT,
    HAS_FAILED,
    REALLY_RAN,
    TOOK,
    WAIT,
    WAS_CANCELLED,
    jobs_since,
    period_of_job,
    runs_with_jobs_since,
    was_a_fault,
)
from bot.fleet.records import RunnerJob, RunnerTotals, TakenJob
from bot.health.job_store import jobs
from bot.health.store import runs


class RunnerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def job_results(self, watches: Collection[str], since: datetime) -> list[RunnerJob]:
        """Each job that ended on a runner. A run that watches share counts once."""
        commit = self._database.json_field(runs.c.data, "sha")
        columns = (func.min(runs.c.watch).label("watch"), func.min(commit).label("sha"))
        mine = runs_with_jobs_since(watches, since).add_columns(*columns).subquery()
        query = select(
            *(mine.c.watch, jobs.c.name, jobs.c.runner, jobs.c.labels, HAS_FAILED, jobs.c.run_id),
            *(mine.c.sha, WAIT, jobs.c.started_at, END, case((WAS_CANCELLED, jobs.c.details))),
        ).select_from(jobs_since(mine, since))
        with self._database.transaction() as connection, undamaged():
            found = connection.execute(query.where(REALLY_RAN, HAS_A_RESULT | WAS_CANCELLED))
            rows = chain.from_iterable(found.partitions(1000))  # far quicker than one by one
            return [
                RunnerJob(
                    watch,
                    job,
                    runner,
                    _labels(labels),
                    (was_a_fault(cut) or None) if cut else failed,
                    run,
                    sha,
                    wait,
                    start,
                    end,
                )
                for watch, job, runner, labels, failed, run, sha, wait, start, end, cut in rows
            ]

    def latest_jobs(
        self,
        watches: Collection[str],
        since: datetime,
        runner: str | Callable[[str, tuple[str, ...]], bool],
        only_failed: bool,
        most: int,
    ) -> list[TakenJob]:
        """The latest passed or failed jobs of one runner, or of each that passes a test."""
        url = func.min(self._database.json_field(runs.c.data, "url")).label("url")
        about = (func.min(runs.c.watch).label("watch"), func.min(runs.c.number).label("run"), url)
        mine = runs_with_jobs_since(watches, since).add_columns(*about).subquery()
        query = select(
            *(mine.c.watch, mine.c.run, mine.c.url, jobs.c.id, jobs.c.name, jobs.c.runner),
            *(jobs.c.labels, jobs.c.conclusion, jobs.c.started_at, WAIT.label("waited")),
            *(TOOK.label("took"), case((WAS_CANCELLED, jobs.c.details)).label("cut")),
        ).select_from(jobs_since(mine, since))
        query = query.where(
            REALLY_RAN, (HAS_FAILED if only_failed else HAS_A_RESULT) | WAS_CANCELLED
        )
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
                if not row.cut or was_a_fault(row.cut)
            )
            return list(islice(found, most))

    def runner_totals(
        self, watches: Collection[str], since: datetime, until: datetime
    ) -> list[RunnerTotals]:
        """The same jobs as sums, which is far quicker for a long period."""
        by = (jobs.c.runner, jobs.c.labels, case((WAS_CANCELLED, jobs.c.details)).label("cut"))
        sums = (func.count(), func.count().filter(HAS_FAILED), func.sum(WAIT), func.max(WAIT))
        chosen = runs_with_jobs_since(watches, since).where(runs.c.created_at < until.timestamp())
        mine = chosen.subquery()
        query = select(*by, *sums, func.max(END)).select_from(jobs_since(mine, since))
        query = query.where(REALLY_RAN, period_of_job(mine) < until.timestamp())
        with self._database.transaction() as connection, undamaged():
            rows = connection.execute(query.where(HAS_A_RESULT | WAS_CANCELLED).group_by(*by))
            return [
                RunnerTotals(runner, _labels(labels), count, count if cut else failed, *times)
                for runner, labels, cut, count, failed, *times in rows
                if not cut or was_a_fault(cut)
            ]


@cache
def _labels(lines: str) -> tuple[str, ...]:
    return tuple(lines.splitlines())
