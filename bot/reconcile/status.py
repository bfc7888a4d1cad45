"""Sums a pass up as a status, and stores it with its activity and its notice."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.decide.lifecycle import CAPPED
from bot.decide.outcome import is_flaky
from bot.decide.pace import next_look, pace
from bot.github.errors import RateLimited
from bot.model.errors import BadInput, BotError
from bot.model.evidence import Evidence
from bot.model.status import Action, RunSummary, Status
from bot.model.verdict import State
from bot.model.watch import HISTORY, Watch
from bot.reconcile.bot import Bot
from bot.reconcile.observe import View
from bot.reconcile.plan import Plan
from bot.store.notices import Notice
from bot.store.watches import Activity, Stored
from bot.text.redact import clean
from bot.workflow import slots_after

log = logging.getLogger(__name__)


def concluded(
    bot: Bot, view: View, plan: Plan, actions: Sequence[Action], error: BotError | None
) -> Status:
    facts, verdict, issue = view.facts, view.verdict, view.memory.issue
    watch, evidence = facts.watch, plan.report.evidence
    quota = view.api.credential.quota
    speed = pace(bot.config.poll_interval, len(bot.config.watches), quota.share_left)
    due_at = next_look(facts, verdict, speed)
    if error or (plan.writes and not actions):
        due_at = min(due_at, facts.now + speed.expectant)
    capped = CAPPED in plan.holds and plan.may_write
    if capped or facts.tracker.summary_open:
        bot.summaries_due.add(watch.issue_repo.casefold())
    closing = any(action.kind == "close" for action in actions)
    run = verdict.stuck_run or verdict.run
    return Status(
        name=watch.name,
        repo=facts.repository.name,
        workflow=facts.workflow.file_name if facts.workflow else watch.workflow,
        state=verdict.state,
        reason=verdict.reason,
        checked_at=facts.now,
        read_at=facts.now,
        due_at=error.until if isinstance(error, RateLimited) else due_at,
        private=facts.repository.private or facts.tracker.repository.private,
        title=facts.workflow.name if facts.workflow else "",
        branch=facts.branch,
        issue_repo=facts.tracker.repository.name,
        flaky=verdict.flaky,
        since=verdict.since,
        next_slot=next(slots_after(facts.schedules, facts.now), None),
        snoozed_until=facts.snoozed_until,
        run_url=run.url if run else None,
        issue_url=issue.url if issue and (issue.is_open or closing) else None,
        runs=tuple(_summaries(view)),
        evidence=_without_steps(evidence),
        actions=tuple(actions),
        held=tuple(hold.reason for hold in plan.holds),
        error=clean(str(error or "")),
        exit_code=error.exit_code if error else 0,
        capped=_cause(view, evidence) if capped else "",
        memory=view.memory,
    )


def failed(bot: Bot, watch: Watch, before: Status | None, error: BotError) -> Status:
    """Unknown, with all that the last good pass had found."""
    now, message = bot.clock.now(), clean(str(error))
    speed = pace(bot.config.poll_interval, len(bot.config.watches))
    wait = speed.idle if isinstance(error, BadInput) else speed.expectant
    if before and before.state is not State.UNKNOWN:
        wait = speed.live  # most faults pass
    return replace(
        before or Status(watch.name, watch.repo, watch.workflow),
        state=State.UNKNOWN,
        reason=message,
        checked_at=now,
        due_at=error.until if isinstance(error, RateLimited) else now + wait,
        actions=(),
        held=(),
        error=message,
        exit_code=error.exit_code,
    )


def save(bot: Bot, stored: Stored, status: Status) -> None:
    before = stored.status
    if before and before.private and before.memory.subject not in ("", status.memory.subject):
        bot.store.watches.forget_activity(status.name)  # the watch's new subject may be public
    if bot.settings.notify_urls and (notice := _notice(stored.status, status)):
        bot.store.notices.add(notice)
    happened = [Activity(bot.clock.now(), *entry) for entry in _changes(stored.status, status)]
    bot.store.watches.save(status, stored.requested, happened)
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
            yield action.kind, action.reason
        elif action not in before.actions:
            yield "dry run", f"would {action.kind}: {action.title or action.reason}"
    yield from (("held", reason) for reason in status.held if reason not in before.held)
    if status.error and status.error != before.error:
        yield "error", status.error


def _notice(before: Status | None, status: Status) -> Notice | None:
    """Taken from the marker and not from the actions, so that a crash in between loses none."""
    issue, known = status.memory.issue, before.memory.issue if before else None
    if not issue or not issue.marker or not status.checked_at or issue.marker.news == "retried":
        return None
    told = issue.number, issue.marker.told
    if known and known.marker and (known.number, known.marker.told) == told:
        return None
    if not known and not status.actions and not (before and before.read_at and issue.is_open):
        return None  # old news, found with a new database
    key = f"{issue.url}:{issue.marker.told}"
    news, state = issue.marker.news, status.state.value
    return Notice(key, status.checked_at, news, status.name, state, status.reason, issue.url)


def _summaries(view: View) -> Iterator[RunSummary]:
    for run, outcome in zip(view.facts.runs[:HISTORY], view.verdict.history, strict=False):
        result = "live" if not run.finished else outcome.state or "undecided"
        unread_retry = run.attempt > 1 and not run.earlier and outcome.state is State.PASSING
        flaky = unread_retry or is_flaky(outcome, view.facts)
        yield RunSummary(run.id, run.number, run.url, run.created_at, result, run.attempt, flaky)


def _without_steps(evidence: Evidence) -> Evidence:
    """A status is written on every pass, so it keeps only the step that failed."""
    findings = tuple(
        replace(
            finding,
            jobs=tuple(
                replace(job, steps=tuple(s for s in job.steps if s.name == job.failed_step))
                for job in finding.jobs
            ),
        )
        for finding in evidence.findings
    )
    return replace(evidence, findings=findings)


def _cause(view: View, evidence: Evidence) -> str:
    """What the summary issue groups by: the state, a colon, and any cause that is known."""
    state, waits = view.verdict.state, view.verdict.waits
    if state is State.STUCK and waits:
        return f"{state}:{', '.join(waits[0].job.labels)}"
    return f"{state}:{''.join(evidence.signatures[:1])}"
