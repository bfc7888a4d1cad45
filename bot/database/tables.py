"""What all tables share. Each feature defines its own in its `store.py`.

A change to any table needs a revision in `migrations/versions/`.
Times are seconds since the epoch. Records are JSON, compressed with zlib if the column is binary.
A row is deleted once its `expires_at` has passed, or with the run that it belongs to.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    MetaData,
    Table,
)

REVISION = "0004"

metadata = MetaData()

# For a table's `info`: its rows go when their run does, with their watch's history (which
# is dropped when it is damaged), or only when the watch turns to another workflow.
OF_A_RUN = {"goes_with": "run"}
OF_A_WATCH = {"goes_with": "watch"}
OF_A_WORKFLOW = {"goes_with": "workflow"}


def tables_marked(info: dict[str, str]) -> list[Table]:
    """The tables of all features that have this `info`."""
    return [table for table in metadata.sorted_tables if table.info == info]


def key_column(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)
