"""The pass over the summary issue of one issue repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.core.repos import Repository
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.posting import Poster
from bot.issues import listing
from bot.issues.apply import apply
from bot.issues.collect import Depth, IssueFinder, creation_key
from bot.issues.lifecycle import Move, plan_issue
from bot.issues.plan import IssuePlan
from bot.issues.records import SUMMARY, PassNotes
from bot.issues.summary_issue import SummaryTopic
from bot.issues.summary_wording import CappedWatch, SummaryWording
from bot.issues.writer import IssueWriter
from bot.reconcile.store import Store
from bot.render.templates import Templates

KEEP_MEMORY = timedelta(days=90)


@dataclass(frozen=True)
class SummaryKeeper:
    github: GitHub
    catalog: Catalog
    store: Store
    clock: Clock
    templates: Templates

    def update(self, watches: Sequence[Watch]) -> None:
        """Brings the summary up to date. `watches` are all that file in one repository."""
        store, journal = self.store, self.store.journal
        api, repository = self.catalog.repository(
            self.github.repo(watches[0].issue_repo), fresh=True
        )
        key = f"{SUMMARY}:{api.transport.api_url}:{repository.id}"
        trusted = sorted({author for watch in watches for author in watch.issue.previous_authors})
        with store.lock(key, wait=60) as lease:
            now, notes = self.clock.now(), store.cache.get(key, PassNotes) or PassNotes()
            finder = IssueFinder(api, repository, self.github.identity, self.catalog, journal, now)
            tracker = finder.find(SUMMARY, trusted, notes, Depth.THOROUGH)
            capped, unread = self._read_watches(watches, repository, now)
            is_open = bool(tracker.issue and tracker.issue.is_open)
            move = plan_issue(SummaryTopic(len(capped), unread * is_open, now), tracker, now)
            report = SummaryWording(self.templates, capped)
            plan = IssuePlan(SUMMARY, tracker, report, move if isinstance(move, Move) else None)
            for write in tracker.confirmed:
                journal.record(write)
            poster = Poster(journal, lease, self.clock)
            writer = IssueWriter(api, tracker, poster, store, self.catalog, self.templates)
            list(apply(plan.without_idle_edit(), writer))
            created = journal.get(creation_key(repository, SUMMARY, tracker.last_issue))
            number = (created and created.made) or (tracker.issue and tracker.issue.number)
            current = listing.issue(api, number) if number else None
            kept = current if current and current.marker else tracker.issue
            notes = PassNotes(issue=kept, last_issue=max(tracker.last_issue, number or 0))
            store.cache.put(key, PassNotes, notes, KEEP_MEMORY)

    def _read_watches(
        self, watches: Sequence[Watch], repository: Repository, now: datetime
    ) -> tuple[list[CappedWatch], int]:
        """The capped watches that may be named there, and how many have yet to be read."""
        stored = self.store.watches.for_others(watches)
        rows = zip(stored, self.store.watches.all_notes(watches), strict=True)
        capped, unread = [], 0
        for (status, overview), notes in rows:
            if notes.capped and (repository.private or status.is_public(now)):
                capped.append(CappedWatch(status, notes.capped, overview.cause))
            elif status.exit_code != BadInput.exit_code:
                unread += not status.read_at or bool(notes.capped and not status.private)
        return capped, unread
