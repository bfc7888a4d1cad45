"""One pass over one watch: rounds of look, plan and apply, until nothing is left to do."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.core.errors import BotError
from bot.core.writes import Purpose
from bot.database.locks import Lease
from bot.github.budget import Budget
from bot.github.posting import Poster, Unsettled
from bot.health.records import State
from bot.health.status import Action
from bot.issues.apply import Capped
from bot.issues.backlog import FILED_A_DAY, IN_BACKLOG
from bot.issues.collect import Depth
from bot.issues.lifecycle import CAPPED, is_old
from bot.launches.prepare import Preparer
from bot.numbers.collect import drop_former_sources
from bot.reconcile import summing_up
from bot.reconcile.apply import Applier, rehearse
from bot.reconcile.collect import Collector
from bot.reconcile.pace import Pace
from bot.reconcile.pull_requests import comment_on_pull_requests
from bot.reconcile.rounds import Round, plan_round
from bot.reconcile.summing_up import PassResult
from bot.reconcile.watch_store import StoredWatch
from bot.render.reasons import Hold
from bot.render.templates import Templates

# Enough for commands, a retry, a new issue, a few trials that GitHub refuses, and an ending.
MOST_ROUNDS = 8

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
        self,
        watch: Watch,
        stored: StoredWatch,
        lease: Lease,
        budget: Budget,
        *,
        dry_run: bool = False,
        has_its_turn: bool = True,
    ) -> PassResult:
        """One pass. An error ends up in the result's status, and is not raised.

        Unless the watch `has_its_turn`, trouble that belongs to the backlog is not filed.
        """
        return _Pass(self, watch, stored, lease, budget, has_its_turn).run(dry_run)


class _Pass:
    def __init__(
        self,
        parts: Reconciler,
        watch: Watch,
        stored: StoredWatch,
        lease: Lease,
        budget: Budget,
        has_its_turn: bool,
    ) -> None:
        self._parts, self._watch, self._stored, self._budget = parts, watch, stored, budget
        self._collector, self._store = parts.collector, parts.collector.store
        self._poster = Poster(self._store.journal, lease, parts.collector.clock)
        # So few watches cannot file more than a day's share of the backlog.
        self._has_its_turn = has_its_turn or len(parts.collector.watches) <= FILED_A_DAY
        self._notes, self._snooze = stored.notes, stored.snooze
        self._round: Round | None = None  # the latest, unless its reading failed
        self._actions: list[Action] = []
        self._tried: set[str] = set()  # the keys of launches; a pass tries each once
        self._setback: BotError | None = None

    def run(self, dry_run: bool) -> PassResult:
        error: BotError | None = None
        holds: list[Hold] = []
        try:
            try:
                self._loop(dry_run)
            except (Capped, Unsettled):  # what holds the issue back does not hold these
                self._comment_on_pull_requests(dry_run)
                raise
            self._comment_on_pull_requests(dry_run)
        except Capped:
            holds.append(CAPPED)
        except Unsettled as waiting:
            holds.append(Hold("unsettled", {"why": waiting}))
        except BotError as failure:
            error = failure
        except Exception as bug:  # one watch's trouble must not stop the others
            log.exception("%s: the pass crashed", self._watch.name)
            error = BotError(f"the bot crashed ({type(bug).__name__}); please report its log")
        last, actions, parts = self._round, self._actions, self._parts
        if not last:
            error, now = error or BotError("the pass was cut short"), self._collector.clock.now()
            return summing_up.failed(self._watch, self._stored, error, now, parts.pace(1), actions)
        collected, plan, error = last.collected, last.plan.with_holds(holds), error or self._setback
        speed = parts.pace(collected.api.credential.quota.share_left)
        result = summing_up.concluded(
            collected, plan, self._notes, actions, error, speed, self._budget, parts.templates
        )
        if parts.tells_chat and not dry_run:
            self._applier(last).tell_chat(self._stored, result.status, result.notes)
        return result

    def _loop(self, dry_run: bool) -> None:
        if not dry_run:
            drop_former_sources(self._store.numbers, self._watch)
        for number in range(MOST_ROUNDS):
            first = number == 0
            this = self._look_and_plan(first=first, with_commands=first and not dry_run)
            if not dry_run:
                self._applier(this).keep_findings()
                self._answer_commands(this)
            if first and self._needs_a_thorough_look(this):
                continue
            if dry_run:
                self._record(rehearse(this))
                return
            if not self._apply(this, is_last=number == MOST_ROUNDS - 1):
                return

    def _look_and_plan(self, *, first: bool, with_commands: bool) -> Round:
        """Only a pass's first look takes shortcuts."""
        depth = Depth.FRESH if self._stored.woken else Depth.ROUTINE
        self._round = None
        collected = self._collector.look(
            self._watch, self._notes, self._snooze, depth if first else Depth.THOROUGH, self._budget
        )
        self._notes = collected.notes
        of_backlog = is_old(collected.verdict.since, collected.notes.first_pass_at)
        self._round = plan_round(
            replace(collected, waits_its_turn=of_backlog and not self._has_its_turn),
            self._collector,
            self._parts.preparer,
            self._parts.templates,
            self._budget,
            with_commands=with_commands,
            with_trial=not any(action.kind == "probe" for action in self._actions),
        )
        self._setback = self._setback or self._round.setback
        return self._round

    def _answer_commands(self, this: Round) -> None:
        if this.plan.requests:
            self._record(self._applier(this).answer_commands())
            self._snooze = self._store.watches.get(self._watch.name).snooze

    def _needs_a_thorough_look(self, this: Round) -> bool:
        """Whether to read again without shortcuts: before a write, a silence or the backlog."""
        was = self._stored.status.state if self._stored.status else None
        newly_silent = this.collected.verdict.state is State.MISSED and was is not State.MISSED
        newly_waiting = IN_BACKLOG in this.plan.holds and not self._stored.notes.backlog_since
        return this.plan.writes or newly_silent or newly_waiting

    def _apply(self, this: Round, *, is_last: bool) -> bool:
        """Applies the plan up to the first write that outdates it, and returns whether one did."""
        plan, applier = this.plan, self._applier(this)
        untried = (one for one in plan.launches if one.key not in self._tried and not is_last)
        launch = next(untried, None)
        # Drafts are closed before their issue: after a lost database, only an open one is read.
        is_closing = plan.issue.move and plan.issue.move.kind == "close"
        if is_closing and plan.experiment.closes and not is_last:
            self._record(applier.advance_the_fix())
            return True
        # The issue tells of a retry once that is sent, but must have a trial before it is.
        if not launch or launch.purpose is Purpose.TRIAL:
            self._record(applier.show_results())
            self._record(applier.write_issue())
            self._notes = applier.notes_after()
        if launch:
            self._tried.add(launch.key)
            self._record(applier.launch(launch))
            return True
        if plan.experiment.advances_a_fix and not is_last:
            self._record(applier.advance_the_fix())
            return True
        if plan.experiment.winds_up and not is_last:
            self._record(applier.wind_up())
            return True
        return plan.opens_the_way_for_an_experiment

    def _comment_on_pull_requests(self, dry_run: bool) -> None:
        wanted, parts = self._watch.pull_requests.comment, self._parts
        since = (self._notes.comments_since or self._collector.clock.now()) if wanted else None
        if not dry_run:
            self._notes = replace(self._notes, comments_since=since)
        if since and self._round:
            notes = replace(self._notes, comments_since=since)
            collected = replace(self._round.collected, notes=notes)
            means = (self._collector, parts.templates, self._poster, self._budget)
            self._record(comment_on_pull_requests(collected, *means, dry_run=dry_run))

    def _applier(self, this: Round) -> Applier:
        parts, catalog = self._parts, self._collector.catalog
        means = (parts.templates, parts.preparer, self._collector.rules)
        return Applier(this, self._poster, self._store, catalog, *means)

    def _record(self, actions: Iterable[Action]) -> None:
        for action in actions:  # one by one, since the next may raise
            self._actions.append(action)
