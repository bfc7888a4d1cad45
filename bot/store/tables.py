"""The schema. A change here needs a revision in `migrations/versions/`.

Times are seconds since the epoch. Records are JSON, compressed with zlib in a binary column.
A row is deleted once its `expires_at` has passed.
"""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0002"

metadata = MetaData()

watches = Table(
    "watches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("status", LargeBinary),
    Column("snooze", Text),
    Column("due_at", Double, nullable=False, server_default="0"),
    # A wake-up raises `requested`; a pass raises `served` to the value that it saw at its start.
    Column("requested", BigInteger, nullable=False, server_default="0"),
    Column("served", BigInteger, nullable=False, server_default="0"),
)

journal = Table(
    "journal",
    metadata,
    Column("key", Text, primary_key=True),
    Column("scope", Text, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("data", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

cache = Table(
    "cache",
    metadata,
    Column("key", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

activity = Table(
    "activity",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("watch", Text, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("key", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", Text, nullable=False),
    Column("delivered", Text, nullable=False, server_default=""),
    Column("expires_at", Double, nullable=False),
)
