"""The schema. A change here needs a revision in `migrations/versions/`.

Times are seconds since the epoch. Records are JSON, compressed with zlib if the column is binary.
A row is deleted once its `expires_at` has passed, or with the run that it belongs to.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0003"

metadata = MetaData()


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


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
    Column("overview", LargeBinary),
    Column("memory", LargeBinary),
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

histories = Table(
    "histories",
    metadata,
    _key("watch", Text),
    Column("coverage", Text, nullable=False),
    Column("keep_from", BigInteger, nullable=False, server_default="0"),
    Column("pruned", Boolean, nullable=False, server_default="0"),
    Column("evidence", LargeBinary),
)

# The runs that count for each watch, as of their latest attempt.
runs = Table(
    "runs",
    metadata,
    _key("watch", Text),
    _key("id"),
    Column("number", BigInteger, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("opened", Boolean, nullable=False),  # its jobs are stored
    Column("unjudged", Boolean, nullable=False),  # it has finished, and has no `result` yet
    Column("tracked", Boolean, nullable=False),  # the watch's failures take its result in
    Column("state", Text),  # the result's, if it has one
    Column("result", Text),
    Column("data", Text, nullable=False),
    Index("ix_runs_id", "id"),
    Index("ix_runs_number", "watch", "number", "state", "created_at"),
    Index("ix_runs_state", "watch", "state", "number"),
    Index("ix_runs_work", "watch", "tracked", "number"),
)

# A run's attempts before its latest.
attempts = Table(
    "attempts",
    metadata,
    _key("run_id"),
    _key("attempt", Integer),
    Column("data", Text, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    _key("run_id"),
    _key("attempt", Integer),
    _key("position", Integer),  # in GitHub's list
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
)

diagnoses = Table(
    "diagnoses",
    metadata,
    _key("run_id"),
    _key("job_id"),
    Column("data", LargeBinary, nullable=False),
)

# The JUnit reports of an attempt. `source` is a digest of the config that chose them.
test_reports = Table(
    "test_reports",
    metadata,
    _key("run_id"),
    _key("attempt", Integer),
    _key("source", Text),
    Column("data", LargeBinary, nullable=False),
)

failures = Table(
    "failures",
    metadata,
    _key("watch", Text),
    _key("position", Integer),
    Column("status", Text, nullable=False),
    Column("first_at", Double, nullable=False),
    Column("fixed_at", Double),
    Column("failed_runs", Integer, nullable=False),
    Column("rate", Double, nullable=False),
    # Only the failure that leads its group has these: the group's jobs, and the text to search.
    Column("jobs", Text),
    Column("words", Text),
    Column("data", Text, nullable=False),
)

bisects = Table("bisects", metadata, _key("watch", Text), Column("data", Text, nullable=False))
# What has been read of each source of numbers: a job or an artifact, or with part 0 a whole run.
readings = Table(
    "readings",
    metadata,
    _key("watch", Text),
    _key("number"),
    _key("run_id"),
    _key("source", Text),
    _key("part"),
    Column("judged", Boolean, nullable=False),
    Column("data", Text, nullable=False),
)

series = Table(
    "series",
    metadata,
    _key("watch", Text),
    _key("id", Text),
    Column("source", Text, nullable=False),
    Column("data", Text, nullable=False),
    Column("track", Text),
)

points = Table(
    "points",
    metadata,
    _key("watch", Text),
    _key("series", Text),
    _key("number"),  # the run's
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
)

judgements = Table(
    "judgements", metadata, _key("watch", Text), Column("data", LargeBinary, nullable=False)
)

# The levels that people have accepted. They are no copy of GitHub, so they outlast the history.
acceptances = Table(
    "acceptances",
    metadata,
    _key("watch", Text),
    _key("key", Text),
    Column("data", Text, nullable=False),
)

causes = Table(
    "causes",
    metadata,
    _key("key", Text),
    _key("watch", Text),
    Column("data", Text, nullable=False),
    Index("ix_causes_watch", "watch"),
)

# The repositories that patterns reach, by GitHub's id.
discovered = Table(
    "discovered",
    metadata,
    _key("id"),
    Column("data", LargeBinary, nullable=False),
)

# The tables whose rows go when their run does, and those that go with a watch's history.
OF_A_RUN = (attempts, jobs, diagnoses, test_reports)
OF_A_WATCH = (histories, causes, readings, series, points, judgements, failures)
