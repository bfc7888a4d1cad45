"""Copies a snooze into the issue's marker, where it outlives the database."""

from bot.config.watch import Watch
from bot.github.posting import Poster
from bot.issues.collect import Depth
from bot.issues.lifecycle import why_not_writable
from bot.issues.writer import IssueWriter
from bot.reconcile.collect import LOCK_WAIT, Collector
from bot.reconcile.plan import marker_to_record
from bot.render.templates import Templates


def record_snooze(watch: Watch, collector: Collector, templates: Templates) -> None:
    store = collector.store
    with store.lock(watch.name, LOCK_WAIT) as lease:
        stored = store.watches.get(watch.name)
        collected = collector.look(watch, stored.notes, stored.snooze, Depth.THOROUGH, None)
        tracker, marker = collected.tracker, marker_to_record(collected)
        if (
            tracker.issue
            and marker
            and not why_not_writable(collected.snapshot.repository, tracker)
        ):
            poster = Poster(store.journal, lease, collector.clock)
            writer = IssueWriter(
                collected.issue_api, tracker, poster, store, collector.catalog, templates
            )
            writer.remark(tracker.issue, marker)
