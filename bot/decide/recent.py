"""What has changed in a watch within the last day, for the morning's first look."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.model.evidence import Evidence
from bot.model.failures import Failure, Sighting, grouped
from bot.model.numbers import Regression
from bot.model.runs import Run
from bot.model.status import Overview, RecentChange
from bot.model.verdict import State, Verdict
from bot.text.sparkline import figure

RECENT = timedelta(days=1)
_BY_RUNS = (State.FAILING, State.HOLLOW, State.PASSING)


def recent_changes(
    verdict: Verdict,
    evidence: Evidence,
    runs: Sequence[Run],
    now: datetime,
    *,
    quoting: bool,
) -> tuple[RecentChange, ...]:
    """At most one change of each kind. Without `quoting`, they hold nothing from a log.

    A change dates from the end of its run, since nobody could have seen it sooner.
    """
    ends = {run.id: run.updated_at for run in runs if run.finished}

    def ended(at: Sighting) -> datetime:
        return ends.get(at.id, at.at)

    changes = (
        *_of_failures(evidence.failures, ended, now, quoting),
        *_of_regressions(evidence.numbers.regressions, runs, now, quoting),
        *_of_the_state(verdict, ended),
    )
    return tuple(change for change in changes if is_recent(change.at, now))


def with_turn(overview: Overview, before: Overview, now: datetime) -> Overview:
    """Adds a change of state that left no trace in the runs, such as the end of a wait."""
    if overview.state is State.NEW or any(one.kind == "state" for one in overview.changes):
        return overview
    if before.state is overview.state:
        noted = (one for one in before.changes if one.kind == "state" and not one.run)
        turns = [one for one in noted if is_recent(one.at, now)]
    elif before.state is State.UNKNOWN or (before.state.healthy and overview.state in _BY_RUNS):
        turns = []  # the runs tell when that began, and it was not lately
    else:
        turns = [RecentChange("state", now)]
    return replace(overview, changes=(*overview.changes, *turns))


def with_recovery(overview: Overview, before: Overview, now: datetime) -> Overview:
    """Dates `passing` from the end of a regression, a wait or a silence between green runs."""
    if overview.state is not State.PASSING:
        return overview
    unseen = before.state in (State.REGRESSED, State.STUCK, State.MISSED, State.DISABLED)
    at = now if unseen else before.recovered_at
    if not at or (overview.since and overview.since >= at):
        return overview
    return replace(overview, since=at, since_or_earlier=False, recovered_at=at)


def is_recent(moment: datetime, now: datetime) -> bool:
    return now - moment <= RECENT


def _of_failures(
    failures: Sequence[Failure],
    ended: Callable[[Sighting], datetime],
    now: datetime,
    quoting: bool,
) -> Iterator[RecentChange]:
    counted = [one for one in failures if not one.allowed and one.status != "flaky"]
    still_open = {one.key for one in counted if one.is_open}
    began = (one for one in counted if one.is_open and one.dated)
    fixed = (one for one in counted if one.key not in still_open)
    for legs in (began, fixed):
        groups = grouped(one for one in legs if is_recent(ended(one.fixed_in or one.first), now))
        for group in groups[:1]:
            lead = group.lead
            at = lead.fixed_in or lead.first
            yield RecentChange(
                kind="failure" if lead.is_open else "fix",
                at=ended(at),
                run=at.number,
                url=at.url,
                count=len(groups),
                subject=(quoting and lead.symptom.test) or lead.job,
                detail=lead.symptom.cause if quoting and lead.is_open else "",
            )


def _of_regressions(
    regressions: Sequence[Regression], runs: Sequence[Run], now: datetime, quoting: bool
) -> Iterator[RecentChange]:
    """A regression is news from the run that confirmed it, which may be nights after its first."""
    recent = {run.number: run.updated_at for run in runs if is_recent(run.updated_at, now)}
    noticed = [one for one in regressions if one.shift.noticed in recent]
    for worst in noticed[:1]:
        series, shift = worst.series, worst.shift
        levels = f"{figure(shift.before, 4)} → {figure(shift.after, 4)} {series.unit or ''}".strip()
        yield RecentChange(
            kind="regression",
            at=recent[shift.noticed],
            run=worst.first.number,
            url=worst.first.url,
            count=len(noticed),
            subject=series.name if quoting else series.place,
            detail=levels + (f" ({shift.percent:+.1f}%)" if shift.percent else "")
            if quoting
            else "",
        )


def _of_the_state(
    verdict: Verdict, ended: Callable[[Sighting], datetime]
) -> Iterator[RecentChange]:
    if verdict.state not in _BY_RUNS:
        if verdict.since and not verdict.state.healthy:
            yield RecentChange("state", verdict.since)
        return
    # The streak is news only if a run of the other colour is known to have come before it.
    if sum(bool(outcome.state) for outcome in verdict.history) > len(verdict.streak):
        first = Sighting.of(verdict.streak[-1].run)
        yield RecentChange("state", ended(first), first.number, first.url)
