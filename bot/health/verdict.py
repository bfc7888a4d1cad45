"""A watch's verdict: the first state that holds, and why."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from bot.core.durations import format_duration
from bot.core.runs import Job, Run
from bot.health.endings import Queue
from bot.health.history import history
from bot.health.jobs import decides, root_faults, spec_of, upstream_of
from bot.health.records import Outcome, State, Verdict, Wait
from bot.health.silence import silence
from bot.health.snapshot import Snapshot

CANCELLED_SLOTS = 2  # this many in a row are a fault, whoever cancelled them
IDLE_RUNS = 2  # this many in a row that did no work are worth a word


def assess(snapshot: Snapshot) -> Verdict:
    """The watch's state, from its workflow, its runs and the time."""
    by_runs = _by_runs(snapshot)
    worse = (
        _disabled(snapshot, by_runs)
        or _stuck(snapshot, by_runs)
        or (None if by_runs.state is State.STUCK else _missed(snapshot, by_runs))
    )
    return replace(worse, by_runs=by_runs) if worse else by_runs


def live_runs(snapshot: Snapshot, verdict: Verdict) -> list[Run]:
    """The unfinished runs that no later run has overtaken, oldest first."""
    floor = verdict.run.number if verdict.run else 0
    return [run for run in reversed(snapshot.runs) if not run.finished and run.number >= floor]


def _by_runs(snapshot: Snapshot) -> Verdict:
    outcomes = history(snapshot)
    conclusive = [outcome for outcome in outcomes if outcome.state]
    if not conclusive or not (state := conclusive[0].state):
        reason = _why_new(snapshot, outcomes) + _idle_since(outcomes)
        return Verdict(State.NEW, reason, history=outcomes)
    deciding = conclusive[0]
    green = state is State.PASSING
    streak = tuple(takewhile(lambda o: (o.state is State.PASSING) == green, conclusive))
    earlier = snapshot.earlier
    goes_on = len(streak) == len(conclusive) and (not earlier.streak or earlier.green == green)
    greens = (outcome.run for outcome in conclusive if outcome.state is State.PASSING)
    flaky = deciding.flaky and bool(deciding.run.earlier)
    reason = _why(snapshot, deciding) + (", after an attempt that failed" if flaky else "")
    return Verdict(
        state=state,
        reason=reason + _idle_since(outcomes),
        detail=deciding.detail,
        since=earlier.since if goes_on and earlier.since else streak[-1].run.created_at,
        latest_at=deciding.run.started_at,
        deciding=deciding,
        last_green=next(greens, earlier.last_green),
        streak=streak,
        streak_length=len(streak) + (earlier.streak if goes_on else 0),
        streak_is_longer=goes_on and earlier.open_ended,
        flaky=flaky,
        history=outcomes,
        waits=deciding.waits,
    )


def _disabled(snapshot: Snapshot, base: Verdict) -> Verdict | None:
    if snapshot.ended == "archived":
        return Verdict(State.DISABLED, f"{snapshot.repository.name} was archived", snapshot.ended)
    if snapshot.ended:
        return Verdict(State.DISABLED, f"the branch {snapshot.branch} was deleted", snapshot.ended)
    if not snapshot.workflow:
        reason = f"{snapshot.watch.workflow} was deleted or renamed"
        return Verdict(State.DISABLED, reason, "removed")
    if snapshot.workflow.state == "active":
        return None
    if snapshot.workflow.state == "disabled_inactivity":
        detail, reason = "inactivity", "GitHub disabled it after 60 days without activity"
    else:
        detail, reason = "manual", "a person disabled it, or never enabled it in this fork"
    at = snapshot.workflow.updated_at
    return replace(base, state=State.DISABLED, reason=reason, detail=detail, since=at, latest_at=at)


def _stuck(snapshot: Snapshot, base: Verdict) -> Verdict | None:
    def stuck(run: Run, detail: str, reason: str, waits: tuple[Wait, ...] = ()) -> Verdict:
        starts = [wait.since for wait in waits] or [run.started_at]
        if base.state is State.STUCK and base.since:
            starts.append(base.since)
        return replace(
            base,
            state=State.STUCK,
            reason=reason,
            detail=detail,
            since=min(starts),
            latest_at=run.started_at,
            stuck_run=run,
            waits=waits,
        )

    live = live_runs(snapshot, base)
    for run in live:
        if waits := _overdue(run, snapshot, base):
            reason = f"{_waiting(waits)} since {waits[0].since:%Y-%m-%d %H:%M} UTC"
            return stuck(run, "queued", reason, waits)
    for run in live:
        is_late = snapshot.now - run.started_at > (limit := snapshot.watch.running_limit)
        if is_late and not _waits_only_for_other_jobs(run, snapshot, base):
            reason = f"run {run.number} has not finished within {format_duration(limit)}"
            return stuck(run, "running", reason)
    cancelled = [
        outcome.run
        for outcome in takewhile(lambda o: not o.state and o.detail != "needless", base.history)
        if outcome.detail == "cancelled"
        and (outcome.run.event == "schedule" or snapshot.watch.expect_every)
    ]
    if len(cancelled) >= CANCELLED_SLOTS and base.state is not State.STUCK:
        reason = f"the last {len(cancelled)} runs were cancelled without a result"
        return replace(stuck(cancelled[0], "cancelled", reason), since=cancelled[-1].started_at)
    return None


def _jobs_that_matter(run: Run, snapshot: Snapshot) -> list[Job]:
    """The jobs that decide, and those that they need, which are listed before they are."""
    watch, file, jobs = snapshot.watch, snapshot.file, run.jobs or ()
    chosen = [job for job in jobs if decides(watch, job)]
    needed = upstream_of(chosen, file)

    def is_needed(job: Job) -> bool:
        spec = spec_of(job, file)
        return not chosen or bool(spec and spec.key in needed)

    return [job for job in jobs if decides(watch, job) or is_needed(job)]


def _waits_only_for_other_jobs(run: Run, snapshot: Snapshot, verdict: Verdict) -> bool:
    """Whether a live run's jobs that matter have ended, with no failure that would go untold."""
    ends = {job.conclusion for job in _jobs_that_matter(run, snapshot)}
    left = [spec_of(job, snapshot.file) for job in run.jobs or () if not job.conclusion]
    if None in ends or not (left and snapshot.file):
        return False
    # A job that matters may wait behind one of them, and is not listed until then.
    needed = {key for spec in snapshot.file.jobs.values() for key in spec.needs}
    if any(not spec or spec.calls or spec.key in needed for spec in left):
        return False
    if verdict.state is State.FAILING:  # a run that was told as stuck stays so until it ends
        return snapshot.reported.stuck_since != run.started_at
    return ends <= {"success", "skipped"}


def _overdue(run: Run, snapshot: Snapshot, verdict: Verdict) -> tuple[Wait, ...]:
    """The jobs that have waited too long for a runner, and that the verdict depends on."""
    watch, file, queue = snapshot.watch, snapshot.file, Queue(run, snapshot.file)
    # In a concurrency group, a run waits for the one before it.
    ahead = [r for r in snapshot.runs if r.finished and r.number == run.number - 1]
    ahead += [o.run for o in verdict.history if o.state and o.run.number < run.number][:1]
    let_through = [r.updated_at for r in ahead] if file and file.concurrency else []
    waits = (
        Wait(job, max([ready, *let_through]))
        for job in _jobs_that_matter(run, snapshot)
        if job.status == "queued" and (ready := queue.waiting_since(job))
    )
    # A job that the runs before left waiting has had no runner since then.
    earlier = next((o.carryover.waits for o in verdict.history if o.run.id == run.id), {})
    return tuple(
        replace(wait, since=earlier[wait.job.name].since) if wait.job.name in earlier else wait
        for wait in waits
        if snapshot.now - wait.since > watch.queued_limit
    )


def _missed(snapshot: Snapshot, base: Verdict) -> Verdict | None:
    if not (quiet := silence(snapshot, base)):
        return None
    what = f"run of {quiet.work}" if quiet.work else "run"
    reason = (
        f"no {what} since one was due at {quiet.first:%Y-%m-%d %H:%M} UTC"
        f" (grace {format_duration(quiet.grace)})"
    )
    return replace(
        base,
        state=State.MISSED,
        reason=reason,
        detail=quiet.detail,
        since=quiet.first,
        latest_at=quiet.latest,
        overdue_jobs=quiet.work,
    )


def _why(snapshot: Snapshot, deciding: Outcome) -> str:
    run = f"run {deciding.run.number}"
    if deciding.state is State.PASSING:
        return f"{run} passed"
    if deciding.state is State.HOLLOW:
        return f"{run} was green without {_some(deciding.lacking)}"
    if deciding.state is State.STUCK:
        return f"{run} was cancelled while {_waiting(deciding.waits)}"
    if deciding.detail == "no_jobs":
        return f"{run} could not start; its workflow file may be broken, or a policy bars it"
    faults = root_faults(deciding.endings, snapshot.file)
    return f"{run} failed" + (f" in {_some(c.job.name for c in faults)}" if faults else "")


def _idle_since(outcomes: tuple[Outcome, ...]) -> str:
    """Says so if the newest runs did no work. That may be meant, so it is no fault."""
    ended = (outcome for outcome in outcomes if outcome.detail not in ("live", "dropped"))
    idle = list(takewhile(lambda outcome: outcome.detail in ("skipped", "needless"), ended))
    if len(idle) < IDLE_RUNS:
        return ""
    what = " or ".join(sorted({_how_idle(outcome) for outcome in idle}))
    return f"; the last {len(idle)} runs {what}"


def _how_idle(outcome: Outcome) -> str:
    if outcome.detail == "needless":
        return "cancelled themselves"
    return "were skipped" if outcome.run.conclusion == "skipped" else "skipped the watched jobs"


def _why_new(snapshot: Snapshot, outcomes: tuple[Outcome, ...]) -> str:
    if outcomes and all(outcome.detail == "absent" for outcome in outcomes):
        return "no job of any run matches `jobs`; check the globs"
    return f"no {' or '.join(snapshot.events)} run on {snapshot.branch} has a result yet"


def _waiting(waits: tuple[Wait, ...]) -> str:
    labels = ", ".join(waits[0].job.labels)
    return f"{_some(wait.job.name for wait in waits)} waited for a runner [{labels}]"


def _some(names: Iterable[str]) -> str:
    first, *rest = names
    return f"{first} and {len(rest)} more" if rest else first
