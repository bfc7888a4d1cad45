"""Brings a watch's stored runs and jobs up to date, as far as it needs and the quota allows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from bot.core.runs import FAILED, RECENT_RUNS, Run
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.github import runs
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.called import kept_called
from bot.github.catalog import Catalog
from bot.github.errors import Rejected, Unanswered
from bot.health.listing import Lister, may_skip_unfiltered
from bot.health.occasional import occasional_work
from bot.health.recent_runs import RecentRuns
from bot.health.records import Coverage, State
from bot.health.runs_to_read import MOST_RUNS_OPENED, runs_that_decide, runs_to_show
from bot.health.snapshot import Snapshot, counts, default_events
from bot.health.store import RunStore

# A red run whose jobs GitHub will not list is told without them, once it has been this long.
PATIENCE_FOR_JOBS = timedelta(minutes=15)
# How far back the jobs are read where some run only on one of several schedules.
OCCASIONAL_REACH = timedelta(days=8)


class RunCollector:
    """Serves one look at one watch. `recent` has the snapshot and the verdict so far."""

    def __init__(
        self, api: Api, database: Database, snapshot: Snapshot, history: timedelta, budget: Budget
    ) -> None:
        assert snapshot.workflow
        self._api, self._history, self._budget = api, history, budget
        self._runs = RunStore(database)
        self._name, self._stored = snapshot.watch.name, self._runs.coverage(snapshot.watch.name)
        self._lister = Lister(api, self._runs, snapshot, snapshot.workflow.id, self._stored)
        self._unreadable: set[int] = set()
        self.recent = RecentRuns(api, database, snapshot)
        self.missing: set[str] = set()  # as in Evidence

    @property
    def coverage(self) -> Coverage:
        return self._lister.coverage

    def read_the_verdict(
        self, with_launches: Callable[[Snapshot], Snapshot], catalog: Catalog, *, routine: bool
    ) -> None:
        """Reads all that the verdict rests on, whatever it costs.

        `with_launches` adds the runs that the bot started. It is called once the newest runs are
        listed, so that none of those is a launch that it has yet to recognise.
        """
        self._list_the_newest(with_launches, routine)
        self._read_called_workflows(catalog)
        self.refresh()
        if self.recent.open_reruns():
            self.refresh()
        self._open_what_decides()
        if self._needs_the_past():
            self._list_back()
        if overdue := self.recent.overdue_live_runs():
            self.recent.open(overdue)
            self.refresh()
        self.save()

    def read_details(self) -> None:
        """Reads the jobs that the issue shows and then the recent past, as the budget allows."""
        snapshot, verdict = self.recent.snapshot, self.recent.verdict
        shown = runs_to_show(snapshot, verdict)
        stored = self._runs.by_id(self._name, [run.id for run in shown])
        shown = [one.run for one in stored.values() if not one.opened]
        changed = self.open(sorted(shown, key=lambda run: -run.number), Detail.PRESENT)
        self._note_what_is_missing(self._unreadable & {run.id for run in shown})
        if not self.coverage.listed_back and self._allows(Detail.PAST):
            try:
                self._list_back()
            except (Rejected, Unanswered):
                self._budget.refusals += 1
        shown_ids = {run.id for run in shown}
        changed |= self.open(
            [r for r in self._recent_unopened() if r.id not in shown_ids], Detail.PAST
        )
        if changed:
            self.refresh()
            self._open_what_decides()
        self._open_the_hollow_streak()

    def open(self, wanted: Sequence[Run], detail: Detail) -> bool:
        """Reads these runs' jobs while the budget lasts. Returns whether it read any."""
        read = False
        for run in wanted:
            if run.id in self._unreadable:
                continue
            if not self._allows(detail, len(wanted)):
                break
            try:
                self.recent.open([run])
                read = True
            except (Rejected, Unanswered):  # a detail must never cost the issue
                self._unreadable.add(run.id)
                self._budget.refusals += 1
        return read

    def mark_deciding_run_outdated(self) -> None:
        """Takes the result away from the deciding run, which is a late one of an old commit."""
        deciding = self.recent.verdict.run
        latest = next(
            run for run in self.recent.snapshot.runs if deciding and run.id == deciding.id
        )
        self._runs.replace(self._name, run := replace(latest, outdated=True))
        self.recent.forget_loaded(run)
        self.refresh()
        self._open_what_decides()

    def refresh(self) -> None:
        self.recent.refresh(self.coverage)

    def save(self, rests_on: Sequence[int] | None = None) -> None:
        """Stores the coverage. Runs from the lowest number in `rests_on` on are kept for good."""
        snapshot, verdict = self.recent.snapshot, self.recent.verdict
        oldest = [run.number for run in snapshot.runs[-1:]]
        if not verdict.state.healthy:
            oldest.append(verdict.last_green.number if verdict.last_green else 0)
        oldest += [self._stored.keep_from] if rests_on is None else rests_on
        coverage = self._lister.coverage = replace(self.coverage, keep_from=min(oldest, default=0))
        if coverage != self._stored:
            self._runs.save_coverage(self._name, coverage)
            self._stored = coverage

    def _note_what_is_missing(self, unread: set[int]) -> None:
        run = self.recent.verdict.run
        if run and run.id in unread:
            self.missing.add("jobs")
        lacks_attempts = run and run.provisional and run.attempt > 1 and not run.earlier
        if lacks_attempts or unread - {run and run.id}:
            self.missing.add("earlier_jobs")

    def _list_the_newest(
        self, with_launches: Callable[[Snapshot], Snapshot], routine: bool
    ) -> None:
        lister, snapshot = self._lister, self._lister.snapshot
        skip = routine and may_skip_unfiltered(self.coverage, snapshot)
        pages = runs.pages(self._api, lister.workflow_id)
        first = None if skip else next(pages)
        recent = first.value if first else []
        # A file that cannot be parsed has no triggers to go by, so its past runs stand in.
        known = [] if snapshot.file else [one.run for one in self._runs.window(self._name, 1)]
        seen = {run.event for run in (*known, *recent)}
        snapshot = replace(
            snapshot, events=snapshot.watch.events or default_events(snapshot.file, seen)
        )
        snapshot = with_launches(replace(snapshot, recent=tuple(recent)))
        self.recent.snapshot = lister.snapshot = snapshot
        self._follow_changes(snapshot)
        if first:
            lister.catch_up(pages, first)
        else:
            lister.follow_up(lister.read_filtered())

    def _read_called_workflows(self, catalog: Catalog) -> None:
        """They are read again only when a run starts or ends, so an idle pass asks for none."""
        snapshot = self.recent.snapshot
        if snapshot.file and any(job.calls for job in snapshot.file.jobs.values()):
            newest = [(one.run.id, one.run.finished) for one in self._runs.newest(self._name, 1)]
            called = kept_called(catalog, self._api, snapshot.file, snapshot.branch, newest)
            self.recent.snapshot = replace(snapshot, called=called)

    def _follow_changes(self, snapshot: Snapshot) -> None:
        """Mends what is stored after a change to the config, the file or the repository's name."""
        watch, lister, stored = snapshot.watch, self._lister, self._runs
        takes_inputs = bool(snapshot.file and snapshot.file.inputs)
        counted_by = digest(lister.workflow_id, snapshot.branch, snapshot.events, takes_inputs)
        chosen = (watch.jobs, watch.ignore_jobs, watch.must_run, watch.queued_limit)
        judged_by = digest(*chosen, list(occasional_work(snapshot)))
        before, home = self.coverage, snapshot.repository.url
        if counted_by != before.counted_by:
            rows = stored.since(self._name)
            ours = (r.run for r in rows if r.run.workflow_id == lister.workflow_id)
            kept = {run.id for run in ours if counts(run, snapshot)}
            stored.drop(self._name, [row.run.id for row in rows if row.run.id not in kept])
            if rows and all(row.run.workflow_id != lister.workflow_id for row in rows):
                # The old workflow may be private, and the new one not.
                stored.forget(self._name, with_its_workflow=True)
            elif not kept and not watch.owns(before.subjects):
                stored.forget(self._name)  # the failures are another branch's
            lister.coverage = Coverage(subjects=before.subjects)
        if (counted_by, judged_by) != (before.counted_by, before.judged_by):
            stored.judge_again(self._name, MOST_RUNS_OPENED)
        if before.home and before.home != home:
            stored.relink(self._name, before.home, home)
        lister.coverage = replace(
            self.coverage, counted_by=counted_by, judged_by=judged_by, home=home
        )
        if before.subjects != snapshot.subjects:  # at once, since the look may fail further on
            lister.coverage = replace(self.coverage, subjects=snapshot.subjects)
            stored.save_coverage(self._name, self.coverage)

    def _open_what_decides(self) -> None:
        batch = 4  # few at first, since each may settle the verdict
        while wanted := [
            run
            for run in runs_that_decide(self.recent.snapshot, self.recent.verdict)
            if run.id not in self._unreadable
        ]:
            for run in wanted[:batch]:
                try:
                    self.recent.open([run])
                except (Rejected, Unanswered):
                    if not self._can_do_without_jobs(run):
                        raise
                    self._unreadable.add(run.id)
            self.refresh()
            batch *= 2

    def _can_do_without_jobs(self, run: Run) -> bool:
        """Whether the run is red whatever its jobs say, and they have had their time to come."""
        snapshot, deciding = self.recent.snapshot, self.recent.verdict.run
        if run.conclusion not in FAILED or snapshot.watch.jobs or snapshot.watch.ignore_jobs:
            return False
        return (
            not deciding
            or run.id != deciding.id
            or snapshot.now - run.updated_at > PATIENCE_FOR_JOBS
        )

    def _needs_the_past(self) -> bool:
        """Whether the verdict or the open issue rests on runs that have not been listed."""
        snapshot, verdict = self.recent.snapshot, self.recent.verdict
        if self.coverage.listed_back:
            return False
        last = snapshot.reported.open_run
        # Version 0.2.0 kept the recent runs and the last green one, and nothing in between.
        long_red = not verdict.state.healthy and verdict.streak_length >= RECENT_RUNS
        if long_red or not verdict.last_green:
            return True
        return bool(last and last.number < snapshot.runs[-1].number)

    def _list_back(self) -> None:
        self._lister.list_back(self._history)
        self.refresh()  # which judges the older runs
        self._open_what_decides()

    def _open_the_hollow_streak(self) -> None:
        """Reads back to where it began, since a hollow run looks green until its jobs are read."""
        while self.recent.verdict.state is State.HOLLOW and (
            green := self.recent.verdict.last_green
        ):
            rows = self._runs.newest(self._name, MOST_RUNS_OPENED)
            older = [row for row in rows if row.run.number <= green.number and row.run.finished]
            unread = [row.run for row in older[:RECENT_RUNS] if not row.opened]
            unread = [run for run in unread if run.id not in self.recent.snapshot.opened]
            if not unread or unread[0].id != green.id or not self.open(unread, Detail.PAST):
                return
            self.refresh()

    def _recent_unopened(self) -> list[Run]:
        snapshot, verdict = self.recent.snapshot, self.recent.verdict
        recent = list(snapshot.runs[:RECENT_RUNS])
        selective = snapshot.watch.jobs or snapshot.watch.ignore_jobs
        if any(occasional_work(snapshot)):
            older = self._runs.newest(self._name, MOST_RUNS_OPENED)[RECENT_RUNS:]
            lately = (one for one in older if snapshot.now - one.run.created_at < OCCASIONAL_REACH)
            recent += [one.run for one in lately if not one.opened]
        elif selective and verdict.state is State.FAILING and verdict.last_green:
            # A red run may be green for the chosen jobs, and so end the streak.
            streak = self._runs.since(self._name, verdict.last_green.number)
            recent += [one.run for one in streak[RECENT_RUNS:MOST_RUNS_OPENED] if not one.opened]
        return [run for run in recent if run.finished and run.id not in snapshot.opened]

    def _allows(self, detail: Detail, count: int = 2) -> bool:
        return self._budget.allows(detail, self._api.credential.quota, count)
