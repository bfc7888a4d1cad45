"""One pass over one watch, and a poll of many."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from bot.decide.lifecycle import CAPPED, Hold
from bot.github import issues
from bot.github.errors import GitHubError, Unanswered
from bot.model.errors import BotError, Refused
from bot.model.status import Action, Status
from bot.model.verdict import State
from bot.model.watch import Watch
from bot.reconcile import status as statuses
from bot.reconcile.bot import Bot
from bot.reconcile.commands import answer_commands
from bot.reconcile.dispatching.launch import send_retry
from bot.reconcile.evidence.diagnose import diagnose
from bot.reconcile.evidence.reports import Reports
from bot.reconcile.notify import send_notices
from bot.reconcile.observe import View, fill_history, observe
from bot.reconcile.plan import Plan, make_plan
from bot.reconcile.summary import update_summaries
from bot.reconcile.tracker import Depth, belongs, creation_key
from bot.reconcile.writing.apply import Capped, apply, rehearse
from bot.reconcile.writing.issue_writer import IssueWriter
from bot.reconcile.writing.posting import Unsettled
from bot.store import Lease
from bot.store.watches import Stored

WORKERS = 4
LOCK_WAIT = 180  # seconds that a command waits for a pass that is under way

log = logging.getLogger(__name__)


def poll(bot: Bot, watches: Sequence[Watch], *, dry_run: bool = False) -> list[Status]:
    """A pass over each, now. One that fails comes back with its error, and the rest go on."""

    def one(watch: Watch) -> Status:
        try:
            with bot.store.lock(watch.name, LOCK_WAIT) as lease:
                work = _Pass(bot, watch, lease, bot.store.watches.get(watch.name))
                status = work.run(dry_run)
                if not dry_run:
                    lease.check()
                    statuses.save(bot, work.stored, status)
                return status
        except BotError as error:
            return statuses.failed(bot, watch, None, error)

    bot.catalog.clear()
    with ThreadPoolExecutor(WORKERS) as workers:
        try:
            found = list(workers.map(one, watches))
        except KeyboardInterrupt:
            bot.github.transport.stopping.set()
            raise
    if not dry_run:
        update_summaries(bot)
        send_notices(bot)
        bot.store.prune()
    return found


def pass_if_due(bot: Bot, watch: Watch, *, dry_run: bool = False) -> Status | None:
    """None if another process has just made the pass. Raises Busy or StoreError."""
    with bot.store.lock(watch.name) as lease:
        stored = bot.store.watches.get(watch.name)
        if not stored.woken and stored.due_at and stored.due_at > bot.clock.now():
            return None
        work = _Pass(bot, watch, lease, stored)
        status = work.run(dry_run)
        if bot.github.transport.stopping.is_set() and status.error:
            return None  # cut short, which says nothing about the watch
        lease.check()  # the next holder's status is newer than this one
        statuses.save(bot, stored, status)
        if work.view and stored.status and not status.error:
            with suppress(GitHubError):
                fill_history(bot, work.view)
        return status


class _Pass:
    def __init__(self, bot: Bot, watch: Watch, lease: Lease, stored: Stored) -> None:
        self.bot, self.watch, self.lease, self.stored = bot, watch, lease, stored
        self.view: View | None = None
        self._plan: Plan | None = None
        self._reports: Reports | None = None
        self._snooze = stored.snooze
        self._actions: list[Action] = []

    def run(self, dry_run: bool) -> Status:
        error: BotError | None = None
        try:
            self._steps(dry_run)
        except Capped:
            self._hold(CAPPED)
        except Unsettled as waiting:
            self._hold(Hold(str(waiting)))
        except BotError as failure:
            error = failure
        except Exception as bug:  # one watch's trouble must not stop the others
            log.exception("%s: the pass crashed", self.watch.name)
            error = BotError(f"the bot crashed ({type(bug).__name__}); please report its log")
        if self.view and self._plan:
            return statuses.concluded(self.bot, self.view, self._plan, self._actions, error)
        error = error or BotError("the pass was cut short")
        failed = statuses.failed(self.bot, self.watch, self.stored.status, error)
        return replace(failed, actions=tuple(self._actions))

    def _steps(self, dry_run: bool) -> None:
        view, plan = self._look(Depth.FRESH if self.stored.woken else Depth.ROUTINE)
        if not dry_run and self._answer_commands(view):
            self._snooze = self.bot.store.watches.get(self.watch.name).snooze
            view, plan = self._look(Depth.THOROUGH)
        elif plan.writes or self._newly_silent(view):
            view, plan = self._look(Depth.THOROUGH)  # look twice before acting
        if dry_run:
            self._actions += rehearse(plan)
            return
        if plan.retry:
            retry, launch = plan.retry
            with suppress(Unanswered, Refused):  # the journal has it, and the issue will tell
                if send_retry(self.bot, self.lease, launch, retry.key):
                    self._actions.append(Action(retry.kind, retry.reason))
            view, plan = self._look(Depth.THOROUGH)
        writer = IssueWriter(self.bot, self.lease, view.issue_api, plan.report.facts.tracker)
        for action in apply(plan, writer):
            self._actions.append(action)
        if plan.may_write and (plan.move or plan.remark):
            self._remember_issue(view, plan)

    def _look(self, depth: Depth) -> tuple[View, Plan]:
        memory = self.view.memory if self.view else self.stored.memory
        self._plan = None
        self.view = view = observe(self.bot, self.watch, memory, self._snooze, depth)
        self._reports = self._reports or Reports(self.bot, view.api)
        evidence = diagnose(self.bot, view.api, view.verdict, view.facts.file, self._reports)
        self._plan = make_plan(self.bot, view, evidence)
        return view, self._plan

    def _answer_commands(self, view: View) -> bool:
        before = len(self._actions)
        for action in answer_commands(self.bot, self.lease, view):
            self._actions.append(action)
        return len(self._actions) > before

    def _newly_silent(self, view: View) -> bool:
        was = self.stored.status.state if self.stored.status else None
        return view.verdict.state is State.MISSED and was is not State.MISSED

    def _hold(self, hold: Hold) -> None:
        if self._plan:
            self._plan = replace(self._plan, holds=(*self._plan.holds, hold))

    def _remember_issue(self, view: View, plan: Plan) -> None:
        tracker = plan.report.facts.tracker
        number = tracker.issue.number if tracker.issue else None
        if plan.move and plan.move.kind == "open":
            key = creation_key(tracker.repository, self.watch.name, tracker.last_issue)
            if created := self.bot.store.journal.get(key):
                number = created.made
        with suppress(GitHubError):  # the next pass finds it all the same
            issue = issues.issue(view.issue_api, number) if number else None
            if issue and belongs(issue, self.watch.name):
                last = max(issue.number, view.memory.last_issue)
                self.view = replace(view, memory=replace(view.memory, issue=issue, last_issue=last))
