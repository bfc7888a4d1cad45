"""When to look at a watch again. The scarce thing is API quota."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.core.writes import SETTLING_TIME
from bot.github.budget import LOW, SCARCE
from bot.health.records import Verdict
from bot.health.silence import next_due
from bot.health.snapshot import Snapshot
from bot.health.status import PUBLIC_FOR, RunSummary, Status
from bot.health.verdict import live_runs

IDLE_TICKS = 10  # at least, between two looks at a watch that expects nothing
LIVE_POLL_TICKS = 20  # at most, between two whole passes while a run is live
LONGEST_WAIT = PUBLIC_FOR / 2  # or a watch would leave a public dashboard between two looks


@dataclass(frozen=True)
class Pace:
    live: timedelta
    expectant: timedelta
    idle: timedelta

    @property
    def shared(self) -> timedelta:
        """How long what was read of a repository serves all its watches."""
        return self.idle / 2


def pace(tick: timedelta, watches: int, quota_left: float = 1) -> Pace:
    """How often to look at a watch, given the fleet's size and the share of the quota that is left.

    A new App token voids every ETag, so in a large fleet even a quiet look costs a request.
    """
    thrift = 4 if quota_left < SCARCE else 2 if quota_left < LOW else 1
    live = tick * (2 if quota_left < SCARCE else 1)
    expectant = max(2 * tick, timedelta(minutes=1) * watches / 100) * thrift
    idle = max(IDLE_TICKS * tick, timedelta(hours=3) * watches / 1000) * thrift
    return Pace(*(min(wait, LONGEST_WAIT) for wait in (live, expectant, idle)))


def next_look(snapshot: Snapshot, verdict: Verdict, speed: Pace) -> datetime:
    """When the watch's next pass is due."""
    now = snapshot.now
    just_spent = any(now - spend.at < SETTLING_TIME for spend in snapshot.spends)
    if just_spent or any(run.is_live(now) for run in live_runs(snapshot, verdict)):
        return now + speed.live
    due = next_due(snapshot, verdict)
    any_time = "push" in snapshot.events or snapshot.watch.pull_requests.comment
    if not due or any_time or snapshot.reported.is_open:
        return now + speed.expectant  # a run or a command can come at any time
    # Each watch has its own place in the period, or a fleet that started together would stay so.
    place = speed.idle * (zlib.crc32(snapshot.watch.name.encode()) / 2**32)
    wait = (place - timedelta(seconds=now.timestamp())) % speed.idle
    if wait < IDLE_TICKS * speed.live:
        wait = speed.idle
    return min(now + wait, max(now, due.at) + speed.expectant)


def live_poll_ends(
    watch: Watch, status: Status, runs: Sequence[RunSummary], speed: Pace
) -> datetime | None:
    """Until when a watch's live runs are all that needs watching. None if more does."""
    starts = [run.created_at for run in runs if run.result == "live"]
    if not (starts and status.read_at and status.due_at) or status.error or status.actions:
        return None
    soon = status.read_at + speed.expectant
    stuck_from = min(starts) + min(watch.queued_limit, watch.running_limit)
    until = min(
        status.read_at + min(speed.idle, speed.live * LIVE_POLL_TICKS), max(stuck_from, soon)
    )
    # A command may come, a hold may lapse, or a pull request's run may end.
    if status.issue_url or status.held or watch.pull_requests.comment:
        until = min(until, soon)
    return until if until > status.due_at else None
