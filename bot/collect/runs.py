"""Brings a watch's stored runs and jobs up to date, as far as it needs and the quota allows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from bot.collect.budget import Budget, Detail
from bot.collect.listing import Lister, may_skip_unfiltered
from bot.collect.window import Window
from bot.decide.facts import Facts, counts, default_events
from bot.decide.occasional import occasional_work
from bot.decide.reading import MOST_RUNS_OPENED, runs_that_decide, runs_to_show
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.launches.spending import with_spends
from bot.model.history import Coverage
from bot.model.records import digest
from bot.model.runs import FAILED, Run
from bot.model.verdict import State
from bot.model.watch import RECENT_RUNS
from bot.store import Store

# A red run whose jobs GitHub will not list is told without them, once it has been this long.
PATIENCE_FOR_JOBS = timedelta(minutes=15)
# How far back the jobs are read where some run only on one of several schedules.
OCCASIONAL_REACH = timedelta(days=8)


class RunCollector:
    """Serves one look at one watch. `window` has the facts and the verdict so far."""

    def __init__(
        self, api: Api, store: Store, facts: Facts, history: timedelta, budget: Budget
    ) -> None:
        assert facts.workflow
        self._api, self._store, self._history, self._budget = api, store, history, budget
        self._name, self._stored = facts.watch.name, store.runs.coverage(facts.watch.name)
        self._lister = Lister(api, store.runs, facts, facts.workflow.id, self._stored)
        self._unreadable: set[int] = set()
        self.window = Window(api, store, facts)
        self.missing: set[str] = set()  # as in Evidence

    @property
    def coverage(self) -> Coverage:
        return self._lister.coverage

    def read_the_verdict(self, *, routine: bool) -> None:
        """Reads all that the verdict rests on, whatever it costs."""
        self._list_the_newest(routine)
        self.refresh()
        if self.window.open_reruns():
            self.refresh()
        self._open_what_decides()
        if self._needs_the_past():
            self._list_back()
        if overdue := self.window.overdue_live_runs():
            self.window.open(overdue)
            self.refresh()
        self.save()

    def read_details(self) -> None:
        """Reads the jobs that the issue shows and then the recent past, as the budget allows."""
        facts, verdict = self.window.facts, self.window.verdict
        shown = runs_to_show(facts, verdict)
        stored = self._store.runs.by_id(self._name, [run.id for run in shown])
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
                self.window.open([run])
                read = True
            except (Rejected, Unanswered):  # a detail must never cost the issue
                self._unreadable.add(run.id)
                self._budget.refusals += 1
        return read

    def mark_deciding_run_outdated(self) -> None:
        """Takes the result away from the deciding run, which is a late one of an old commit."""
        deciding = self.window.verdict.run
        latest = next(run for run in self.window.facts.runs if deciding and run.id == deciding.id)
        self._store.runs.replace(self._name, run := replace(latest, outdated=True))
        self.window.forget_loaded(run)
        self.refresh()
        self._open_what_decides()

    def refresh(self) -> None:
        self.window.refresh(self.coverage)

    def save(self, rests_on: Sequence[int] | None = None) -> None:
        """Stores the coverage. Runs from the lowest number in `rests_on` on are kept for good."""
        facts, verdict = self.window.facts, self.window.verdict
        oldest = [run.number for run in facts.runs[-1:]]
        if not verdict.state.healthy:
            oldest.append(verdict.last_green.number if verdict.last_green else 0)
        oldest += [self._stored.keep_from] if rests_on is None else rests_on
        coverage = self._lister.coverage = replace(self.coverage, keep_from=min(oldest, default=0))
        if coverage != self._stored:
            self._store.runs.save_coverage(self._name, coverage)
            self._stored = coverage

    def _note_what_is_missing(self, unread: set[int]) -> None:
        run = self.window.verdict.run
        if run and run.id in unread:
            self.missing.add("jobs")
        lacks_attempts = run and run.provisional and run.attempt > 1 and not run.earlier
        if lacks_attempts or unread - {run and run.id}:
            self.missing.add("earlier_jobs")

    def _list_the_newest(self, routine: bool) -> None:
        lister, facts = self._lister, self._lister.facts
        skip = routine and may_skip_unfiltered(self.coverage, facts)
        pages = runs.pages(self._api, lister.workflow_id)
        first = None if skip else next(pages)
        recent = first.value if first else []
        # A file that cannot be parsed has no triggers to go by, so its past runs stand in.
        known = [] if facts.file else [one.run for one in self._store.runs.window(self._name, 1)]
        seen = {run.event for run in (*known, *recent)}
        facts = replace(facts, events=facts.watch.events or default_events(facts.file, seen))
        facts = with_spends(replace(facts, recent=tuple(recent)), self._store.journal, self._api)
        self.window.facts = lister.facts = facts
        self._follow_changes(facts)
        if first:
            lister.catch_up(pages, first)
        else:
            lister.follow_up(lister.read_filtered())

    def _follow_changes(self, facts: Facts) -> None:
        """Mends what is stored after a change to the config, the file or the repository's name."""
        watch, lister, stored = facts.watch, self._lister, self._store.runs
        takes_inputs = bool(facts.file and facts.file.inputs)
        counted_by = digest(lister.workflow_id, facts.branch, facts.events, takes_inputs)
        chosen = (watch.jobs, watch.ignore_jobs, watch.must_run, watch.queued_limit)
        judged_by = digest(*chosen, list(occasional_work(facts)))
        before, home = self.coverage, facts.repository.url
        if counted_by != before.counted_by:
            rows = stored.since(self._name)
            ours = (r.run for r in rows if r.run.workflow_id == lister.workflow_id)
            kept = {run.id for run in ours if counts(run, facts)}
            stored.drop(self._name, [row.run.id for row in rows if row.run.id not in kept])
            if rows and all(row.run.workflow_id != lister.workflow_id for row in rows):
                stored.forget(self._name)  # the old workflow may be private, and the new one not
                self._store.bisects.forget(self._name)
            lister.coverage = Coverage()
        if (counted_by, judged_by) != (before.counted_by, before.judged_by):
            stored.judge_again(self._name, MOST_RUNS_OPENED)
        if before.home and before.home != home:
            stored.relink(self._name, before.home, home)
        lister.coverage = replace(
            self.coverage, counted_by=counted_by, judged_by=judged_by, home=home
        )

    def _open_what_decides(self) -> None:
        batch = 4  # few at first, since each may settle the verdict
        while wanted := [
            run
            for run in runs_that_decide(self.window.facts, self.window.verdict)
            if run.id not in self._unreadable
        ]:
            for run in wanted[:batch]:
                try:
                    self.window.open([run])
                except (Rejected, Unanswered):
                    if not self._can_do_without_jobs(run):
                        raise
                    self._unreadable.add(run.id)
            self.refresh()
            batch *= 2

    def _can_do_without_jobs(self, run: Run) -> bool:
        """Whether the run is red whatever its jobs say, and they have had their time to come."""
        facts, deciding = self.window.facts, self.window.verdict.run
        if run.conclusion not in FAILED or facts.watch.jobs or facts.watch.ignore_jobs:
            return False
        return (
            not deciding or run.id != deciding.id or facts.now - run.updated_at > PATIENCE_FOR_JOBS
        )

    def _needs_the_past(self) -> bool:
        """Whether the verdict or the open issue rests on runs that have not been listed."""
        facts, verdict = self.window.facts, self.window.verdict
        if self.coverage.listed_back:
            return False
        issue, marker = facts.tracker.issue, facts.tracker.marker
        last = marker.run if marker and issue and issue.is_open else None
        # Version 0.2.0 kept the recent runs and the last green one, and nothing in between.
        long_red = not verdict.state.healthy and verdict.streak_length >= RECENT_RUNS
        if long_red or not verdict.last_green:
            return True
        return bool(last and last.number < facts.runs[-1].number)

    def _list_back(self) -> None:
        self._lister.list_back(self._history)
        self.refresh()  # which judges the older runs
        self._open_what_decides()

    def _open_the_hollow_streak(self) -> None:
        """Reads back to where it began, since a hollow run looks green until its jobs are read."""
        while self.window.verdict.state is State.HOLLOW and (
            green := self.window.verdict.last_green
        ):
            rows = self._store.runs.newest(self._name, MOST_RUNS_OPENED)
            older = [row for row in rows if row.run.number <= green.number and row.run.finished]
            unread = [row.run for row in older[:RECENT_RUNS] if not row.opened]
            unread = [run for run in unread if run.id not in self.window.facts.opened]
            if not unread or unread[0].id != green.id or not self.open(unread, Detail.PAST):
                return
            self.refresh()

    def _recent_unopened(self) -> list[Run]:
        facts, verdict = self.window.facts, self.window.verdict
        recent = list(facts.runs[:RECENT_RUNS])
        selective = facts.watch.jobs or facts.watch.ignore_jobs
        if any(occasional_work(facts)):
            older = self._store.runs.newest(self._name, MOST_RUNS_OPENED)[RECENT_RUNS:]
            lately = (one for one in older if facts.now - one.run.created_at < OCCASIONAL_REACH)
            recent += [one.run for one in lately if not one.opened]
        elif selective and verdict.state is State.FAILING and verdict.last_green:
            # A red run may be green for the chosen jobs, and so end the streak.
            streak = self._store.runs.since(self._name, verdict.last_green.number)
            recent += [one.run for one in streak[RECENT_RUNS:MOST_RUNS_OPENED] if not one.opened]
        return [run for run in recent if run.finished and run.id not in facts.opened]

    def _allows(self, detail: Detail, count: int = 2) -> bool:
        return self._budget.allows(detail, self._api.credential.quota, count)
