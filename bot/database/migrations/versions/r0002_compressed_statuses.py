"""Statuses are compressed."""

import zlib

from alembic import op
from sqlalchemy import LargeBinary, Text, column, select, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    with op.batch_alter_table("watches") as batch:
        batch.alter_column(
            "status", type_=LargeBinary, postgresql_using="convert_to(status, 'UTF8')"
        )
    name, status = column("name", Text), column("status", LargeBinary)
    watches, connection = table("watches", name, status), op.get_bind()
    for watch, text in connection.execute(select(name, status).where(status.is_not(None))).all():
        connection.execute(watches.update().where(name == watch).values(status=zlib.compress(text)))
