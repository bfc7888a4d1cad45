"""`snooze`: keeps a watch quiet for a while."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.commands.invocation import CommandReply, Invocation
from bot.config.watch import Watch
from bot.core.durations import parse_duration
from bot.database.connection import Database
from bot.health.status import Snooze
from bot.health.status_store import StatusStore
from bot.render.reasons import Mistake, Refusal


def snooze(database: Database, watch: Watch, span: timedelta, at: datetime) -> datetime | None:
    """Snoozes the watch from that time on, and returns until when. No span turns it off."""
    StatusStore(database).snooze(watch.name, Snooze(at, at + span))
    return at + span if span else None


def parse_span(words: Sequence[str]) -> timedelta:
    """A duration, or none for `off`. Raises BadInput."""
    text = " ".join(words)
    try:
        return timedelta() if text.strip().lower() == "off" else parse_duration(text)
    except ValueError as error:
        raise Mistake("bad_snooze", why=error) from None


def answer(asked: Invocation) -> CommandReply:
    """`/bot snooze DURATION|off`"""
    snapshot, written = asked.assessment.snapshot, asked.comment.created_at
    span = parse_span(asked.command.words)
    if snapshot.snooze and snapshot.snooze.set_at > written:
        raise Refusal("snooze_changed")
    return CommandReply({"until": snooze(asked.database, snapshot.watch, span, written)})
