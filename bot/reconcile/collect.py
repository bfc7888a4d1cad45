"""Takes one look at a watch: brings its stored history up to date, and assesses it."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import TypeVar

from bot.changes.collect import CommitReader
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BotError, Refused
from bot.core.runs import Job, Run
from bot.database.connection import Damaged
from bot.decisions.collect import read_offers, with_issue_states
from bot.decisions.keeping import standing
from bot.experiments.culprits import with_culprits
from bot.experiments.records import latest
from bot.failures.collect import EvidenceCollector
from bot.failures.evidence import Evidence
from bot.fleet.causes.collect import in_common, share_causes
from bot.fleet.causes.records import Common
from bot.github import refs
from bot.github.api import Api
from bot.github.budget import Budget, Detail, no_details
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.health.collect import RunCollector
from bot.health.overdue import with_what_explains_a_delay
from bot.health.records import State, Verdict
from bot.health.snapshot import Snapshot
from bot.health.status import Snooze
from bot.issues.collect import Depth
from bot.issues.records import PassNotes
from bot.launches.spending import with_spends
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport
from bot.numbers.collect import NumberCollector
from bot.numbers.records import Numbers
from bot.numbers.values import read_and_store_log
from bot.numbers.verdict import with_regressions
from bot.reconcile.collected import Collected
from bot.reconcile.plan_needs import with_what_a_plan_needs, with_what_fixes_need
from bot.reconcile.store import Store
from bot.reconcile.surroundings import look_around

LOCK_WAIT = 180  # seconds that a command waits for a pass that is under way

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Collector:
    github: GitHub
    catalog: Catalog
    store: Store
    clock: Clock
    rules: Rules
    history: timedelta  # how far back runs are kept
    watches: Collection[Watch] = ()  # all that the bot has

    def look(
        self,
        watch: Watch,
        notes: PassNotes,
        snooze: Snooze | None,
        depth: Depth,
        budget: Budget | None,
    ) -> Collected:
        """Reads the watch, under its lock. With no budget it reads the verdict and no evidence."""
        parts = (self.github, self.catalog, self.store, self.clock)
        collected = look_around(*parts, watch, notes, snooze, depth)
        collected = replace(collected, only_watch=len(self.watches) <= 1)
        if not collected.snapshot.workflow:
            return collected
        try:
            return self._look_at_runs(collected, depth, budget)
        except Damaged:
            log.warning("%s: its stored history is damaged, and is read again", watch.name)
            self.store.runs.forget(watch.name)
            return self._look_at_runs(collected, depth, budget)

    def look_now(
        self, watch: Watch, depth: Depth = Depth.FRESH, budget: Budget | None = None
    ) -> Collected:
        """The same outside a pass, for a command. It takes the lock itself."""
        with self.store.lock(watch.name, LOCK_WAIT):
            stored = self.store.watches.get(watch.name)
            if stored.is_of_another_subject(watch):
                raise Refused(
                    f"{watch.name} now watches something else;"
                    " run `bot poll` first, which replaces its stored history"
                )
            return self.look(watch, stored.notes, stored.snooze, depth, budget)

    def _look_at_runs(self, collected: Collected, depth: Depth, budget: Budget | None) -> Collected:
        collector = self._read_the_verdict(collected, depth, budget)
        if budget:
            if not collector.recent.verdict.state.healthy and not collected.tracker.is_open:
                budget.hurry()
            collected = _with_tracking_issues(collected)
            collected = replace(collected, evidence=self._evidence(collected, collector, budget))
            collected = _with_standing_decisions(collected, budget)
        # A regression stays open even if the config no longer has any `metrics`.
        if collected.watch.metrics or collected.tracker.open_regressions:
            collected = replace(collected, numbers=self._numbers(collected, collector, budget))
        if budget:
            collected = self._with_culprits(collected)
            needed = [] if collected.numbers.rests_on is None else [collected.numbers.rests_on]
            collector.save([*collected.evidence.rests_on, *needed])
            collected = self._with_what_is_common(collected, budget)
        snapshot, verdict = collector.recent.snapshot, collector.recent.shown()
        verdict = with_regressions(
            verdict, collected.watch.public(collected.numbers), collected.tracker.open_regressions
        )
        crowded = collector.coverage.crowded
        collected = replace(collected, snapshot=snapshot, verdict=verdict, crowded=crowded)
        collected = with_what_fixes_need(collected, self.catalog, depth)
        return with_what_a_plan_needs(collected, self.catalog)

    def _read_the_verdict(
        self, collected: Collected, depth: Depth, budget: Budget | None
    ) -> RunCollector:
        api, marker, experiment = collected.api, collected.tracker.marker, latest(collected)
        trials = experiment.run_ids if experiment else ()
        awaited = experiment.awaited_write(collected.snapshot.repository.id) if experiment else None

        def with_launches(snapshot: Snapshot) -> Snapshot:
            return with_spends(snapshot, marker, trials, awaited, self.store.journal, api)

        collector = RunCollector(
            api, self.store, collected.snapshot, self.history, budget or no_details()
        )
        collector.read_the_verdict(with_launches, self.catalog, routine=depth is Depth.ROUTINE)
        while self._is_outdated(collector.recent.snapshot, collector.recent.verdict, api):
            collector.mark_deciding_run_outdated()
        recent, means = collector.recent, (self.github, self.catalog, api, self.watches)
        explained = with_what_explains_a_delay(recent.snapshot, recent.verdict, *means)
        if explained is not recent.snapshot:
            recent.snapshot = explained
            collector.refresh()
        return collector

    def _evidence(self, collected: Collected, collector: RunCollector, budget: Budget) -> Evidence:
        api, store, rules, refusals = collected.api, self.store, self.rules, budget.refusals

        def read_log(run: Run, job: Job, before: JobReport | None) -> JobReport:
            now = collected.snapshot.now
            return read_and_store_log(api, store, collected.watch, run, job, rules, now, before)

        collector.read_details()
        evidence = EvidenceCollector(
            api, store, rules, collector, budget, read_log, collected.in_force
        )
        name = collected.watch.name
        return _unless_it_crashes(
            lambda: evidence.collect(refusals),
            lambda: replace(
                store.evidence.get(name), findings=(), later_findings=(), unfinished=True
            ),
            name,
        )

    def _with_culprits(self, collected: Collected) -> Collected:
        """Stores what bisects have shown with the evidence, where every page and list reads it."""
        revised, name, store = with_culprits(collected), collected.watch.name, self.store
        # Storing says that all runs so far were taken in, so it waits until that is true.
        if revised.evidence != collected.evidence and not store.evidence.is_behind(name):
            store.evidence.put(name, revised.evidence, collected.evidence)
        if revised.numbers != collected.numbers and store.numbers.oldest_unjudged(name) is None:
            store.numbers.put(name, revised.numbers, {})
        return revised

    def has_more_in_common(self, collected: Collected) -> bool:
        """Whether other watches' passes have changed what this one shares since that look."""
        return self._in_common(collected) != collected.common

    def _in_common(self, collected: Collected) -> Common | None:
        marker, private = collected.tracker.marker, collected.tracker.repository.private
        told = marker.common if marker else None
        return in_common(
            self.store,
            self.watches,
            collected.snapshot,
            collected.evidence,
            collected.causes,
            told,
            private,
        )

    def _with_what_is_common(self, collected: Collected, budget: Budget) -> Collected:
        collected = replace(
            collected, causes=tuple(share_causes(self.store, collected.watch, collected.evidence))
        )
        common, quota = self._in_common(collected), collected.api.credential.quota
        told = collected.tracker.marker.common if collected.tracker.marker else None
        # When hundreds of watches break at once, the edits that link them wait for spare quota.
        if common != told and collected.causes and not budget.allows(Detail.PRESENT, quota):
            common = told
        return replace(collected, common=common)

    def _numbers(
        self, collected: Collected, collector: RunCollector, budget: Budget | None
    ) -> Numbers:
        if not budget:
            return self.store.numbers.get(collected.watch.name)
        marker = collected.tracker.marker
        told, accepted = collected.tracker.open_regressions, marker.accepted if marker else ()
        numbers = NumberCollector(
            collected.api, self.store, self.rules, collector, budget, told, accepted
        )
        name = collected.watch.name
        problems = ("the bot crashed while reading them; please report its log",)
        return _unless_it_crashes(
            numbers.collect, lambda: replace(self.store.numbers.get(name), problems=problems), name
        )

    def _is_outdated(self, snapshot: Snapshot, verdict: Verdict, api: Api) -> bool:
        """Whether the deciding run is a red one of a commit that a green run had left behind."""
        run, green = verdict.run, verdict.last_green
        if not run or not green or verdict.state is not State.FAILING or verdict.streak_length > 1:
            return False
        found = CommitReader(api, no_details()).compare(green.sha, run.sha, None)
        # Where the branch itself was set back to that commit, the run is not late.
        behind = bool(found and found.status == "behind")
        return behind and refs.branch_tip(api, snapshot.branch) != run.sha


def _with_tracking_issues(collected: Collected) -> Collected:
    """Notes which of the issues that track failures have been closed. Only an issue can tell so."""
    if collected.verdict.state.healthy and not collected.tracker.is_open:
        return collected
    apis, now = (collected.api, collected.issue_api), collected.snapshot.now
    return replace(collected, decisions=tuple(with_issue_states(collected.decisions, *apis, now)))


def _with_standing_decisions(collected: Collected, budget: Budget) -> Collected:
    """Keeps the decisions that still stand, and finds the issues that could track a failure."""
    api, evidence, now = collected.issue_api, collected.evidence, collected.snapshot.now
    collected = replace(collected, decisions=standing(collected.decisions, evidence, now))
    if collected.verdict.state.healthy and not collected.tracker.is_open:
        return collected
    may_read = partial(budget.allows, Detail.PAST, api.credential.quota)
    offers = read_offers(api, collected.watch.name, evidence.failures, now, may_read)
    return replace(collected, offers=offers)


def _unless_it_crashes(read: Callable[[], T], last_known: Callable[[], T], watch: str) -> T:
    """Reads a detail. A bug or a lack of memory in that must not cost the watch its issue."""
    try:
        return read()
    except BotError:
        raise
    except Exception:
        log.exception("%s: a detail could not be read, so what was known before stands", watch)
        return last_known()
