"""One pass over one watch: collect, assess, plan and apply."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from bot.commands.collect import waiting_requests
from bot.commands.records import Request
from bot.commands.replies import results_to_show
from bot.config.watch import Watch
from bot.core.errors import BotError
from bot.database.locks import Lease
from bot.github.budget import Budget
from bot.github.errors import Unanswered
from bot.github.posting import Poster, Unsettled
from bot.health.records import State
from bot.health.status import Action
from bot.issues.apply import Capped
from bot.issues.collect import Depth
from bot.issues.lifecycle import CAPPED
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.launches.retries import prepare_retry
from bot.launches.retry_rules import Retry, Withheld, plan_retry
from bot.numbers.collect import drop_former_sources
from bot.reconcile import summing_up
from bot.reconcile.apply import Applier, Look, rehearse
from bot.reconcile.bisects import Bisector
from bot.reconcile.collect import Collected, Collector
from bot.reconcile.pace import Pace
from bot.reconcile.plan import make_plan
from bot.reconcile.summing_up import PassResult
from bot.reconcile.watch_store import Stored
from bot.render.reasons import Hold
from bot.render.templates import Templates

MOST_BISECT_STEPS = 4  # in one pass: commits that GitHub refuses, one probe, and the winding up

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reconciler:
    """Makes passes. The caller holds the watch's lock, and stores what comes of it."""

    collector: Collector
    preparer: Preparer
    templates: Templates
    pace: Callable[[float], Pace]  # by the share of the quota that is left
    tells_chat: bool = False

    def run(
        self, watch: Watch, stored: Stored, lease: Lease, budget: Budget, *, dry_run: bool = False
    ) -> PassResult:
        """One pass. An error ends up in the result's status, and is not raised."""
        return _Pass(self, watch, stored, lease, budget).run(dry_run)


class _Pass:
    def __init__(
        self, parts: Reconciler, watch: Watch, stored: Stored, lease: Lease, budget: Budget
    ) -> None:
        self._parts, self._watch, self._stored, self._budget = parts, watch, stored, budget
        self._collector, self._store = parts.collector, parts.collector.store
        poster = Poster(self._store.journal, lease, parts.collector.clock)
        catalog = parts.collector.catalog
        self._applier = Applier(poster, self._store, catalog, parts.templates, parts.preparer)
        self._memory, self._snooze = stored.notes, stored.snooze
        self._latest: Look | None = None
        self._actions: list[Action] = []
        self._setback: BotError | None = None  # an error that did not stop the pass

    def run(self, dry_run: bool) -> PassResult:
        error: BotError | None = None
        try:
            self._rehearse() if dry_run else self._act()
        except Capped:
            self._hold(CAPPED)
        except Unsettled as waiting:
            self._hold(Hold("unsettled", {"why": waiting}))
        except BotError as failure:
            error = failure
        except Exception as bug:  # one watch's trouble must not stop the others
            log.exception("%s: the pass crashed", self._watch.name)
            error = BotError(f"the bot crashed ({type(bug).__name__}); please report its log")
        look, actions, pace = self._latest, self._actions, self._parts.pace
        if not look:
            error, now = error or BotError("the pass was cut short"), self._collector.clock.now()
            return summing_up.failed(self._watch, self._stored, error, now, pace(1), actions)
        error = error or self._setback
        speed = pace(look.collected.api.credential.quota.share_left)
        result = summing_up.concluded(
            look, self._memory, actions, error, speed, self._budget, self._parts.templates
        )
        if self._parts.tells_chat and not dry_run:
            self._applier.tell_chat(look, self._stored, result.status, result.notes)
        return result

    def _act(self) -> None:
        drop_former_sources(self._store.numbers, self._watch)
        look = self._look(self._first_depth, commands=True)
        if look.plan.orders:
            self._record(self._applier.answer_orders(look))
            self._snooze = self._store.watches.get(self._watch.name).snooze
        if self._needs_a_second_look(look):
            look = self._look(Depth.THOROUGH)
        self._applier.settle_journal(look)
        if look.plan.retry:
            self._record(self._applier.send_retry(look))
            look = self._look(Depth.THOROUGH)
            self._applier.settle_journal(look)
        self._record(self._applier.show_results(look))
        self._write(look)
        options = self._watch.bisect
        if options and options.auto and self._has_done("open", "reopen", "adopt"):
            self._write(look := self._look(Depth.THOROUGH))
        for _ in range(MOST_BISECT_STEPS):
            if not (look.plan.step and look.plan.step.writes):
                break
            self._record(self._applier.take_step(look))
            self._write(look := self._look(Depth.THOROUGH))

    def _write(self, look: Look) -> None:
        self._applier.note_step(look)
        self._record(self._applier.write_issue(look))
        self._memory = self._applier.notes_after(look)

    def _rehearse(self) -> None:
        look = self._look(self._first_depth)
        self._record(
            rehearse(self._look(Depth.THOROUGH) if self._needs_a_second_look(look) else look)
        )

    def _look(self, depth: Depth, *, commands: bool = False) -> Look:
        """Collects, assesses and plans."""
        self._latest = None
        collected = self._collector.look(
            self._watch, self._memory, self._snooze, depth, self._budget
        )
        self._memory = collected.notes
        requests = self._requests(collected) if commands else ()
        retry = plan_retry(collected)
        prepared = self._prepared(retry, collected) if isinstance(retry, Retry) else None
        objection, launch = (prepared, None) if isinstance(prepared, Withheld) else (None, prepared)
        bisector = Bisector(collected, self._collector, self._parts.preparer)
        search = bisector.prospect(may_probe=not self._has_done("probe"))
        plan = make_plan(
            self._parts.templates,
            collected,
            requests,
            objection,
            search.step,
            results_to_show(collected, collected.api, collected.issue_api),
        )
        plan = replace(plan, holds=(*plan.holds, *search.holds))
        self._latest = Look(collected, plan, launch, search.launch)
        return self._latest

    def _requests(self, collected: Collected) -> tuple[Request, ...]:
        """The commands to answer. If they cannot be read they wait, and the issue does not."""
        try:
            return waiting_requests(
                collected, collected.api, collected.issue_api, self._store.journal
            )
        except Unanswered as error:
            self._setback = error
            return ()

    def _prepared(self, retry: Retry, collected: Collected) -> Launch | Withheld:
        preparer, journal = self._parts.preparer, self._store.journal
        return prepare_retry(
            retry, collected.snapshot, collected.verdict, collected.api, preparer, journal
        )

    @property
    def _first_depth(self) -> Depth:
        return Depth.FRESH if self._stored.woken else Depth.ROUTINE

    def _needs_a_second_look(self, look: Look) -> bool:
        """Whether to read again without shortcuts: before a write, and before calling it missed."""
        was = self._stored.status.state if self._stored.status else None
        newly_silent = look.collected.verdict.state is State.MISSED and was is not State.MISSED
        return look.plan.writes or newly_silent

    def _has_done(self, *kinds: str) -> bool:
        return any(action.kind in kinds for action in self._actions)

    def _record(self, actions: Iterable[Action]) -> None:
        for action in actions:  # one by one, since the next may raise
            self._actions.append(action)

    def _hold(self, hold: Hold) -> None:
        if look := self._latest:
            self._latest = replace(look, plan=replace(look.plan, holds=(*look.plan.holds, hold)))
