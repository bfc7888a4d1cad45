"""Stores the runs that count for a watch, from listings that may be stale or crowded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice

from bot.core.runs import Run
from bot.github import runs
from bot.github.api import Api, Page
from bot.github.errors import Unanswered
from bot.health.records import Coverage
from bot.health.snapshot import Snapshot, counts
from bot.health.store import RunStore

MOST_LISTED = 1000  # how many runs back the bot lists; GitHub's filters go no further
MOST_PAGES_TO_CATCH_UP = 10
# A crowded workflow's whole list changes all the time, and so costs a request on each look.
UNFILTERED_EVERY = timedelta(minutes=20)
RETENTION = timedelta(days=85)  # after about this long, GitHub may have deleted older runs


@dataclass
class Lister:
    """Reads one workflow's run lists into the store, and notes in `coverage` how far it got."""

    api: Api
    stored: RunStore
    snapshot: Snapshot
    workflow_id: int
    coverage: Coverage

    def catch_up(self, whole: Iterator[Page[list[Run]]], first: Page[list[Run]]) -> None:
        """Takes in what is new since the last pass, from the unfiltered listing's pages."""
        seen, before = list(first.value), self.coverage.newest_seen
        last = self.snapshot.reported.open_run
        told = runs.run(self.api, last.id) if last and not seen and not before else None
        if told and told.workflow_id == self.workflow_id:  # the watch may have had another
            raise Unanswered(f"GitHub lists no runs, though it has run {told.number}")
        self._store(seen)
        ours = [run for run in seen if counts(run, self.snapshot)]
        crowded = bool(first.next) and 3 * len(ours) < len(seen)
        live = [run.number for run in self._live()]
        # Many live runs are cheaper to follow by the page than one by one.
        target = min([before + 1, *(live if len(live) > 3 else ())])
        reached = not first.next or _reaches(seen, target)
        if not before and crowded:
            self.read_filtered()
            newest = self.stored.window(self.snapshot.watch.name, 1)[:1]
            # The filtered listing may be stale, so the stretch above it is read unfiltered.
            target = newest[0].run.number + 1 if newest else 0
            reached = _reaches(seen, target)
        if not reached and (before or crowded):
            for page in islice(whole, MOST_PAGES_TO_CATCH_UP):
                seen += page.value
                self._store(page.value)
                if reached := not page.next or _reaches(seen, target):
                    break
        if before and not reached and not _reaches(seen, before + 1):
            self._bridge_gap(before)
        if not before and not first.next:
            self._note_the_start(seen)
        self.coverage = replace(
            self.coverage,
            newest_seen=max([before, *(run.number for run in seen)]),
            crowded=crowded,
            unfiltered_at=self.snapshot.now if crowded else None,
        )
        self.follow_up(seen)

    def read_filtered(self) -> list[Run]:
        """Takes in the newest runs of each event that counts. Unchanged, that costs no quota."""
        listed = [
            run
            for filters in self._filters()
            for run in next(runs.pages(self.api, self.workflow_id, **filters)).value
        ]
        self._store(listed)
        return listed

    def follow_up(self, seen: Iterable[Run]) -> None:
        """Reads one by one what could have changed out of sight, or be missing from the lists.

        A live run may have ended, and the newest finished one may have been re-run.
        """
        name = self.snapshot.watch.name
        known = {one.run.id: one.run for one in self.stored.window(name, 1)}
        doubtful = {run.id for run in self._live(known.values())}
        doubtful |= set([run.id for run in known.values() if run.finished][:1])
        last = self.snapshot.reported.open_run
        if last and last.number > min((run.number for run in known.values()), default=0):
            doubtful |= {last.id} - set(known)
        for run_id in doubtful - {run.id for run in seen}:
            if run := runs.run(self.api, run_id):
                self._store([run])
            elif run_id in known and not known[run_id].finished:
                self.stored.drop(name, [run_id])

    def list_back(self, history: timedelta) -> None:
        """Lists the past: as far as `history` reaches and on to a green run, within the bound."""
        filtered = self._filters() if self.coverage.crowded else [{}]
        ends: list[Run] = []
        at_the_start = True
        for filters in filtered:
            listed: list[Run] = []
            for page in runs.past(self.api, self.workflow_id, **filters):
                listed += page.value
                self._store(page.value)
                green = any(r.conclusion == "success" and counts(r, self.snapshot) for r in listed)
                old = bool(listed) and self.snapshot.now - listed[-1].created_at > history
                if len(listed) >= MOST_LISTED or (page.next and old and green):
                    at_the_start = False
                    break
            ends += listed[-1:]
        self.coverage = replace(self.coverage, listed_back=True)
        if at_the_start:
            self._note_the_start(ends)

    def _bridge_gap(self, newest_seen: int) -> None:
        """Lists the runs that came while the bot was away, or notes that they are too many."""
        for filters in self._filters():
            listed: list[Run] = []
            for page in runs.past(self.api, self.workflow_id, **filters):
                listed += page.value
                self._store(page.value)
                if _reaches(listed, newest_seen + 1):
                    break
                if len(listed) >= MOST_LISTED:
                    self.coverage = replace(self.coverage, unbroken_from=listed[-1].number)
                    break

    def _note_the_start(self, oldest: list[Run]) -> None:
        """Notes that the listing has ended, which is the workflow's start unless runs expired."""
        expired = any(self.snapshot.now - run.created_at > RETENTION for run in oldest)
        complete = not expired or _reaches(oldest, 1)
        self.coverage = replace(self.coverage, listed_back=True, complete=complete)

    def _live(self, among: Iterable[Run] | None = None) -> list[Run]:
        if among is None:
            among = (one.run for one in self.stored.window(self.snapshot.watch.name, 1))
        return [run for run in among if run.is_live(self.snapshot.now)]

    def _store(self, listed: Iterable[Run]) -> None:
        ours = (r for r in listed if r.workflow_id == self.workflow_id and counts(r, self.snapshot))
        self.stored.put(self.snapshot.watch.name, ours)

    def _filters(self) -> list[dict[str, str]]:
        snapshot, file = self.snapshot, self.snapshot.file
        manual = file and file.dispatchable and (snapshot.own or not file.inputs)
        events = dict.fromkeys([*snapshot.events, *(["workflow_dispatch"] if manual else [])])
        return [{"branch": snapshot.branch, "event": event} for event in events]


def may_skip_unfiltered(coverage: Coverage, snapshot: Snapshot) -> bool:
    """Whether a routine look at a crowded workflow can do with the filtered listings."""
    lately = coverage.unfiltered_at and snapshot.now - coverage.unfiltered_at < UNFILTERED_EVERY
    return bool(coverage.crowded and lately and snapshot.file)


def _reaches(listed: Iterable[Run], number: int) -> bool:
    return any(run.number <= number for run in listed)
