"""Waits for a live run to end with one conditional request a tick, not a whole pass."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.github import runs
from bot.github.api import Api
from bot.github.budget import SCARCE
from bot.github.errors import GitHubError
from bot.reconcile.pace import Pace, live_poll_ends
from bot.reconcile.summing_up import PassResult
from bot.reconcile.watch_store import WatchStore


@dataclass(frozen=True)
class LiveRunPoll:
    """Polls a workflow's run list until a live run ends or another run changes.

    It only asks for a pass, so losing it costs time and nothing else.
    """

    api: Api
    workflow_id: int
    filters: dict[str, str]  # they keep the runs of pull requests from changing the list
    branch: str
    live: frozenset[int]  # the runs' ids
    since: datetime
    until: datetime
    every: timedelta
    next_at: datetime

    def poll(self, now: datetime) -> "LiveRunPoll | None":
        """Polls once, and returns the next poll. None calls for a pass, as any error does."""
        if now >= self.until or self.api.credential.quota.share_left < SCARCE:
            return None
        try:
            listed = next(runs.pages(self.api, self.workflow_id, **self.filters)).value
        except GitHubError:
            return None
        ended = self.live - {run.id for run in listed if not run.finished}
        others = (run for run in listed if run.id not in self.live and run.branch == self.branch)
        if ended or any(run.updated_at > self.since for run in others):
            return None
        return replace(self, next_at=now + self.every)


def poll_live_runs(result: PassResult, watches: WatchStore, speed: Pace) -> LiveRunPoll | None:
    """Replaces the next pass by cheap polls, if all that is left is to wait for a run."""
    status, collected = result.status, result.collected
    if not (collected and collected.snapshot.workflow and status.read_at and status.due_at):
        return None
    snapshot = collected.snapshot
    until = live_poll_ends(snapshot.watch, status, result.overview.runs, speed)
    if not until or not watches.postpone(status.name, status.due_at, until):
        return None
    live = {run.id for run in result.overview.runs if run.result == "live"}
    events = {run.event for run in snapshot.runs if run.id in live}
    filters = {"branch": snapshot.branch} | ({"event": events.pop()} if len(events) == 1 else {})
    return LiveRunPoll(
        api=collected.api,
        workflow_id=collected.snapshot.workflow.id,
        filters=filters if collected.crowded else {},
        branch=snapshot.branch,
        live=frozenset(live),
        since=status.read_at,
        until=until,
        every=status.due_at - status.read_at,
        next_at=status.due_at,
    )
