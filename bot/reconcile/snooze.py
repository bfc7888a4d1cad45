"""Copies a snooze into the issue's marker, where it outlives the database."""

from bot.decide.lifecycle import barred
from bot.model.watch import Watch
from bot.reconcile.bot import Bot
from bot.reconcile.observe import observe_now
from bot.reconcile.passes import LOCK_WAIT
from bot.reconcile.plan import snooze_to_record
from bot.reconcile.tracker import Depth
from bot.reconcile.writing.issue_writer import IssueWriter


def record_snooze(bot: Bot, watch: Watch) -> None:
    with bot.store.lock(watch.name, LOCK_WAIT) as lease:
        view = observe_now(bot, watch, Depth.THOROUGH)
        tracker, marker = view.facts.tracker, snooze_to_record(view.facts)
        if tracker.issue and marker and not barred(view.facts.repository, tracker):
            IssueWriter(bot, lease, view.issue_api, tracker).remark(tracker.issue, marker)
