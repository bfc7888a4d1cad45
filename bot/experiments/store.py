"""Each watch's latest experiment, running or ended. `Keeper` is the only one to write it."""

from collections.abc import Collection

from sqlalchemy import Column, Table, Text, bindparam, select

from bot.core.serialization import to_text, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_WORKFLOW, key_column, metadata
from bot.experiments.records import Experiment

experiments = Table(
    "bisects",
    metadata,
    key_column("watch", Text),
    Column("data", Text, nullable=False),
    info=OF_A_WORKFLOW,
)
_GET = select(experiments.c.data).where(experiments.c.watch == bindparam("name"))


class ExperimentStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, watch: str) -> Experiment | None:
        with self._database.transaction() as connection:
            return (
                unless_damaged(Experiment, data)
                if (data := connection.scalar(_GET, {"name": watch}))
                else None
            )

    def of(self, watches: Collection[str]) -> list[Experiment]:
        """The latest of each of these watches that has had one."""
        found: list[str] = []
        with self._database.transaction() as connection:
            for batch in in_batches(watches):
                found += connection.scalars(
                    select(experiments.c.data).where(experiments.c.watch.in_(batch))
                )
        return [one for data in found if (one := unless_damaged(Experiment, data))]

    def put(self, watch: str, experiment: Experiment) -> None:
        row = {"data": to_text(Experiment, experiment)}
        insert = self._database.insert(experiments).values(watch=watch, **row)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["watch"], set_=row))
