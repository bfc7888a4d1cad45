"""The pass over the summary issue of one issue repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.decide.lifecycle import Move, plan_issue
from bot.decide.summary_issue import SummaryTopic
from bot.github import issues
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.issues.apply import apply
from bot.issues.plan import IssuePlan
from bot.issues.tracker import Depth, IssueFinder, creation_key
from bot.issues.writer import IssueWriter
from bot.model.clock import Clock
from bot.model.errors import BadInput
from bot.model.issues import SUMMARY
from bot.model.repos import Repository
from bot.model.status import Memory
from bot.model.watch import Watch
from bot.posting import Poster
from bot.render.summary import CappedWatch, SummaryReport
from bot.render.templates import Templates
from bot.store import Store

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
            now, memory = self.clock.now(), store.cache.get(key, Memory) or Memory()
            finder = IssueFinder(api, repository, self.github.identity, self.catalog, journal, now)
            tracker = finder.find(SUMMARY, trusted, memory, Depth.THOROUGH)
            capped, unread = self._read_watches(watches, repository)
            is_open = bool(tracker.issue and tracker.issue.is_open)
            move = plan_issue(SummaryTopic(len(capped), unread * is_open, now), tracker, now)
            report = SummaryReport(self.templates, capped)
            plan = IssuePlan(SUMMARY, tracker, report, move if isinstance(move, Move) else None)
            for write in tracker.confirmed:
                journal.record(write)
            poster = Poster(journal, lease, self.clock)
            writer = IssueWriter(api, tracker, poster, store, self.catalog, self.templates)
            list(apply(plan.without_idle_edit(), writer))
            created = journal.get(creation_key(repository, SUMMARY, tracker.last_issue))
            number = (created and created.made) or (tracker.issue and tracker.issue.number)
            current = issues.issue(api, number) if number else None
            kept = current if current and current.marker else tracker.issue
            memory = Memory(issue=kept, last_issue=max(tracker.last_issue, number or 0))
            store.cache.put(key, Memory, memory, KEEP_MEMORY)

    def _read_watches(
        self, watches: Sequence[Watch], repository: Repository
    ) -> tuple[list[CappedWatch], int]:
        """The capped watches that may be named there, and how many have not been read yet."""
        stored = self.store.watches
        statuses = stored.statuses(watches)
        rows = zip(statuses, stored.memories(watches), stored.overviews(watches), strict=True)
        capped = [
            CappedWatch(status, memory.capped, overview.cause)
            for status, memory, overview in rows
            if memory.capped and (repository.private or not status.private)
        ]
        return capped, sum(not s.read_at and s.exit_code != BadInput.exit_code for s in statuses)
