"""Makes passes under each watch's lock, and stores what comes of them."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.config.watch import Watch
from bot.core.errors import BotError
from bot.database.locks import Lease
from bot.github.budget import Budget, Detail
from bot.health.status import Status
from bot.reconcile import backlog, summing_up
from bot.reconcile.collect import LOCK_WAIT
from bot.reconcile.dry_run_cap import within_the_cap
from bot.reconcile.passes import Reconciler
from bot.reconcile.scratch import sparing_the_history
from bot.reconcile.summary import SummaryKeeper
from bot.reconcile.summing_up import PassResult
from bot.reconcile.watch_store import StoredWatch
from bot.service.watch_set import WatchSet
from bot.service.workers import MOST_THREADS, PassLimiter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PassRunner:
    """Runs passes, for `bot poll` and for the daemon."""

    reconciler: Reconciler
    summaries: SummaryKeeper
    watches: WatchSet
    config: Path
    _summaries_due: set[str] = field(default_factory=set)  # issue repositories, noted by passes
    _in_backlog: set[str] = field(default_factory=set)  # watches that passes have found waiting
    _turns: set[str] = field(default_factory=set)  # those that may leave the backlog now

    def poll(self, watches: Sequence[Watch], *, dry_run: bool = False) -> list[Status]:
        """Makes a pass over each watch, and a second over those whose details had to wait.

        A watch that fails comes back with its error, and the rest go on.
        """
        collector = self.reconciler.collector
        collector.catalog.clear()
        self._turns.clear()
        waiting = {watch.name for watch in watches}

        def first(watch: Watch) -> PassResult:
            waiting.discard(watch.name)
            return self._pass_now(watch, Budget(waiting.__len__, len(watches)), dry_run)

        def again(watch: Watch, before: PassResult) -> Status:
            if before.status.error or dry_run or not before.collected:
                return before.status
            if not before.left_unread and not collector.has_more_in_common(before.collected):
                return before.status
            budget = Budget.unhurried()
            if not budget.allows(Detail.PRESENT, before.collected.api.credential.quota):
                return before.status
            status = self._pass_now(watch, budget, dry_run).status
            if status.error:  # the urgent work is done, and details can wait
                return before.status
            issue_url = status.issue_url or before.status.issue_url
            return replace(
                status, actions=before.status.actions + status.actions, issue_url=issue_url
            )

        turns = PassLimiter()
        with ThreadPoolExecutor(MOST_THREADS) as threads:
            try:
                results = list(threads.map(turns.taken_for(first), watches))
                if dry_run:
                    results = list(within_the_cap(results, self.reconciler.templates))
                results = self._with_the_backlog(watches, results, dry_run)
                statuses = list(threads.map(turns.taken_for(again), watches, results))
            except KeyboardInterrupt:
                collector.github.transport.stopping.set()
                raise
        if not dry_run:
            self.update_summaries()
        return statuses

    def pass_if_due(
        self, watch: Watch, budget: Budget, *, dry_run: bool = False
    ) -> PassResult | None:
        """Makes a pass, unless another process has just made it. Raises Busy or StoreError."""
        collector = self.reconciler.collector
        with collector.store.lock(watch.name) as lease:
            stored = collector.store.watches.get(watch.name).about(watch)
            if not stored.woken and stored.due_at and stored.due_at > collector.clock.now():
                return None
            result = self._run(watch, stored, lease, budget, dry_run)
            if collector.github.transport.stopping.is_set() and result.status.error:
                return None  # cut short, which says nothing about the watch
            lease.check()  # the next holder's status is newer than this one
            self._save(watch, stored, result)
            return result

    def update_summaries(self) -> None:
        """Updates the summary issue wherever a pass has met the cap, or has seen it open."""
        for repo in sorted(self._summaries_due):
            self._summaries_due.discard(repo)
            try:
                if filing := [w for w in self.watches if w.issue_repo.casefold() == repo]:
                    self.summaries.update(filing)
            except BotError as error:
                self._summaries_due.add(repo)
                log.warning("the summary issue of %s: %s", repo, error)

    def give_turns(self) -> None:
        """Wakes the watches that may now leave the backlog, if a pass has found any waiting."""
        if not self._in_backlog:
            return
        self._in_backlog.clear()
        collector = self.reconciler.collector
        turns = backlog.turns(collector.store.watches, list(self.watches), collector.clock.now())
        self._in_backlog.update(turns)  # so that more turns are sought once these are taken
        self._turns.intersection_update(turns)
        self._turns.update(turns)
        collector.store.watches.wake(turns)

    def _with_the_backlog(
        self, watches: Sequence[Watch], results: list[PassResult], dry_run: bool
    ) -> list[PassResult]:
        """The results after the watches whose turn it is have been filed, which comes last."""
        waiting = [w for w, one in zip(watches, results, strict=True) if one.notes.backlog_since]
        if not waiting:
            return results
        collector, polled = self.reconciler.collector, {one.status.name: one for one in results}
        now = collector.clock.now()
        turns = backlog.turns(collector.store.watches, list(self.watches), now, polled)
        self._turns.update(turns)
        filing = [watch for name in turns for watch in waiting if watch.name == name]
        # The others of the same repositories may meet the cap now, and belong in the summary.
        repos = {watch.issue_repo.casefold() for watch in filing if not dry_run}
        others = [w for w in waiting if w.name not in turns and w.issue_repo.casefold() in repos]
        for watch in (*filing, *others):
            result = self._pass_now(watch, Budget.unhurried(), dry_run)
            done = () if dry_run else polled[watch.name].status.actions
            status = replace(result.status, actions=done + result.status.actions)
            polled[watch.name] = replace(result, status=status)
        return list(polled.values())

    def _run(
        self, watch: Watch, stored: StoredWatch, lease: Lease, budget: Budget, dry_run: bool
    ) -> PassResult:
        has_its_turn = watch.name in self._turns
        self._turns.discard(watch.name)
        real = self.reconciler.collector
        with sparing_the_history(real, watch) if dry_run else nullcontext(real) as collector:
            return replace(self.reconciler, collector=collector).run(
                watch, stored, lease, budget, dry_run=dry_run, has_its_turn=has_its_turn
            )

    def _pass_now(self, watch: Watch, budget: Budget, dry_run: bool) -> PassResult:
        collector = self.reconciler.collector
        try:
            with collector.store.lock(watch.name, LOCK_WAIT) as lease:
                stored = collector.store.watches.get(watch.name).about(watch)
                result = self._run(watch, stored, lease, budget, dry_run)
                if not dry_run:
                    lease.check()
                    self._save(watch, stored, result)
                return result
        except BotError as error:
            speed = self.reconciler.pace(1)
            return summing_up.failed(watch, StoredWatch(), error, collector.clock.now(), speed)

    def _save(self, watch: Watch, stored: StoredWatch, result: PassResult) -> None:
        collector = self.reconciler.collector
        ours = str(self.config.absolute())
        configs = (*(path for path in result.notes.configs if path != ours), ours)[-2:]
        result = replace(result, notes=replace(result.notes, configs=configs))
        summing_up.save(collector.store.watches, stored, result, collector.clock.now())
        if result.notes.backlog_since:
            self._in_backlog.add(watch.name)
        if result.concerns_the_summary:
            self._summaries_due.add(watch.issue_repo.casefold())
