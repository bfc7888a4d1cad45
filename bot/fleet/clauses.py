"""The pieces of SQL that the queries across watches share.

A job belongs to the period in which its run began or, if it was run again, to that of the re-run.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Join, Select, Subquery, bindparam, case, exists, func, select

from bot.core.runs import FAILED, RERUN_WITHIN
from bot.health.job_store import ending_in, jobs
from bot.health.records import Ending
from bot.health.store import runs

# GitHub calls these jobs cancelled, though nobody stopped them.
_CANCELLED_FAULTS = (Ending.TIMEOUT, Ending.RUNNER_LOST)
HAS_FAILED = jobs.c.conclusion.in_(FAILED)
HAS_A_RESULT = jobs.c.conclusion.in_(("success", *FAILED))
WAS_CANCELLED = jobs.c.conclusion == "cancelled"
WAIT = case((jobs.c.started_at > jobs.c.created_at, jobs.c.started_at - jobs.c.created_at), else_=0)
TOOK = case(
    (jobs.c.completed_at > jobs.c.started_at, jobs.c.completed_at - jobs.c.started_at), else_=0
)
END = func.coalesce(jobs.c.completed_at, jobs.c.started_at)
_EARLIER = jobs.alias("earlier")
# A partial re-run lists the jobs that it did not run once more.
REALLY_RAN = (jobs.c.runner != "") & (
    (jobs.c.attempt == 1)
    | ~exists().where(
        _EARLIER.c.run_id == jobs.c.run_id,
        _EARLIER.c.attempt < jobs.c.attempt,
        _EARLIER.c.name == jobs.c.name,
        _EARLIER.c.started_at == jobs.c.started_at,
    )
)


def of_watches(watches: Collection[str]) -> ColumnElement[bool]:
    """Selects these watches' runs. The names are inlined, as parameters are limited in number."""
    return runs.c.watch.in_(bindparam("watches", list(watches), literal_execute=True))


def runs_since(watches: Collection[str], since: datetime) -> Select[Any]:
    """The ids of these watches' runs from then on, each once."""
    recent = runs.c.created_at >= since.timestamp()
    return select(runs.c.id).where(of_watches(watches), recent).group_by(runs.c.id)


def runs_with_jobs_since(watches: Collection[str], since: datetime) -> Select[Any]:
    """The same, with the older runs that may have been re-run since, and when each began."""
    is_due = (runs.c.created_at >= since.timestamp()) | (runs.c.attempt > 1)
    began = func.min(runs.c.created_at).label("began")
    return runs_since(watches, since - RERUN_WITHIN).add_columns(began).where(is_due)


def period_of_job(its_run: Subquery) -> ColumnElement[float]:
    """The moment by which a job is counted, given its run among `runs_with_jobs_since`."""
    return case((jobs.c.attempt == 1, its_run.c.began), else_=jobs.c.created_at)


def jobs_since(its_run: Subquery, since: datetime) -> Join:
    """The jobs of those runs that count from then on."""
    is_recent = period_of_job(its_run) >= since.timestamp()
    return its_run.join(jobs, (its_run.c.id == jobs.c.run_id) & is_recent)


def was_a_fault(details: bytes) -> bool:
    return ending_in(details) in _CANCELLED_FAULTS
