"""A row of `failures` is a failure with all its legs, where it was one leg.

Runs also gain an index by time, for the reports, and a watch's records name their subject.
"""

import base64
import hashlib
import json
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from itertools import product
from typing import Any

from alembic import op
from sqlalchemy import Double, Integer, LargeBinary, Text, column, select, table

revision = "0004"
down_revision = "0003"

_FAILURES = table(
    "failures",
    *(column(name, Text) for name in ("watch", "status", "jobs", "words", "data")),
    *(column(name, Integer) for name in ("position", "failed_runs")),
    *(column(name, Double) for name in ("first_at", "fixed_at", "rate")),
)
_WATCHES = table(
    "watches",
    column("name", Text),
    *(column(name, LargeBinary) for name in ("status", "overview", "memory")),
)
_HISTORIES = table("histories", column("watch", Text), column("coverage", Text))
_CACHE = table("cache", column("key", Text), column("data", LargeBinary))
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, zlib.error)


def upgrade() -> None:
    op.create_index("ix_runs_time", "runs", ["watch", "created_at"])
    by_failure: dict[tuple[str, str], list[tuple[dict[str, Any], Any]]] = defaultdict(list)
    for row in op.get_bind().execute(select(_FAILURES).order_by(_FAILURES.c.position)).mappings():
        with suppress(ValueError, KeyError, TypeError):  # the next pass mends a damaged row
            leg = json.loads(row["data"])
            key = leg["key"] + leg["job"] if leg["key"] == "cause:" else leg["key"]
            by_failure[row["watch"], key].append((dict(row), leg))
    op.execute(_FAILURES.delete())
    op.bulk_insert(_FAILURES, [_row(*name, legs) for name, legs in by_failure.items()])
    _name_the_subjects()
    _note_what_was_on_time()


def _note_what_was_on_time() -> None:
    """More jobs' schedules are understood now, and one that was already overdue is no news."""
    for name, *blobs in op.get_bind().execute(select(_WATCHES)).all():
        with suppress(*_DAMAGE):
            status, overview, notes = map(_unpacked, blobs)
            if overview["state"] != "missed":
                memory = _packed(notes | {"on_time_at": status["read_at"]})
                op.execute(_WATCHES.update().where(_WATCHES.c.name == name).values(memory=memory))


def _name_the_subjects() -> None:
    """Gives each status, overview and history the subjects of the watch's last pass."""
    bind, spellings = op.get_bind(), _spellings_of_repositories()
    coverages = {row.watch: row.coverage for row in bind.execute(select(_HISTORIES))}
    for name, *blobs in bind.execute(select(_WATCHES)).all():
        with suppress(*_DAMAGE):
            status, overview, notes = map(_unpacked, blobs)
            workflow, branch = notes["subject"].split(":", 2)[2].rsplit(":", 1)  # after two ids
            repo = status["repo"].casefold()
            stems = {re.sub(r"\.ya?ml$", "", w.casefold()) for w in (workflow, status["workflow"])}
            ways = product(
                {repo, *spellings[repo]}, stems, {branch, overview.get("branch", branch)}
            )
            named = {"subjects": sorted(map(":".join, ways))}
            records = {"status": _packed(status | named), "overview": _packed(overview | named)}
            op.execute(_WATCHES.update().where(_WATCHES.c.name == name).values(records))
            coverage = json.loads(coverages[name])
            if coverage.get("home", f"/{repo}").casefold().endswith(f"/{repo}"):  # not a dry run's
                update = _HISTORIES.update().where(_HISTORIES.c.watch == name)
                op.execute(update.values(coverage=json.dumps(coverage | named)))


def _spellings_of_repositories() -> defaultdict[str, set[str]]:
    """The names under which each repository was asked for. A config may have its former name."""
    found, key = defaultdict(set), _CACHE.c.key
    query = select(_CACHE).where(key.like("etag:%/repos/%"), key.not_like("%/repos/%/%/%"))
    for asked, data in op.get_bind().execute(query):
        with suppress(*_DAMAGE):
            present = _unpacked(data)["value"]["name"].casefold()
            found[present].add(asked.partition("/repos/")[2].casefold())
    return found


def _unpacked(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _packed(record: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(record).encode())


def _row(watch: str, key: str, legs: list[tuple[dict[str, Any], Any]]) -> dict[str, Any]:
    """The row of the leg that led the others, which alone had `jobs`, with all of them in it."""
    rows, records = zip(*sorted(legs, key=lambda leg: leg[0]["jobs"] is None), strict=True)
    whole = hashlib.sha256(f"{watch.casefold()}\n{key}".encode(errors="replace")).digest()
    runs = zip(*(leg.get("marks", "") for leg in records), strict=False)
    failure = {
        "id": base64.b32encode(whole).decode().lower()[:10],
        "key": key,
        "legs": records,
        "marks": "".join(min(marks, key="FRP?!-_".find) for marks in runs),
    }
    return dict(rows[0]) | {"data": json.dumps(failure, separators=(",", ":"))}
