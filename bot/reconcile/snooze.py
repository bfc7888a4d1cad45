"""Copies a snooze into the issue's marker, where it outlives the database."""

from bot.collect.collector import LOCK_WAIT, Collector
from bot.decide.lifecycle import why_not_writable
from bot.issues.tracker import Depth
from bot.issues.writer import IssueWriter
from bot.model.watch import Watch
from bot.posting import Poster
from bot.reconcile.plan import marker_to_record
from bot.render.templates import Templates


def record_snooze(watch: Watch, collector: Collector, templates: Templates) -> None:
    store = collector.store
    with store.lock(watch.name, LOCK_WAIT) as lease:
        stored = store.watches.get(watch.name)
        view = collector.look(watch, stored.memory, stored.snooze, Depth.THOROUGH, None)
        tracker, marker = view.facts.tracker, marker_to_record(view.facts)
        if tracker.issue and marker and not why_not_writable(view.facts.repository, tracker):
            poster = Poster(store.journal, lease, collector.clock)
            writer = IssueWriter(
                view.issue_api, tracker, poster, store, collector.catalog, templates
            )
            writer.remark(tracker.issue, marker)
