"""Notices when the bot itself has been unable to read GitHub for an hour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.health.status import Status
from bot.health.status_store import StatusStore
from bot.notify.store import Notice, NoticeStore

PATIENCE = timedelta(hours=1)
CHECK_EVERY = timedelta(minutes=1)  # each check reads every status

_KEY, _KEEP = "outage", timedelta(days=90)


@dataclass(frozen=True)
class _Outage:
    looked_at: datetime
    last_read: datetime | None = None  # by any watch; a later one ends the outage
    since: datetime | None = None  # the first failure after it
    told: bool = False


def note_outage(database: Database, watches: Sequence[Watch], now: datetime) -> None:
    """Queues one notice for each outage of an hour or more. The caller holds a lock.

    The hour runs from one failure to another, not from the last success: a daily `bot poll` that
    fails once has not been failing for a day.
    """
    outage = Cache(database).get(_KEY, _Outage)
    if outage and timedelta() <= now - outage.looked_at < CHECK_EVERY:
        return
    statuses = [status for status in StatusStore(database).statuses(watches) if status.checked_at]
    last_read = max((status.read_at for status in statuses if status.read_at), default=None)
    if not outage or outage.last_read != last_read:
        outage = _Outage(now, last_read)
    failures = [(at, status.reason) for status in statuses if (at := _failed_at(status, last_read))]
    if failures:
        since, (latest, reason) = outage.since or min(failures)[0], max(failures)
        outage = replace(outage, since=since)
        # One lost repository among watches that are merely not due is no outage.
        if not outage.told and latest - since >= PATIENCE and 2 * len(failures) > len(statuses):
            reason = f"Nothing has been read since {since:%Y-%m-%d %H:%M} UTC: {reason}"
            NoticeStore(database).add(
                Notice(f"unreadable:{since}", now, "unreadable", "", "", reason)
            )
            outage = replace(outage, told=True)
    Cache(database).put(_KEY, _Outage, replace(outage, looked_at=now), _KEEP)


def _failed_at(status: Status, last_read: datetime | None) -> datetime | None:
    at = status.checked_at
    if status.exit_code == BadInput.exit_code:  # GitHub answered; the config is wrong
        return None
    return at if at and (not last_read or at > last_read) else None
