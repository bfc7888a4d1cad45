"""History becomes rows, and a status is split by who reads it.

The records are handled as plain JSON here, so that this step does not change with the code.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    Table,
    Text,
    column,
    select,
    table,
)

revision = "0003"
down_revision = "0002"

Record = dict[str, Any]

_DAMAGE = (zlib.error, ValueError, KeyError, TypeError)  # what is damaged refills from GitHub
_OVERVIEW = ("title", "branch", "since", "next_slot", "snoozed_until", "runs")
_CACHE = table("cache", column("key", Text), column("data", LargeBinary))


def upgrade() -> None:
    tables = _create_tables()
    evidence = _split_statuses()
    run_of_job: dict[int, int] = {}
    seen: set[tuple[int, int]] = set()
    for key, runs in _cached("runs:"):
        watch = key.removeprefix("runs:")
        op.bulk_insert(tables["runs"], [_run_row(watch, run) for run in runs])
        for run in runs:
            for attempt in (run, *run.get("earlier", ())):
                if "jobs" in attempt and (place := (run["id"], attempt["attempt"])) not in seen:
                    seen.add(place)
                    _insert_attempt(tables, run, attempt)
                    run_of_job |= {job["id"]: run["id"] for job in attempt["jobs"]}
    rows = [{"watch": name, "coverage": "{}", "evidence": data} for name, data in evidence.items()]
    op.bulk_insert(tables["histories"], rows)
    for key, report in _cached("log:"):
        if run_id := run_of_job.pop(job_id := int(key.rpartition(":")[2]), None):
            row = {"job_id": job_id, "run_id": run_id, "data": _packed({"log": report})}
            op.bulk_insert(tables["diagnoses"], [row])
    op.execute(_CACHE.delete().where(_CACHE.c.key.like("runs:%") | _CACHE.c.key.like("log:%")))


def _create_tables() -> dict[str, Table]:
    def key(name: str, kind: Any = BigInteger) -> Column[Any]:
        return Column(name, kind, primary_key=True, autoincrement=False)

    def given(name: str, kind: Any, default: str | None = None) -> Column[Any]:
        return Column(name, kind, nullable=False, server_default=default)

    op.add_column("watches", Column("overview", LargeBinary))
    op.add_column("watches", Column("memory", LargeBinary))
    made = [
        op.create_table(
            "histories",
            key("watch", Text),
            given("coverage", Text),
            given("keep_from", BigInteger, "0"),
            given("pruned", Boolean, "0"),
            Column("evidence", LargeBinary),
        ),
        op.create_table(
            "runs",
            key("watch", Text),
            key("id"),
            given("number", BigInteger),
            given("attempt", Integer),
            given("created_at", Double),
            *(given(flag, Boolean) for flag in ("finished", "opened", "unjudged", "tracked")),
            Column("state", Text),
            Column("result", Text),
            given("data", Text),
        ),
        op.create_table("bisects", key("watch", Text), given("data", Text)),
        op.create_table("attempts", key("run_id"), key("attempt", Integer), given("data", Text)),
        op.create_table(
            "jobs",
            key("run_id"),
            key("attempt", Integer),
            key("position", Integer),
            given("id", BigInteger),
            *(given(name, Text) for name in ("name", "conclusion", "runner", "labels")),
            given("created_at", Double),
            given("started_at", Double),
            Column("completed_at", Double),
            given("details", LargeBinary),
            sqlite_with_rowid=False,
        ),
        op.create_table("discovered", key("id"), given("data", LargeBinary)),
        op.create_table("diagnoses", key("run_id"), key("job_id"), given("data", LargeBinary)),
        op.create_table(
            "test_reports",
            key("run_id"),
            key("attempt", Integer),
            key("source", Text),
            given("data", LargeBinary),
        ),
        op.create_table(
            "failures",
            key("watch", Text),
            key("position", Integer),
            given("status", Text),
            given("first_at", Double),
            Column("fixed_at", Double),
            given("failed_runs", Integer),
            given("rate", Double),
            Column("jobs", Text),
            Column("words", Text),
            given("data", Text),
        ),
    ]
    op.create_table(
        "readings",
        key("watch", Text),
        key("number"),
        key("run_id"),
        key("source", Text),
        key("part"),
        given("judged", Boolean),
        given("data", Text),
    )
    op.create_table(
        "series",
        *(key(name, Text) for name in ("watch", "id")),
        *(given(name, Text) for name in ("source", "data")),
        Column("track", Text),
    )
    op.create_table(
        "points",
        *(key(name, Text) for name in ("watch", "series")),
        key("number"),
        given("value", Double),
        sqlite_with_rowid=False,
    )
    op.create_table("judgements", key("watch", Text), given("data", LargeBinary))
    op.create_table("acceptances", key("watch", Text), key("key", Text), given("data", Text))
    op.create_table("causes", key("key", Text), key("watch", Text), given("data", Text))
    op.create_index("ix_causes_watch", "causes", ["watch"])
    op.create_index("ix_runs_id", "runs", ["id"])
    op.create_index("ix_runs_number", "runs", ["watch", "number", "state", "created_at"])
    op.create_index("ix_runs_state", "runs", ["watch", "state", "number"])
    op.create_index("ix_runs_work", "runs", ["watch", "tracked", "number"])
    return {one.name: one for one in made}


def _split_statuses() -> dict[str, bytes]:
    """Returns each watch's evidence, which moves to its history."""
    blobs = (column(name, LargeBinary) for name in ("status", "overview", "memory"))
    watches, evidence = table("watches", column("name", Text), *blobs), {}
    for name, data in op.get_bind().execute(select(watches.c.name, watches.c.status)).all():
        with suppress(*_DAMAGE):
            status = json.loads(zlib.decompress(data))
            overview = {key: status.pop(key) for key in _OVERVIEW if key in status}
            overview |= {key: status[key] for key in ("state", "reason") if key in status}
            memory = status.pop("memory", {})
            memory |= {key: status.pop(key) for key in ("issue_repo", "capped") if key in status}
            evidence[name] = _packed(status.pop("evidence", {}))
            parts = {"status": status, "overview": overview, "memory": memory}
            values = {key: _packed(record) for key, record in parts.items()}
            op.execute(watches.update().where(watches.c.name == name).values(values))
    return evidence


def _cached(prefix: str) -> Iterator[tuple[str, Any]]:
    query = select(_CACHE).where(_CACHE.c.key.startswith(prefix))
    for key, data in op.get_bind().execute(query).all():
        with suppress(*_DAMAGE):
            yield key, json.loads(zlib.decompress(data))


def _run_row(watch: str, run: Record) -> Record:
    finished = run["status"] == "completed"
    return {key: run[key] for key in ("id", "number", "attempt")} | {
        "watch": watch,
        "created_at": _seconds(run["created_at"]),
        "finished": finished,
        "opened": finished and "jobs" in run,
        "unjudged": finished,
        "tracked": False,
        "data": _without_jobs(run),
    }


def _insert_attempt(tables: dict[str, Table], run: Record, attempt: Record) -> None:
    place = {"run_id": run["id"], "attempt": attempt["attempt"]}
    if attempt is not run:
        op.bulk_insert(tables["attempts"], [place | {"data": _without_jobs(attempt)}])
    details = ("status", "url", "steps", "annotations")
    rows = [
        place
        | {key: job.get(key) or "" for key in ("name", "conclusion", "runner")}
        | {key: _seconds(job.get(key)) for key in ("created_at", "started_at", "completed_at")}
        | {"position": position, "id": job["id"], "labels": "\n".join(job.get("labels", ()))}
        | {"details": _packed({key: job[key] for key in details if key in job})}
        for position, job in enumerate(attempt["jobs"])
    ]
    op.bulk_insert(tables["jobs"], rows)


def _without_jobs(run: Record) -> str:
    return json.dumps({key: value for key, value in run.items() if key not in ("jobs", "earlier")})


def _seconds(moment: str | None) -> float | None:
    return datetime.fromisoformat(moment).timestamp() if moment else None


def _packed(record: Record) -> bytes:
    return zlib.compress(json.dumps(record).encode())
