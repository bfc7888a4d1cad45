"""Lets a command in the terminal write to the marker of a watch's issue, between two passes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.github.budget import Budget
from bot.github.posting import Poster
from bot.health.status import Snooze
from bot.issues.collect import Depth
from bot.issues.lifecycle import why_kept_elsewhere, why_not_writable
from bot.issues.writer import IssueWriter
from bot.reconcile.collect import LOCK_WAIT, Collector
from bot.reconcile.collected import Collected
from bot.reconcile.plan import marker_to_record
from bot.render.reasons import Refusal
from bot.render.templates import Templates


@contextmanager
def at_the_issue(
    watch: Watch, collector: Collector, templates: Templates, budget: Budget | None = None
) -> Iterator[tuple[Collected, IssueWriter]]:
    """A thorough look at the watch and a writer for its issue, under the watch's lock.

    Raises Refusal if another bot keeps the issue, since nothing that is done here would reach it.
    """
    store = collector.store
    with store.lock(watch.name, LOCK_WAIT) as lease:
        stored = store.watches.get(watch.name)
        collected = collector.look(watch, stored.notes, stored.snooze, Depth.THOROUGH, budget)
        if reason := why_kept_elsewhere(collected.tracker):
            raise Refusal(reason.code, **reason.data)
        api, poster = collected.issue_api, Poster(store.journal, lease, collector.clock)
        writer = IssueWriter(api, collected.tracker, poster, store, collector.catalog, templates)
        yield collected, writer


def record_snooze(
    watch: Watch, span: timedelta, collector: Collector, templates: Templates
) -> datetime | None:
    """Writes a snooze into the marker, where it outlives the database.

    Returns when it begins, by GitHub's clock, or None if there is no marker.
    """
    with at_the_issue(watch, collector, templates) as (collected, writer):
        now = collector.clock.now()
        snooze = Snooze(now, now + span)
        collected = replace(collected, snapshot=replace(collected.snapshot, snooze=snooze))
        tracker, marker = collected.tracker, marker_to_record(collected)
        bar = why_not_writable(collected.snapshot.repository, tracker)
        if tracker.issue and marker and not bar:
            writer.remark(tracker.issue, marker)
        return now if tracker.marker and not bar else None
