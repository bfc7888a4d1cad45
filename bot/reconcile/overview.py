"""Makes a watch's overview: what the pages and the report show of it. This is pure."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from bot.core.runs import RECENT_RUNS, Run
from bot.health.endings import Queue
from bot.health.records import State, Verdict, Wait
from bot.health.status import Overview, RunnerWait, RunSummary, Trouble
from bot.issues.assessment import Assessment
from bot.numbers.verdict import with_regressions
from bot.reconcile.recent import recent_changes, with_late_passes
from bot.workflow import WorkflowFile, slots_after

MOST_WAITS = 20  # of one watch


def overview_of(shown: Assessment) -> Overview:
    """Give it a public assessment, since anyone may see an overview."""
    snapshot, verdict = shown.snapshot, shown.verdict
    present, *others = _troubles(shown)
    overview = Overview(
        state=verdict.state,
        reason=verdict.reason,
        title=snapshot.workflow.name if snapshot.workflow else "",
        branch=snapshot.branch,
        since=present.since,
        since_or_earlier=present.since_or_earlier,
        numbers_turned_in=shown.numbers.turned_in,
        next_slot=next(slots_after(snapshot.schedules, snapshot.now), None),
        snoozed_until=snapshot.snoozed_until,
        cause=(cause := _leading_cause(shown)),
        failure=_failure_with(cause, shown),
        runs=tuple(_summaries(shown)),
        changes=recent_changes(shown, present.since),
        also=tuple(others),
        subjects=snapshot.subjects,
        waits=tuple(
            RunnerWait(wait.job.name, wait.job.url, wait.job.labels, wait.since, _busy(wait, shown))
            for wait in verdict.waits[:MOST_WAITS]
            if verdict.state is State.STUCK
        ),
    )
    by_runs = verdict.by_runs or verdict
    streak = [] if by_runs.state.healthy else [_across_late_passes(by_runs)]
    starts = [(one.since, one.since_or_earlier) for one in (*streak, *others) if one.since]
    if not starts or (present.since and min(starts)[0] >= present.since):
        return overview
    return replace(overview, unhealthy_since=min(starts)[0], unhealthy_or_earlier=min(starts)[1])


def _troubles(shown: Assessment) -> Iterator[Trouble]:
    """The present state with its own age, and then each other trouble that it hides."""
    verdict = shown.verdict
    by_runs = verdict.by_runs or verdict
    is_of_the_streak = (verdict.state, verdict.since) == (by_runs.state, by_runs.since)
    yield _own(by_runs) if is_of_the_streak else _whole(verdict)
    if by_runs.state not in (verdict.state, State.PASSING, State.NEW):
        yield _own(by_runs)
    # A run that got no runner has mended nothing.
    ran = tuple(one for one in by_runs.streak if one.state is not State.STUCK)
    if by_runs.state is State.STUCK and ran and (state := ran[0].state):
        how = "failed" if state is State.FAILING else "was green, but hollow"
        reason = f"run {ran[0].run.number} {how}"
        since = by_runs.since if ran[-1] is by_runs.streak[-1] else ran[-1].run.created_at
        yield _own(replace(by_runs, state=state, reason=reason, streak=ran, since=since))
    if verdict.state is not State.REGRESSED and shown.numbers.regressions:
        yield _whole(with_regressions(Verdict(State.PASSING, ""), shown.numbers, None))


def _whole(verdict: Verdict) -> Trouble:
    """The trouble as the verdict dates it. A bad streak counts whole, whatever its states."""
    open_ended = verdict.streak_is_longer and not verdict.by_runs
    return Trouble(verdict.state, verdict.reason, verdict.since, open_ended)


def _across_late_passes(verdict: Verdict) -> Trouble:
    """The trouble, dated as if no run had passed on a re-run that outlasted the next run."""
    trouble, skipped = _whole(verdict), False
    for outcome, is_late in with_late_passes(verdict):
        skipped |= is_late
        if outcome.state is State.PASSING and not is_late:
            return trouble
        if skipped and not is_late:
            trouble = replace(trouble, since=outcome.run.created_at)
    may_be_older = skipped and verdict.history[-1].run.number > 1
    return replace(trouble, since_or_earlier=True) if may_be_older else trouble


def _own(verdict: Verdict) -> Trouble:
    """The trouble, dated from the first of the runs in a row that had this very state."""
    if verdict.state is State.PASSING and verdict.streak_length == len(verdict.streak):
        starts = (one.run.started_at if one.flaky else one.run.created_at for one in verdict.streak)
        return replace(_whole(verdict), since=min(starts, default=verdict.since))
    alike = list(takewhile(lambda one: one.state is verdict.state, verdict.streak))
    if 0 < len(alike) < len(verdict.streak):
        return Trouble(verdict.state, verdict.reason, alike[-1].run.created_at)
    return _whole(verdict)


def _busy(wait: Wait, shown: Assessment) -> tuple[str, ...]:
    """The runners that a live run has had at work since that wait began."""
    live = (run for run in shown.snapshot.runs if run.is_live(shown.snapshot.now))
    jobs = (job for run in live for job in run.jobs or () if job.runner)
    return tuple(
        sorted({j.runner for j in jobs if not j.completed_at or j.completed_at > wait.since})
    )


def _leading_cause(shown: Assessment) -> str:
    """The error of the leading failure, or else the deciding run's first cause."""
    if shown.verdict.state.healthy:
        return ""
    lead, findings = shown.evidence.lead, shown.evidence.findings
    causes = [one.diagnosis.cause.text for one in findings if one.diagnosis.cause]
    if lead and (lead.ran or lead.is_trouble):
        causes.insert(0 if lead.ran else len(causes), lead.symptom.cause)
    return next(filter(None, causes), "")


def _failure_with(cause: str, shown: Assessment) -> str:
    """The id of the failure that has this error, the leading one if that does."""
    legs = ((one.id, leg) for one in shown.evidence.failures for leg in one.legs)
    fitting = [(its_id, leg) for its_id, leg in legs if cause and leg.symptom.cause == cause]
    return max(fitting, key=lambda one: one[1] is shown.evidence.lead)[0] if fitting else ""


def _summaries(shown: Assessment) -> Iterator[RunSummary]:
    snapshot, verdict = shown.snapshot, shown.verdict
    stuck = verdict.stuck_run.id if verdict.stuck_run else None
    for run, outcome in zip(snapshot.runs[:RECENT_RUNS], verdict.history, strict=False):
        result = "live" if not run.finished else outcome.state or "undecided"
        waiting = _waiting_since(run, snapshot.file) if run.is_live(snapshot.now) else None
        facts = (run.id, run.number, run.url, run.created_at, result, run.attempt, outcome.flaky)
        is_stuck = run.id == stuck and not run.finished
        while_live = () if run.finished else (outcome.state, _longest_ended_wait(run))
        yield RunSummary(*facts, waiting, is_stuck, *while_live)


def _longest_ended_wait(run: Run) -> float | None:
    waits = (job.started_at - job.created_at for job in run.jobs or () if job.runner)
    return max((max(one.total_seconds(), 0) for one in waits), default=None)


def _waiting_since(run: Run, file: WorkflowFile | None) -> datetime | None:
    """When a live run began to wait for a runner. Its jobs are read only once it is overdue."""
    if run.jobs is None:
        return run.started_at if run.status == "queued" else None
    queue = Queue(run, file)
    waits = (queue.waiting_since(job) for job in run.jobs if job.status == "queued")
    return min(filter(None, waits), default=None)
