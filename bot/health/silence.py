"""Notices that nothing ran, without crying wolf over GitHub's late schedules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from statistics import median_low

from bot.core.runs import Run
from bot.health.occasional import CHOSEN, OccasionalWork, occasional_work
from bot.health.records import Verdict
from bot.health.snapshot import Snapshot
from bot.workflow import Schedule, slots_after, slots_before

DELAYS_REMEMBERED = 14
MARGIN = timedelta(hours=2)
# Beyond this, a run belongs to a schedule that has since been changed.
LONGEST_DELAY = timedelta(hours=24)


@dataclass(frozen=True)
class Silence:
    detail: str  # "slot" or "interval"
    first: datetime  # when the first run that did not come was due
    latest: datetime  # and the latest one that is past its grace
    grace: timedelta
    work: str = ""  # the jobs that did not run, if other runs did come


@dataclass(frozen=True)
class Due:
    """When the next run is due, and by which rule."""

    detail: str  # as in Silence
    at: datetime
    schedules: tuple[Schedule, ...] = ()
    work: str = ""


def silence(snapshot: Snapshot, verdict: Verdict) -> Silence | None:
    """The runs that are due and have not come within their grace, if there are any."""
    due = next_due(snapshot, verdict)
    if not due or snapshot.now <= due.at + snapshot.watch.grace:
        return None
    allowed = grace(snapshot)
    if (cutoff := snapshot.now - allowed) <= due.at:
        return None
    if due.detail == "interval" and (every := snapshot.watch.expect_every):
        latest = due.at + (cutoff - due.at) // every * every
    else:
        latest = next(slots_before(due.schedules, cutoff), due.at)
    return Silence(due.detail, due.at, latest, allowed, due.work)


def next_due(snapshot: Snapshot, verdict: Verdict) -> Due | None:
    """When the run after the newest is due. That may be in the past."""
    if not snapshot.workflow:
        return None
    # Enabling a workflow moves its updated_at, so the time that it was off is not held against it.
    enabled = snapshot.workflow.updated_at
    # The schedule's runs keep the name that the default branch had when they ran.
    scheduled = (run for run in snapshot.recent if snapshot.schedules and run.event == "schedule")
    last = max([enabled, *(run.created_at for run in (*snapshot.runs, *scheduled))])
    due = list(_due_after(last, snapshot.schedules, snapshot))
    done = verdict.history[0].carryover.last_done if verdict.history else {}
    for work in occasional_work(snapshot):
        if work.key in done:
            since = max(enabled, done[work.key])
            if snapshot.on_time_at and work.key != CHOSEN:
                since = max(since, snapshot.on_time_at - snapshot.watch.grace)
            due += _occasional_due(work, since, snapshot)
    return min(due, key=lambda one: one.at, default=None)


def _due_after(
    last: datetime, schedules: tuple[Schedule, ...], snapshot: Snapshot
) -> Iterator[Due]:
    if slot := next(slots_after(schedules, max(last, snapshot.schedule_since or last)), None):
        yield Due("slot", slot, schedules)
    if snapshot.watch.expect_every:
        yield Due("interval", last + snapshot.watch.expect_every)


def _occasional_due(work: OccasionalWork, last: datetime, snapshot: Snapshot) -> Iterator[Due]:
    """When the work is due again: once each of its schedules has had a slot, or by interval."""
    name = ", ".join(snapshot.watch.jobs) if work.key == CHOSEN else work.key
    dues = (due for one in work.schedules for due in _due_after(last, (one,), snapshot))
    if slots := [due for due in dues if due.detail == "slot"]:
        yield replace(max(slots, key=lambda due: due.at), work=name)
    if work.key == CHOSEN:
        yield from (replace(due, work=name) for due in _due_after(last, (), snapshot))


def grace(snapshot: Snapshot) -> timedelta:
    """How late a run may be: the watch's own figure, widened by the delays seen lately."""
    least = max(snapshot.watch.grace, snapshot.delay_elsewhere)
    if not (delays := _recent_delays(snapshot)):
        return least
    worst = max(delays)
    # Where delays scatter or climb, the worst so far understates the next one.
    unrest = min(worst - median_low(delays), MARGIN)
    return max(least, worst + MARGIN + unrest)


def scheduled_runs(snapshot: Snapshot) -> list[Run]:
    """The runs whose delays are remembered, newest first."""
    return [run for run in snapshot.runs if run.event == "schedule"][:DELAYS_REMEMBERED]


def _recent_delays(snapshot: Snapshot) -> list[timedelta]:
    """How late the last runs were. A run names no slot, so it is given the last one before it."""
    return [
        run.created_at - slot
        for run in scheduled_runs(snapshot)
        for schedules in [snapshot.former_schedules.get(run.id, snapshot.schedules)]
        if (slot := next(slots_before(schedules, run.created_at), None))
        and run.created_at - slot < LONGEST_DELAY
    ]
