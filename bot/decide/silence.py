"""Notices that nothing ran, without crying wolf over GitHub's late schedules."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median_low

from bot.decide.facts import Facts
from bot.workflow import slots_after, slots_before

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


def silence(facts: Facts) -> Silence | None:
    first = next_due(facts)
    if not first or facts.now <= first[1] + facts.watch.grace:
        return None
    detail, due = first
    allowed = grace(facts)
    if (cutoff := facts.now - allowed) <= due:
        return None
    if detail == "interval" and (every := facts.watch.expect_every):
        return Silence(detail, due, due + (cutoff - due) // every * every, allowed)
    return Silence(detail, due, next(slots_before(facts.schedules, cutoff), due), allowed)


def next_due(facts: Facts) -> tuple[str, datetime] | None:
    """When the run after the newest is due, and by which rule. It may be in the past."""
    if not facts.workflow:
        return None
    # Enabling a workflow moves its updated_at, so the time that it was off is not held against it.
    # The schedule's runs keep the name that the default branch had when they ran.
    scheduled = (run for run in facts.recent if facts.schedules and run.event == "schedule")
    last = max([facts.workflow.updated_at, *(run.created_at for run in (*facts.runs, *scheduled))])
    due = []
    if slot := next(slots_after(facts.schedules, max(last, facts.schedule_since or last)), None):
        due.append(("slot", slot))
    if facts.watch.expect_every:
        due.append(("interval", last + facts.watch.expect_every))
    return min(due, key=lambda entry: entry[1], default=None)


def grace(facts: Facts) -> timedelta:
    if not (delays := _recent_delays(facts)):
        return facts.watch.grace
    worst = max(delays)
    # Where delays scatter or climb, the worst so far understates the next one.
    unrest = min(worst - median_low(delays), MARGIN)
    return max(facts.watch.grace, worst + MARGIN + unrest)


def _recent_delays(facts: Facts) -> list[timedelta]:
    """A run does not name its slot, so it is given the last one before it."""
    starts = [run.created_at for run in facts.runs if run.event == "schedule"]
    delays = [
        (slot, start - slot)
        for start in starts[:DELAYS_REMEMBERED]
        if (slot := next(slots_before(facts.schedules, start), None))
        and start - slot < LONGEST_DELAY
    ]
    # Against a changed schedule, older runs seem later than they were. They serve until it has run.
    current = [delay for slot, delay in delays if slot >= (facts.schedule_since or slot)]
    return current or [delay for _, delay in delays]
