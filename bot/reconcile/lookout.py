"""Waits for a live run's end with one conditional request a tick, in place of a whole pass."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.decide.pace import SCARCE, lookout_ends, pace
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import GitHubError
from bot.model.status import Status
from bot.model.watch import Watch
from bot.reconcile.bot import Bot


@dataclass(frozen=True)
class Lookout:
    """It only ever brings a pass forward, so losing it costs time and nothing else."""

    api: Api
    workflow_id: int
    branch: str
    live: frozenset[int]
    since: datetime
    until: datetime
    every: timedelta
    next_at: datetime

    def look(self, now: datetime) -> "Lookout | None":
        """None if it is time for a pass. Any doubt is left to that pass."""
        if now >= self.until or self.api.credential.quota.share_left < SCARCE:
            return None
        try:
            listed = runs.newest(self.api, self.workflow_id)
        except GitHubError:
            return None
        ended = self.live - {run.id for run in listed if not run.finished}
        others = (run for run in listed if run.id not in self.live and run.branch == self.branch)
        if ended or any(run.updated_at > self.since for run in others):
            return None
        return replace(self, next_at=now + self.every)


def post_lookout(bot: Bot, watch: Watch, status: Status) -> Lookout | None:
    """Puts off the next pass, if the one just made left nothing to do but wait for a run."""
    until = lookout_ends(watch, status, pace(bot.config.poll_interval, len(bot.config.watches)))
    if not (until and status.read_at and status.due_at):
        return None
    try:
        api, _ = bot.catalog.repository(bot.github.watched(watch))
        workflow = bot.catalog.workflow(api, watch.workflow)
    except GitHubError:
        return None
    if not workflow or not bot.store.watches.postpone(watch.name, status.due_at, until):
        return None
    return Lookout(
        api=api,
        workflow_id=workflow.id,
        branch=status.branch,
        live=frozenset(run.id for run in status.runs if run.result == "live"),
        since=status.read_at,
        until=until,
        every=status.due_at - status.read_at,
        next_at=status.due_at,
    )
