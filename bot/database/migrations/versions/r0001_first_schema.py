"""The first schema."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "watches",
        Column("name", Text, primary_key=True),
        Column("status", Text),
        Column("snooze", Text),
        Column("due_at", Double, nullable=False, server_default="0"),
        Column("requested", BigInteger, nullable=False, server_default="0"),
        Column("served", BigInteger, nullable=False, server_default="0"),
    )
    op.create_table(
        "journal",
        Column("key", Text, primary_key=True),
        Column("scope", Text, nullable=False, index=True),
        Column("at", Double, nullable=False),
        Column("data", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "cache",
        Column("key", Text, primary_key=True),
        Column("expires_at", Double, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "activity",
        Column("id", Integer, primary_key=True),
        Column("watch", Text, nullable=False, index=True),
        Column("at", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "notices",
        Column("key", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("data", Text, nullable=False),
        Column("delivered", Text, nullable=False, server_default=""),
        Column("expires_at", Double, nullable=False),
    )
