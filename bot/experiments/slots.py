"""When a trial makes way for the watch's scheduled runs. This is pure."""

from datetime import timedelta
from statistics import median

from bot.health.snapshot import Snapshot
from bot.render.reasons import Hold
from bot.workflow import slots_after, slots_before

LATE_START = timedelta(hours=1)  # for how long after a slot its run is waited for


def yields_to_a_slot(snapshot: Snapshot) -> Hold | None:
    """Why a trial should wait for a scheduled run, which needs the same runners."""
    now, took = snapshot.now, usual_duration(snapshot)
    last = next(slots_before(snapshot.schedules, now), None)
    slot = next(slots_after(snapshot.schedules, now), None)
    # Where a run barely fits between two slots, no time would be better than now.
    if not last or not slot or slot - last < 2 * (took + LATE_START):
        return None
    if now - last < LATE_START and all(run.created_at < last for run in snapshot.runs):
        slot = last
    elif now + took < slot:
        return None
    return Hold("trial_yields", {"slot": slot})


def usual_duration(snapshot: Snapshot) -> timedelta:
    """How long the watch's runs have lately taken."""
    ended = [run for run in snapshot.runs if run.finished][:5]
    seconds = [(run.updated_at - run.started_at).total_seconds() for run in ended]
    return timedelta(seconds=median(seconds or [0]))
