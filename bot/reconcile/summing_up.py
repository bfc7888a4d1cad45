"""Sums a pass up as a status, an overview and a memory, and stores them with its activity."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.collect.budget import Budget
from bot.collect.collector import View
from bot.decide.endings import Queue
from bot.decide.lifecycle import CAPPED
from bot.decide.pace import Pace, next_look
from bot.decide.recent import recent_changes, with_recovery, with_turn
from bot.github.errors import RateLimited
from bot.model.errors import BadInput, BotError
from bot.model.failures import grouped
from bot.model.runs import Run
from bot.model.status import Action, Memory, Overview, RunSummary, Status
from bot.model.verdict import State
from bot.model.watch import RECENT_RUNS, Watch
from bot.reconcile.apply import Look
from bot.store.watches import Activity, Stored, Watches
from bot.text.redact import clean
from bot.workflow import WorkflowFile, slots_after

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PassResult:
    status: Status
    overview: Overview
    memory: Memory
    view: View | None = None  # None if GitHub could not be read
    left_unread: bool = False  # details had to wait for quota or time

    @property
    def concerns_the_summary(self) -> bool:
        return bool(self.view and (self.memory.capped or self.view.facts.tracker.summary_open))


def concluded(
    look: Look,
    memory: Memory,
    actions: Sequence[Action],
    error: BotError | None,
    speed: Pace,
    budget: Budget,
) -> PassResult:
    """The result of a pass that could read GitHub, though a write may have failed."""
    view, plan, issue = look.view, look.plan, memory.issue
    facts, verdict = view.facts, view.verdict
    # With the issue as the pass has left it, since a command can come as soon as it is open.
    due_at = next_look(replace(facts, tracker=replace(facts.tracker, issue=issue)), verdict, speed)
    bisect = plan.step.bisect if plan.step else None
    if error or (plan.writes and not actions) or (bisect and not bisect.wound_up):
        due_at = min(due_at, facts.now + speed.expectant)
    if budget.out_of_time:
        due_at = min(due_at, facts.now + speed.live)
    closing = any(action.kind == "close" for action in actions)
    run = None if verdict.state is State.MISSED else verdict.stuck_run or verdict.run
    status = Status(
        name=facts.watch.name,
        repo=facts.repository.name,
        workflow=facts.workflow.file_name if facts.workflow else facts.watch.workflow,
        state=verdict.state,
        reason=verdict.reason,
        flaky=verdict.flaky,
        run_url=run.url if run else None,
        issue_url=issue.url if issue and (issue.is_open or closing) else None,
        private=facts.repository.private or facts.tracker.repository.private,
        checked_at=facts.now,
        read_at=facts.now,
        due_at=error.until if isinstance(error, RateLimited) else due_at,
        actions=tuple(actions),
        held=tuple(hold.reason for hold in plan.holds),
        error=clean(str(error or "")),
        exit_code=error.exit_code if error else 0,
        bisect=bisect.standing if bisect else None,
    )
    capped = _cause_to_group_by(view) if CAPPED in plan.holds and plan.may_write else ""
    memory = replace(memory, capped=capped)
    return PassResult(status, _overview(view), memory, view, left_unread=budget.refusals > 0)


def failed(
    watch: Watch,
    stored: Stored,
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
        before or Status(watch.name, watch.repo, watch.workflow),
        state=State.UNKNOWN,
        reason=message,
        checked_at=now,
        due_at=error.until if isinstance(error, RateLimited) else now + wait,
        actions=tuple(actions),
        held=(),
        error=message,
        exit_code=error.exit_code,
    )
    return PassResult(status, stored.overview, stored.memory)


def save(watches: Watches, stored: Stored, result: PassResult, now: datetime) -> None:
    """Stores the result, and logs what has changed since the pass before."""
    before, status = stored.status, result.status
    if before and before.private and stored.memory.subject not in ("", result.memory.subject):
        watches.forget_activity(status.name)  # the watch's new subject may be public
    happened = [Activity(now, *entry) for entry in _changes(before, status)]
    overview = with_turn(result.overview, stored.overview, now)
    overview = with_recovery(overview, stored.overview, now)
    watches.save(status, overview, result.memory, stored.requested, happened)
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


def _overview(view: View) -> Overview:
    facts, verdict = view.facts, view.verdict
    by_runs = verdict.state in (State.FAILING, State.HOLLOW, State.PASSING)
    return Overview(
        state=verdict.state,
        reason=verdict.reason,
        title=facts.workflow.name if facts.workflow else "",
        branch=facts.branch,
        since=verdict.since,
        since_or_earlier=by_runs and verdict.streak_is_longer,
        next_slot=next(slots_after(facts.schedules, facts.now), None),
        snoozed_until=facts.snoozed_until,
        cause=_leading_cause(view) if facts.watch.issue.logs else "",
        runs=tuple(_summaries(view)),
        changes=recent_changes(
            verdict, view.evidence, facts.runs, facts.now, quoting=facts.watch.issue.logs
        ),
    )


def _leading_cause(view: View) -> str:
    """The error of the newest open failure, or else the deciding run's commonest cause."""
    if view.verdict.state is not State.FAILING:
        return ""
    failing = (one for one in view.evidence.failures if one.is_open and one.ran and not one.allowed)
    causes = [group.lead.symptom.cause for group in grouped(failing)[:1]]
    causes += [one.diagnosis.cause.text for one in view.evidence.findings if one.diagnosis.cause]
    return next(filter(None, causes), "")


def _summaries(view: View) -> Iterator[RunSummary]:
    for run, outcome in zip(view.facts.runs[:RECENT_RUNS], view.verdict.history, strict=False):
        result = "live" if not run.finished else outcome.state or "undecided"
        waiting = _waiting_since(run, view.facts.file) if run.is_live(view.facts.now) else None
        yield RunSummary(
            run.id, run.number, run.url, run.created_at, result, run.attempt, outcome.flaky, waiting
        )


def _waiting_since(run: Run, file: WorkflowFile | None) -> datetime | None:
    """When a live run began to wait for a runner. Its jobs are read only once it is overdue."""
    if run.jobs is None:
        return run.started_at if run.status == "queued" else None
    queue = Queue(run, file)
    waits = (queue.waiting_since(job) for job in run.jobs if job.status == "queued")
    return min(filter(None, waits), default=None)


def _cause_to_group_by(view: View) -> str:
    """What the summary issue groups by: the state, a colon, and any cause that is known."""
    state, waits = view.verdict.state, view.verdict.waits
    if state is State.STUCK and waits:
        return f"{state}:{', '.join(waits[0].job.labels)}"
    return f"{state}:{''.join(view.evidence.signatures[:1])}"
