"""A row of `failures` is a failure with all its legs, where it was one leg.

Runs also gain an index by time, for the reports.
"""

import base64
import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from alembic import op
from sqlalchemy import Double, Integer, Text, column, select, table

revision = "0004"
down_revision = "0003"

_FAILURES = table(
    "failures",
    *(column(name, Text) for name in ("watch", "status", "jobs", "words", "data")),
    *(column(name, Integer) for name in ("position", "failed_runs")),
    *(column(name, Double) for name in ("first_at", "fixed_at", "rate")),
)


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
    return dict(rows[0]) | {"data": json.dumps(failure)}
