"""Judges a watch's runs in order, since a run's meaning can depend on the runs before it."""

from dataclasses import replace
from datetime import timedelta

from bot.core.runs import Run
from bot.health.jobs import root_faults
from bot.health.occasional import last_done
from bot.health.outcome import faults_that_stand, judge, superseded_waits
from bot.health.records import Carryover, Outcome, State, SummedWait, Wait
from bot.health.snapshot import Snapshot
from bot.workflow import stands_for

Unproven = tuple[tuple[str, str], ...]  # as in Carryover


def history(snapshot: Snapshot) -> tuple[Outcome, ...]:
    """The outcome of each loaded run, newest first.

    A run with a stored result is not judged again. The others are judged by their jobs if those
    are loaded, and else by their conclusion.
    """
    outcomes = []
    carryover = snapshot.carryover
    for run in reversed(snapshot.runs):
        if stored := snapshot.results.get(run.id):
            attempt = next((one for one in run.earlier if one.attempt == stored.attempt), run)
            outcome = Outcome(
                attempt,
                stored.state,
                stored.detail,
                removed=stored.removed,
                flaky=stored.flaky,
                carryover=stored.carryover,
            )
        else:
            outcome = _judged_after(carryover, run, snapshot)
        outcomes.append(outcome)
        carryover = outcome.carryover
    return tuple(reversed(outcomes))


def skipped_again(unproven: Unproven, run: Run) -> Unproven:
    """Those of the failed jobs and steps that this run skipped, and so did not prove mended."""
    ran = {job.name: job for job in run.jobs or () if job.conclusion != "skipped"}
    skipped = {job.name for job in run.jobs or () if job.conclusion == "skipped"}

    def was_skipped(name: str, step: str) -> bool:
        if job := ran.get(name):
            return {one.conclusion for one in job.steps if one.name == step} == {"skipped"}
        return name in skipped or any(stands_for(other, name) for other in skipped)

    return tuple(entry for entry in unproven if was_skipped(*entry))


def _judged_after(before: Carryover, run: Run, snapshot: Snapshot) -> Outcome:
    attempts = [
        judge(attempt, snapshot) for attempt in (run, *(() if run.outdated else run.earlier))
    ]
    outcome = next((attempt for attempt in attempts if attempt.state), attempts[0])
    waits, unproven = before.waits, before.unproven
    if outcome.detail in ("cancelled", "needless"):
        outcome, waits = _with_waits_summed(outcome, waits, snapshot)
    elif outcome.state:
        outcome, waits = _with_waits_continued(outcome, waits)
    outcome, failed_unjudged = _with_lasting_faults(outcome, before.failed_unjudged, snapshot)
    if outcome.state is State.PASSING or outcome.detail == "absent":
        outcome = _held_against(unproven, outcome)
    if outcome.state:
        failed = [fault.job for fault in root_faults(outcome.endings, snapshot.file)]
        failed += [wait.job for wait in outcome.waits]
        anew = ((job.name, job.failed_step or "") for job in failed)
        unproven = tuple(dict.fromkeys((*skipped_again(unproven, outcome.run), *anew)))
    if run.attempt > 1 and not run.earlier:  # not read yet; people seldom re-run a green run
        failed_before = True
    else:
        older = (one for one in attempts if one.run.attempt < outcome.run.attempt)
        failed_before = any(one.state is State.FAILING for one in older)
    return replace(
        outcome,
        flaky=failed_before and outcome.state is State.PASSING,
        carryover=Carryover(
            unproven, waits, last_done(run, before.last_done, snapshot), failed_unjudged
        ),
    )


def _with_waits_summed(
    cancelled: Outcome, before: dict[str, SummedWait], snapshot: Snapshot
) -> tuple[Outcome, dict[str, SummedWait]]:
    """Adds a superseded run's waits to those before it, and calls it stuck if they are too long.

    On a busy branch no one run waits long for an offline runner, but their waits add up.
    """
    summed, too_long = {}, []
    for wait in superseded_waits(cancelled.run, snapshot):
        so_far = before.get(wait.job.name, SummedWait(wait.since, timedelta()))
        total = so_far.total + ((wait.job.completed_at or wait.since) - wait.since)
        summed[wait.job.name] = SummedWait(so_far.since, total)
        if total >= snapshot.watch.queued_limit:
            too_long.append(Wait(wait.job, so_far.since))
    if too_long:
        cancelled = replace(cancelled, state=State.STUCK, detail="starved", waits=tuple(too_long))
    return cancelled, summed


def _with_waits_continued(
    outcome: Outcome, before: dict[str, SummedWait]
) -> tuple[Outcome, dict[str, SummedWait]]:
    """Dates each wait from the first of the runs in a row in which its job got no runner."""
    summed, waits = {}, []
    for wait in outcome.waits:
        since = before[wait.job.name].since if wait.job.name in before else wait.since
        summed[wait.job.name] = SummedWait(since, (wait.job.completed_at or since) - since)
        waits.append(replace(wait, since=since))
    return replace(outcome, waits=tuple(waits)), summed


def _with_lasting_faults(
    outcome: Outcome, before: tuple[str, ...], snapshot: Snapshot
) -> tuple[Outcome, tuple[str, ...]]:
    """Calls a cancelled run failing if a job failed in it, and in the cancelled run before it.

    On a busy branch no run may ever end. Scheduled runs that never end are `stuck` instead.
    """
    run = outcome.run
    if outcome.state or outcome.detail != "cancelled" or run.event == "schedule":
        return outcome, () if outcome.state else before
    faults = tuple(faults_that_stand(run, snapshot))
    if any(fault.job.name in before for fault in faults):
        outcome = replace(outcome, state=State.FAILING, detail="jobs", endings=faults)
    passed = {job.name for job in run.jobs or () if job.conclusion == "success"}
    failed = (*before, *(fault.job.name for fault in faults))
    return outcome, tuple(name for name in dict.fromkeys(failed) if name not in passed)


def _held_against(unproven: Unproven, green: Outcome) -> Outcome:
    """Takes a green run's result away if it skipped what had failed."""
    if not unproven or not green.run.jobs:
        return green
    if skipped_again(unproven, green.run):
        return Outcome(green.run, None, "unproven")
    present = {job.name for job in green.run.jobs}
    removed = tuple(dict.fromkeys(name for name, _ in unproven if name not in present))
    return replace(green, state=State.PASSING, removed=removed) if removed else green
