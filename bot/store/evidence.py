"""Each watch's evidence, with its failures as rows. It is made anew only when its runs change."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Text, bindparam, false, func, select

from bot.model.evidence import Evidence
from bot.model.failures import Failure
from bot.model.records import pack, unless_damaged
from bot.store.database import Database, in_batches
from bot.store.failure_search import failure_rows
from bot.store.tables import failures, histories, runs

_NAME = bindparam("name", type_=Text)
_EVIDENCE = select(histories.c.evidence).where(histories.c.watch == _NAME)
_FAILURES = select(failures.c.data).where(failures.c.watch == _NAME).order_by(failures.c.position)
_UNTRACKED = (runs.c.watch == _NAME, runs.c.tracked == false(), runs.c.result.is_not(None))
_OLDEST_UNTRACKED = select(func.min(runs.c.number)).where(*_UNTRACKED, runs.c.opened)
_ANY_UNTRACKED = select(runs.c.id).where(*_UNTRACKED).limit(1)


class EvidenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, watch: str, *, with_failures: bool = True) -> Evidence:
        """The stored evidence. If any of it is damaged, it says that it is unfinished."""
        name = {"name": watch}
        with self._database.transaction() as connection:
            found = unless_damaged(Evidence, connection.scalar(_EVIDENCE, name))
            rows = connection.scalars(_FAILURES, name).all() if with_failures else ()
        read = tuple(filter(None, (unless_damaged(Failure, data) for data in rows)))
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
