"""The backlog: trouble that is much older than its watch, and is filed a few issues a day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.issues.lifecycle import DAILY_CAP, OLD_AFTER, is_old
from bot.issues.records import Issue
from bot.render.reasons import Hold

FILED_A_DAY = 10  # across all watches
DAY = timedelta(days=1)

IN_BACKLOG = Hold("backlog", {"days": OLD_AFTER.days, "count": FILED_A_DAY})


@dataclass(frozen=True)
class Standing:
    """What the backlog needs to know of one watch."""

    name: str
    issue_repo: str
    issue: Issue | None = None  # its latest
    waits_with: datetime | None = None  # the start of its old trouble, while that has no issue
    needs_room: bool = False  # its trouble is fresh, and is about to get an issue
    is_unread: bool = False
    first_pass_at: datetime | None = None


def whose_turn(watches: Sequence[Standing], now: datetime) -> list[str]:
    """The waiting watches that may open their issues now, the newest trouble first.

    What was filed within a day is counted from the issues themselves, so it outlives the database.
    """
    today = [(one, one.issue) for one in watches if one.issue and now - one.issue.created_at < DAY]
    filed = sum(bool(i.marker and is_old(i.marker.since, i.created_at)) for _, i in today)
    # On a database's first day, an unread watch may have been filed, or may have newer trouble.
    began = min((one.first_pass_at for one in watches if one.first_pass_at), default=now)
    unread = sum(one.is_unread for one in watches) if now - began < DAY else 0
    taken = Counter(one.issue_repo for one, _ in today)
    taken.update(one.issue_repo for one in watches if one.needs_room)
    waiting = sorted((now - one.waits_with, one.name, one) for one in watches if one.waits_with)
    chosen: list[str] = []
    for *_, one in waiting:
        if filed + unread + len(chosen) < FILED_A_DAY and taken[one.issue_repo] < DAILY_CAP:
            chosen.append(one.name)
            taken[one.issue_repo] += 1
    return chosen
