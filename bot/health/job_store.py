"""Runs' attempts and jobs as rows. Watches that follow the same run share them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text, select

from bot.core.runs import Job, Run, Step
from bot.core.serialization import from_json, pack, to_text, unpack
from bot.database.connection import BATCH, Database, in_batches, undamaged
from bot.database.tables import OF_A_RUN, key_column, metadata
from bot.health.endings import told_ending
from bot.health.records import Ending

# A run's attempts before its latest.
attempts = Table(
    "attempts",
    metadata,
    key_column("run_id"),
    key_column("attempt", Integer),
    Column("data", Text, nullable=False),
    info=OF_A_RUN,
)


jobs = Table(
    "jobs",
    metadata,
    key_column("run_id"),
    key_column("attempt", Integer),
    key_column("position", Integer),  # in GitHub's list
    Column("id", BigInteger, nullable=False),
    Column("name", Text, nullable=False),
    Column("conclusion", Text, nullable=False),  # empty if it never ended
    Column("runner", Text, nullable=False),
    Column("labels", Text, nullable=False),  # one on each line
    Column("created_at", Double, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("completed_at", Double),
    Column("details", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
    info=OF_A_RUN,
)


@dataclass(frozen=True)
class _Details:
    """The parts of a job that no query needs. They are the same night after night."""

    status: str = "completed"
    url: str | None = None  # only if it is not the usual one
    steps: tuple[Step, ...] = ()
    annotations: tuple[str, ...] = ()
    guess: Ending | None = None  # why it was cancelled, where no annotation tells


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def with_attempts(self, runs: Sequence[Run]) -> list[Run]:
        """The same runs, each with those of its earlier attempts that are stored."""
        earlier = defaultdict(list)
        for batch in in_batches([run.id for run in runs if run.attempt > 1]):
            query = select(attempts).where(attempts.c.run_id.in_(batch))
            with self._database.transaction() as connection, undamaged():
                for row in connection.execute(query.order_by(attempts.c.attempt.desc())):
                    earlier[row.run_id].append(from_json(Run, row.data))
        return [
            replace(run, earlier=tuple(one for one in earlier[run.id] if one.attempt < run.attempt))
            if run.id in earlier
            else run
            for run in runs
        ]

    def with_jobs(self, runs: Sequence[Run], names: Collection[str] | None = None) -> list[Run]:
        """The same runs with their finished attempts' jobs, which must have been stored.

        With `names`, jobs of other names may be left out if they passed.
        """
        rows = defaultdict(list)
        for batch in in_batches([run.id for run in runs]):
            query = select(jobs).where(jobs.c.run_id.in_(batch))
            if names is not None and len(names) <= BATCH:
                query = query.where(jobs.c.name.in_(names) | (jobs.c.conclusion != "success"))
            with self._database.transaction() as connection:
                for row in connection.execute(query.order_by(*jobs.primary_key)):
                    rows[row.run_id, row.attempt].append(row)

        def filled(attempt: Run, latest: Run) -> Run:
            found = tuple(_job(row, latest) for row in rows[attempt.id, attempt.attempt])
            return replace(attempt, jobs=found) if attempt.finished else attempt

        with undamaged():
            return [
                replace(filled(run, run), earlier=tuple(filled(one, run) for one in run.earlier))
                for run in runs
            ]

    def names_that_failed(self, runs: Sequence[Run]) -> set[str]:
        """The names of the jobs that failed or were cancelled in any attempt of these runs."""
        query = select(jobs.c.name).where(jobs.c.conclusion.not_in(("success", "skipped")))
        with self._database.transaction() as connection:
            return {
                name
                for batch in in_batches([run.id for run in runs])
                for name in connection.scalars(query.where(jobs.c.run_id.in_(batch)).distinct())
            }

    def names_tolerated(self, runs: Sequence[Run]) -> frozenset[str]:
        """The jobs that failed in a green run, unless a later red run had no other to blame."""
        columns = (jobs.c.run_id, jobs.c.attempt, jobs.c.name)
        query = select(*columns).where(jobs.c.conclusion.not_in(("success", "skipped")))
        failed = defaultdict(set)
        with self._database.transaction() as connection:
            for batch in in_batches([run.id for run in runs]):
                for id_, attempt, name in connection.execute(query.where(jobs.c.run_id.in_(batch))):
                    failed[id_, attempt].add(name)
        found: set[str] = set()
        for run in sorted(runs, key=lambda run: run.number):
            names = failed[run.id, run.attempt]
            if run.conclusion == "success":
                found |= names
            elif run.conclusion == "failure" and names <= found:
                found -= names
        return frozenset(found)


def put(database: Database, run: Run, guesses: Mapping[int, Ending]) -> None:
    """Stores each attempt of the run whose jobs are known. `guesses` go by the jobs' ids."""
    read = [attempt for attempt in (run, *run.earlier) if attempt.jobs is not None]
    database.upsert(
        jobs,
        [
            {"run_id": run.id, "attempt": attempt.attempt, "position": position}
            | job_row(job, run, guesses.get(job.id))
            for attempt in read
            for position, job in enumerate(attempt.jobs or ())
        ],
    )
    database.upsert(
        attempts,
        [
            {
                "run_id": run.id,
                "attempt": one.attempt,
                "data": to_text(Run, replace(one, jobs=None)),
            }
            for one in read
            if one is not run
        ],
    )


def ending_in(details: bytes) -> Ending | None:
    """Why a stored job was cancelled."""
    found = _unpacked(details)
    return told_ending(found.annotations) or found.guess


def job_row(job: Job, run: Run, guess: Ending | None = None) -> dict[str, Any]:
    url = None if job.url == _usual_url(run, job.id) else job.url
    return {
        "id": job.id,
        "name": job.name,
        "conclusion": job.conclusion or "",
        "runner": job.runner,
        "labels": "\n".join(job.labels),
        "created_at": job.created_at.timestamp(),
        "started_at": job.started_at.timestamp(),
        "completed_at": job.completed_at.timestamp() if job.completed_at else None,
        "details": pack(_Details, _Details(job.status, url, job.steps, job.annotations, guess)),
    }


def _job(row: Sequence[Any], run: Run) -> Job:
    *_, job_id, name, conclusion, runner, labels, created, started, completed, packed = row
    details = _unpacked(packed)
    return Job(
        id=job_id,
        name=name,
        status=details.status,
        conclusion=conclusion or None,
        url=_usual_url(run, job_id) if details.url is None else details.url,
        created_at=datetime.fromtimestamp(created, UTC),
        started_at=datetime.fromtimestamp(started, UTC),
        completed_at=datetime.fromtimestamp(completed, UTC) if completed else None,
        runner=runner,
        labels=tuple(labels.split("\n")) if labels else (),
        steps=details.steps,
        annotations=details.annotations,
    )


@lru_cache(maxsize=512)
def _unpacked(data: bytes) -> _Details:
    return unpack(_Details, data)


def _usual_url(run: Run, job_id: int) -> str:
    return f"{run.url}/job/{job_id}"
