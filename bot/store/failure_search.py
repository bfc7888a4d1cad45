"""Finds groups of failures across watches, and loads only those that are asked for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, or_, select

from bot.model.failures import (
    FIXED_LISTED_FOR,
    STATUSES,
    Failure,
    FailureGroup,
    grouped,
)
from bot.model.records import to_text, unless_damaged
from bot.store.database import Database
from bot.store.tables import failures

_IS_FLAKY = failures.c.status == "flaky"
_ORDER = (
    case({status: rank for rank, status in enumerate(STATUSES)}, value=failures.c.status),
    case((_IS_FLAKY, failures.c.rate), else_=0).desc(),
    case((_IS_FLAKY, failures.c.failed_runs), else_=0).desc(),
    func.coalesce(failures.c.fixed_at, failures.c.first_at).desc(),
    *failures.primary_key,
)


@dataclass(frozen=True)
class FailureQuery:
    """Which groups are wanted. Those that were fixed too long before `now` never are."""

    watches: Collection[str]
    now: datetime
    words: Sequence[str] = ()  # each must be in the watch's name, a job, the test or the error
    unquoted: Collection[str] = ()  # watches whose tests and errors must not be searched
    fixed_within: timedelta = FIXED_LISTED_FOR


class FailureSearch:
    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self, query: FailureQuery) -> dict[str, int]:
        """How many groups have each status, in the order in which statuses are shown."""
        counted = select(failures.c.status, func.count()).group_by(failures.c.status)
        with self._database.transaction() as connection:
            found = {
                row[0]: row[1] for row in connection.execute(counted.where(*_conditions(query)))
            }
        return {status: found[status] for status in STATUSES if status in found}

    def groups(
        self, query: FailureQuery, status: str = "", skip: int = 0, most: int | None = None
    ) -> list[tuple[str, FailureGroup]]:
        """The groups with their watches, by status. The flakiest or the latest come first."""
        chosen = select(failures.c.watch, failures.c.jobs, failures.c.data)
        chosen = chosen.where(*_conditions(query)).order_by(*_ORDER).offset(skip).limit(most)
        chosen = chosen.where(failures.c.status == status) if status else chosen
        with self._database.transaction() as connection:
            return [
                (watch, FailureGroup(lead, tuple(jobs.split("\n"))))
                for watch, jobs, data in connection.execute(chosen)
                if (lead := unless_damaged(Failure, data))
            ]


def failure_rows(watch: str, tracked: Sequence[Failure]) -> Iterator[dict[str, Any]]:
    """A row for each failure. The one that leads its group has what a search needs."""
    led = {id(group.lead): group.jobs for group in grouped(tracked)}
    for position, one in enumerate(tracked):
        jobs = led.get(id(one), ())
        quoted = f"{one.symptom.test or ''}\n{one.symptom.cause}"
        yield {
            "watch": watch,
            "position": position,
            "status": one.status,
            "first_at": one.first.at.timestamp(),
            "fixed_at": one.fixed_in.at.timestamp() if one.fixed_in else None,
            "failed_runs": one.failed_runs,
            "rate": one.rate,
            "jobs": "\n".join(job.replace("\n", " ") for job in jobs) if jobs else None,
            "words": "\n".join((watch, *jobs, quoted)).casefold() if jobs else None,
            "data": to_text(Failure, one),
        }


def _conditions(query: FailureQuery) -> Iterator[ColumnElement[bool]]:
    def has_words(text: ColumnElement[str]) -> list[ColumnElement[bool]]:
        return [text.contains(word.casefold(), autoescape=True) for word in query.words]

    yield failures.c.jobs.is_not(None)
    yield failures.c.watch.in_(query.watches)
    yield or_(
        failures.c.status != "fixed",
        failures.c.fixed_at >= (query.now - query.fixed_within).timestamp(),
    )
    yield from has_words(failures.c.words)
    if query.words and query.unquoted:
        names = func.lower(failures.c.watch + "\n" + failures.c.jobs)
        yield or_(failures.c.watch.not_in(query.unquoted), and_(*has_words(names)))
