"""Sums a pass up as a status, an overview and notes, and stores them with its activity."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.config.watch import Watch
from bot.core.errors import BadFile, BadInput, BotError
from bot.core.redact import clean
from bot.github.budget import Budget
from bot.github.errors import RateLimited
from bot.health.records import State
from bot.health.status import Action, Overview, Status
from bot.health.status_store import Activity
from bot.issues.backlog import IN_BACKLOG
from bot.issues.lifecycle import CAPPED
from bot.issues.records import PassNotes
from bot.reconcile.collected import Collected
from bot.reconcile.overview import overview_of
from bot.reconcile.pace import Pace, next_look
from bot.reconcile.plan import Plan
from bot.reconcile.turns import with_recovery, with_silence, with_turn
from bot.reconcile.watch_store import StoredWatch, WatchStore
from bot.render.templates import Templates

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PassResult:
    status: Status
    overview: Overview
    notes: PassNotes
    collected: Collected | None = None  # None if GitHub could not be read
    left_unread: bool = False  # details had to wait for quota or time

    @property
    def concerns_the_summary(self) -> bool:
        return bool(self.collected and (self.notes.capped or self.collected.tracker.summary_open))


def concluded(
    collected: Collected,
    plan: Plan,
    notes: PassNotes,
    actions: Sequence[Action],
    error: BotError | None,
    speed: Pace,
    budget: Budget,
    templates: Templates,
) -> PassResult:
    """The result of a pass that could read GitHub, though a write may have failed."""
    snapshot, verdict, issue = collected.snapshot, collected.verdict, notes.issue
    # With the issue as the pass has left it, since a command can come as soon as it is open.
    due_at = next_look(
        replace(snapshot, reported=replace(collected.tracker, issue=issue).reported), verdict, speed
    )
    holds = [snapshot.watch.public(hold) for hold in plan.holds]
    try:
        held = tuple(hold.words(templates) for hold in holds)
    except BadFile as fault:  # the writes are made, so the rest of the result must not be lost
        held, error = tuple(hold.words() for hold in holds), error or fault
    experiment = plan.experiment.record
    if error or (plan.writes and not actions) or (experiment and not experiment.wound_up):
        due_at = min(due_at, snapshot.now + speed.expectant)
    if budget.out_of_time:
        due_at = min(due_at, snapshot.now + speed.live)
    closing = any(action.kind == "close" for action in actions)
    run = None if verdict.state is State.MISSED else verdict.stuck_run or verdict.run
    status = Status(
        name=snapshot.watch.name,
        repo=snapshot.repository.name,
        workflow=snapshot.workflow.file_name if snapshot.workflow else snapshot.watch.workflow,
        state=verdict.state,
        reason=verdict.reason,
        flaky=verdict.flaky,
        run_url=run.url if run else None,
        issue_url=issue.url if issue and (issue.is_open or closing) else None,
        private=snapshot.repository.private or collected.tracker.repository.private,
        quoted_logs=snapshot.watch.quotes_logs,
        checked_at=snapshot.now,
        read_at=snapshot.now,
        due_at=error.until if isinstance(error, RateLimited) else due_at,
        actions=tuple(actions),
        held=held,
        error=clean(str(error or "")),
        exit_code=error.exit_code if error else 0,
        bisect=experiment.status if experiment else None,
        fix=experiment.fix_status if experiment else None,
        subjects=snapshot.subjects,
    )
    notes = _with_what_waits(notes, collected, plan)
    pins = snapshot.watch.public(collected.pins)
    overview = replace(overview_of(collected.public), pins=pins, lacks_issue=not issue)
    return PassResult(status, overview, notes, collected, left_unread=budget.refusals > 0)


def _with_what_waits(notes: PassNotes, collected: Collected, plan: Plan) -> PassNotes:
    """Notes whether the watch belongs in the summary issue, and whether in the backlog."""
    is_capped, is_held = CAPPED in plan.holds and plan.may_write, IN_BACKLOG in plan.holds
    # An open summary keeps the backlog too, or it would close and reopen each day.
    is_listed = is_capped or (is_held and collected.tracker.summary_open)
    waits = is_held or (is_capped and collected.waits_its_turn)
    return replace(
        notes,
        capped=_cause_to_group_by(collected) if is_listed else "",
        backlog_since=collected.verdict.since if waits else None,
    )


def failed(
    watch: Watch,
    stored: StoredWatch,
    error: BotError,
    now: datetime,
    speed: Pace,
    actions: Sequence[Action] = (),
) -> PassResult:
    """The result of a pass that could not read GitHub. What the last good one found is kept."""
    before, message = stored.status, clean(str(error))
    wait = speed.idle if isinstance(error, BadInput) else speed.expectant
    if before and before.state is not State.UNKNOWN:
        wait = speed.live  # most faults pass
    status = replace(
        before or Status(watch.name, watch.repo, watch.workflow, subjects=(watch.subject,)),
        state=State.UNKNOWN,
        reason=message,
        checked_at=now,
        due_at=error.until if isinstance(error, RateLimited) else now + wait,
        actions=tuple(actions),
        held=(),
        error=message,
        exit_code=error.exit_code,
    )
    return PassResult(status, stored.overview, stored.notes)


def save(watches: WatchStore, stored: StoredWatch, result: PassResult, now: datetime) -> None:
    """Stores the result, and logs what has changed since the pass before."""
    before, status = stored.status, result.status
    if not result.collected and (latest := watches.get(status.name).status) and latest.private:
        status = replace(status, private=True)  # the pass may have hidden it before it failed
    # The watch may have another subject, a public place for its issue, or no longer quote its logs.
    moved = before and before.private and stored.notes.subject not in ("", result.notes.subject)
    if moved or not before or (before.quoted_logs and not status.quoted_logs):
        watches.forget_activity(status.name)
    happened = [Activity(now, *entry) for entry in _changes(before, status)]
    overview = with_turn(result.overview, stored.overview, now)
    overview = with_silence(with_recovery(overview, stored.overview, now), stored.overview)
    watches.save(status, overview, result.notes, stored.requested, happened)
    for entry in happened:
        level = logging.WARNING if entry.kind in ("error", "held") else logging.INFO
        extra = {"watch": status.name, "kind": entry.kind}
        log.log(level, "%s: %s: %s", status.name, entry.kind, entry.text, extra=extra)


def _changes(before: Status | None, status: Status) -> Iterator[tuple[str, str]]:
    before = before or Status(status.name, status.repo, status.workflow)
    if status.state is not State.UNKNOWN and status.state is not before.state:
        yield "state", f"{status.state}: {status.reason}"
    for action in status.actions:
        if not action.body:
            yield action.kind, clean(action.reason)
        elif action not in before.actions:
            yield "dry run", f"would {action.kind}: {action.title or action.reason}"
    yield from (("held", reason) for reason in status.held if reason not in before.held)
    if status.error and status.error != before.error:
        yield "error", status.error


def _cause_to_group_by(collected: Collected) -> str:
    """What the summary issue groups by: the state, a colon, and any cause that is known."""
    state, waits = collected.verdict.state, collected.verdict.waits
    if state is State.STUCK and waits:
        return f"{state}:{', '.join(waits[0].job.labels)}"
    return f"{state}:{''.join(collected.evidence.signatures[:1])}"
