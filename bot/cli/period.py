"""The `--since` option: how far back a command looks."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from bot.core.durations import parse_duration
from bot.core.errors import BadInput

Since = Annotated[
    str, typer.Option(metavar="DURATION|DATE", help="How far back to look: 7d, or 2026-03-01.")
]


def parse_period(text: str, now: datetime) -> timedelta:
    """The length of the period that ends now. A date with no zone is in UTC."""
    try:
        start = datetime.fromisoformat(text.strip())
    except ValueError:
        try:
            return parse_duration(text.lower().removesuffix(" ago"))
        except ValueError as error:
            raise BadInput(f"--since: {error}, or a date like {now:%Y-%m-01}") from None
    period = now - start.replace(tzinfo=start.tzinfo or UTC)
    if period <= timedelta():
        raise BadInput(f"--since: {text!r} is not in the past")
    return period
