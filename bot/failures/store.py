"""Each watch's failures as rows, and the search for them across watches."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Double,
    Integer,
    Table,
    Text,
    and_,
    bindparam,
    case,
    false,
    func,
    or_,
    select,
)

from bot.core.serialization import pack, to_text, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_WATCH, key_column, metadata
from bot.failures.evidence import Evidence
from bot.failures.ids import AN_ID
from bot.failures.records import FIXED_LISTED_FOR, STATUSES, Failure
from bot.health.store import histories, runs

failures = Table(
    "failures",
    metadata,
    key_column("watch", Text),
    key_column("position", Integer),
    Column("status", Text, nullable=False),
    Column("first_at", Double, nullable=False),
    Column("fixed_at", Double),
    Column("failed_runs", Integer, nullable=False),
    Column("rate", Double, nullable=False),
    # The jobs, one on each line, and the text to search.
    Column("jobs", Text),
    Column("words", Text),
    Column("data", Text, nullable=False),
    info=OF_A_WATCH,
)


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
    """Which failures are wanted. Those that were fixed too long before `now` never are."""

    watches: Collection[str]
    now: datetime
    words: Sequence[str] = ()  # each must be in the watch's name, a job, the test or the error
    unquoted: Collection[str] = ()  # watches whose tests and errors must not be searched
    fixed_within: timedelta = FIXED_LISTED_FOR
    # For a word, the watches that it names in some other way, as by their repository.
    named: Mapping[str, Collection[str]] = field(default_factory=dict)


@lru_cache(maxsize=8192)
def _listed(data: str) -> Failure | None:
    """Parses a row. That is half the cost of a long list, and few rows change between two."""
    return unless_damaged(Failure, data)


class FailureSearch:
    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self, query: FailureQuery) -> dict[str, int]:
        """How many failures have each status, in the order in which statuses are shown."""
        counted = select(failures.c.status, func.count()).group_by(failures.c.status)
        with self._database.transaction() as connection:
            found = {
                row[0]: row[1] for row in connection.execute(counted.where(*_conditions(query)))
            }
        return {status: found[status] for status in STATUSES if status in found}

    def find(
        self, query: FailureQuery, status: str = "", skip: int = 0, most: int | None = None
    ) -> list[tuple[str, Failure]]:
        """The failures with their watches, by status. The flakiest or the latest come first."""
        chosen = select(failures.c.watch, failures.c.data)
        chosen = chosen.where(*_conditions(query)).order_by(*_ORDER)
        if skip or most is not None:  # even OFFSET 0 makes SQLite take twice as long to sort
            chosen = chosen.offset(skip).limit(most)
        chosen = chosen.where(failures.c.status == status) if status else chosen
        with self._database.transaction() as connection:
            rows = connection.execute(chosen).all()
        return [(watch, found) for watch, data in rows if (found := _listed(data))]

    def with_id(self, failure_id: str) -> tuple[str, Failure] | None:
        """That failure with its watch's name, however long ago it was fixed."""
        query = select(failures.c.watch, failures.c.data).where(_has_the_id(failure_id))
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        found = ((watch, unless_damaged(Failure, data)) for watch, data in rows)
        return next(((watch, one) for watch, one in found if one and one.id == failure_id), None)


def _has_the_id(word: str) -> ColumnElement[bool]:
    return failures.c.data.contains(f'"id":"{word}"') if AN_ID.fullmatch(word) else false()


def _conditions(query: FailureQuery) -> Iterator[ColumnElement[bool]]:
    def has_words(text: ColumnElement[str]) -> list[ColumnElement[bool]]:
        return [
            text.contains(word.casefold(), autoescape=True)
            | _has_the_id(word.casefold())
            | failures.c.watch.in_(
                bindparam(None, list(query.named.get(word, ())), literal_execute=True)
            )
            for word in query.words
        ]

    yield failures.c.watch.in_(query.watches)
    yield or_(
        failures.c.status != "fixed",
        failures.c.fixed_at >= (query.now - query.fixed_within).timestamp(),
    )
    yield from has_words(failures.c.words)
    if query.words and query.unquoted:
        names = func.lower(failures.c.watch + "\n" + failures.c.jobs)
        yield or_(failures.c.watch.not_in(query.unquoted), and_(*has_words(names)))


_NAME = bindparam("name", type_=Text)
_EVIDENCE = select(histories.c.evidence).where(histories.c.watch == _NAME)
_FAILURES = select(failures.c.data).where(failures.c.watch == _NAME).order_by(failures.c.position)
_UNTRACKED = (runs.c.watch == _NAME, runs.c.tracked == false(), runs.c.result.is_not(None))
_OLDEST_UNTRACKED = select(func.min(runs.c.number)).where(*_UNTRACKED, runs.c.opened)
_ANY_UNTRACKED = select(runs.c.id).where(*_UNTRACKED).limit(1)


def _parsed(rows: tuple[str, ...]) -> tuple[Failure, ...]:
    return tuple(filter(None, (unless_damaged(Failure, data) for data in rows)))


# Parsing thousands of unchanged failures would be half the cost of an idle pass.
_parsed_lately, _MANY_ROWS = lru_cache(maxsize=4)(_parsed), 1000


class EvidenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, watch: str, *, with_failures: bool = True) -> Evidence:
        """The stored evidence. If any of it is damaged, it says that it is unfinished."""
        name = {"name": watch}
        with self._database.transaction() as connection:
            found = unless_damaged(Evidence, connection.scalar(_EVIDENCE, name))
            rows = connection.scalars(_FAILURES, name).all() if with_failures else ()
        read = (_parsed_lately if len(rows) >= _MANY_ROWS else _parsed)(tuple(rows))
        found = found or Evidence(unfinished=True)
        return replace(found, failures=read, unfinished=found.unfinished or len(read) < len(rows))

    def failures(
        self, watches: Collection[str], statuses: Collection[str] = ()
    ) -> defaultdict[str, list[Failure]]:
        """The failures of these watches, by watch. With `statuses`, only those in one of them."""
        query = select(failures.c.watch, failures.c.data).order_by(*failures.primary_key)
        query = query.where(failures.c.status.in_(statuses)) if statuses else query
        found: defaultdict[str, list[Failure]] = defaultdict(list)
        with self._database.transaction() as connection:
            for batch in in_batches(watches):
                for watch, data in connection.execute(query.where(failures.c.watch.in_(batch))):
                    found[watch] += filter(None, [unless_damaged(Failure, data)])
        return found

    def is_behind(self, watch: str) -> bool:
        """Whether a run has been judged since the evidence was made."""
        with self._database.transaction() as connection:
            return connection.scalar(_ANY_UNTRACKED, {"name": watch}) is not None

    def oldest_change(self, watch: str) -> int | None:
        """The number of the oldest such run whose jobs are known."""
        with self._database.transaction() as connection:
            number: int | None = connection.scalar(_OLDEST_UNTRACKED, {"name": watch})
        return number

    def put(self, watch: str, evidence: Evidence, before: Evidence) -> None:
        """Stores the evidence, as made from every run that has been judged so far."""
        head = pack(Evidence, replace(evidence, failures=()))
        with self._database.transaction() as connection:
            mine = histories.c.watch == watch
            connection.execute(histories.update().where(mine).values(evidence=head))
            connection.execute(
                runs.update().where(*_UNTRACKED).values(tracked=True), {"name": watch}
            )
            if evidence.failures == before.failures and evidence.failures:
                return
            connection.execute(failures.delete().where(failures.c.watch == watch))
            if evidence.failures:
                connection.execute(failures.insert(), list(failure_rows(watch, evidence.failures)))


def failure_rows(watch: str, account: Sequence[Failure]) -> Iterator[dict[str, Any]]:
    for position, one in enumerate(account):
        lead, jobs = one.lead, [job.replace("\n", " ") for job in one.jobs]
        errors = dict.fromkeys(leg.symptom.cause for leg in one.legs if leg.job in jobs)
        yield {
            "watch": watch,
            "position": position,
            "status": one.status,
            "first_at": lead.first.at.timestamp(),
            "fixed_at": lead.fixed_in.at.timestamp() if lead.fixed_in else None,
            "failed_runs": one.failed_runs,
            "rate": one.rate,
            "jobs": "\n".join(jobs),
            "words": "\n".join((watch, *jobs, lead.symptom.test or "", *errors)).casefold(),
            "data": to_text(Failure, one),
        }
