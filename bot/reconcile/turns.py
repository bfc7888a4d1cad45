"""Dates the changes of state that leave no trace in the runs, by the overview of the last pass."""

from dataclasses import replace
from datetime import datetime, timedelta

from bot.health.records import State
from bot.health.status import Overview, RecentChange
from bot.reconcile.recent import BY_RUNS, is_recent

_JUST_NOW = timedelta(days=1)  # a run that ended since then explains a change of state


def with_turn(overview: Overview, before: Overview, now: datetime) -> Overview:
    """Adds a change of state that left no trace in the runs, such as the end of a wait."""
    own = next((one for one in overview.changes if one.kind == "state"), None)
    if overview.state is State.NEW or (own and now - own.at <= _JUST_NOW):
        return overview
    if before.state is overview.state:
        oldest = min((run.number for run in overview.runs if run.result in BY_RUNS), default=0)
        # On a busy branch, the run at which it turned soon leaves the runs in hand.
        noted = (one for one in before.changes if one.kind == "state" and not (one.run and own))
        noted = (one for one in noted if not one.run or one.run <= oldest)
        turns = [one for one in noted if is_recent(one.at, now) and (not own or one.at > own.at)]
    elif before.state is State.UNKNOWN or (before.state.healthy and overview.state in BY_RUNS):
        turns = []  # the runs tell when that began, and it was not lately
    else:
        turns = [RecentChange("state", _turned_at(overview, before, now))]
    kept = (one for one in overview.changes if not (turns and one is own))
    return replace(overview, changes=(*kept, *turns))


def with_recovery(overview: Overview, before: Overview, now: datetime) -> Overview:
    """Dates `passing` from the end of a regression, a wait or a silence between green runs."""
    if overview.state is not State.PASSING:
        return overview
    unseen = before.state in (State.REGRESSED, State.STUCK, State.MISSED, State.DISABLED)
    at = _turned_at(overview, before, now) if unseen else before.recovered_at
    if not at or (overview.since and overview.since >= at):
        return overview
    return replace(overview, since=at, since_or_earlier=False, recovered_at=at)


def with_silence(overview: Overview, before: Overview) -> Overview:
    """Counts a time without runs as part of the trouble, if no run has passed since."""
    began = before.silent_since
    if before.state in (State.MISSED, State.DISABLED):
        began = began or before.since
    passes = (run for run in overview.runs if run.result == State.PASSING)
    if not began or any(run.created_at >= began for run in passes):
        return overview
    if overview.state.healthy and all(run.result != "live" for run in overview.runs):
        return overview  # only while a run is live has the trouble merely paused
    if not overview.state.healthy and began < (overview.unhealthy_since or overview.since or began):
        overview = replace(overview, unhealthy_since=began, unhealthy_or_earlier=False)
    return replace(overview, silent_since=began)


def _turned_at(overview: Overview, before: Overview, now: datetime) -> datetime:
    """Now or, after an absence of the bot's, when the first run came that had the new state."""
    if {before.state, overview.state} == {State.PASSING, State.REGRESSED}:
        ended = (run for run in before.runs if run.result != "live" or run.attempt > 1)
        measured = max((run.number for run in ended), default=0)
        alike = (r for r in overview.runs if measured < overview.numbers_turned_in <= r.number)
    else:
        newest = max((run.number for run in before.runs), default=0)
        alike = (r for r in overview.runs if r.number > newest and r.result == overview.state)
    at = min((run.created_at for run in alike), default=now)
    return at if now - at > _JUST_NOW else now
