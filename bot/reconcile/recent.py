"""What has changed in a watch within the last day, for the morning's first look."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.core.runs import Run, RunRef
from bot.core.sparkline import figure
from bot.failures.records import Failure, Leg
from bot.health.records import State, Verdict
from bot.health.status import Overview, RecentChange
from bot.issues.assessment import Assessment
from bot.numbers.records import Regression

RECENT = timedelta(days=1)
_BY_RUNS = (State.FAILING, State.HOLLOW, State.PASSING)


def recent_changes(shown: Assessment) -> tuple[RecentChange, ...]:
    """At most one change of each kind.

    A change dates from the end of its run, since nobody could have seen it sooner.
    """
    verdict, runs, now = shown.verdict, shown.snapshot.runs, shown.snapshot.now
    attempts = (one for run in runs for one in (run, *run.earlier) if one.finished)
    ends = {(one.id, one.attempt): one.updated_at for one in attempts}

    def ended(at: RunRef) -> datetime:
        return ends.get((at.id, at.attempt), at.at)

    changes = (
        *_of_failures(shown.evidence.failures, ended, now),
        *_of_regressions(shown.numbers.regressions, runs, now),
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
    failures: Sequence[Failure], ended: Callable[[RunRef], datetime], now: datetime
) -> Iterator[RecentChange]:
    leads = [one.lead for one in failures if not one.lead.allowed]
    began = [leg for leg in leads if leg.is_trouble and leg.dated]
    fixed = [leg for leg in leads if leg.status == "fixed"]

    def turned_in(leg: Leg) -> RunRef:
        is_refuted = leg.was_flaky and leg.status == "new"
        return leg.fixed_in or (leg.latest if is_refuted else leg.first)

    for legs in (began, fixed):
        recent = [leg for leg in legs if is_recent(ended(turned_in(leg)), now)]
        for lead in recent[:1]:
            at = lead.fixed_in or lead.first
            yield RecentChange(
                kind="failure" if lead.is_open else "fix",
                at=ended(turned_in(lead)),
                run=at.number,
                url=at.url,
                count=len(recent),
                subject=lead.symptom.test or lead.job,
                detail=lead.symptom.cause if lead.is_open else "",
            )


def _of_regressions(
    regressions: Sequence[Regression], runs: Sequence[Run], now: datetime
) -> Iterator[RecentChange]:
    """A regression is news from the run that confirmed it, which may be nights after its first."""
    recent = {run.number: run.updated_at for run in runs if is_recent(run.updated_at, now)}
    noticed = [one for one in regressions if one.shift.noticed in recent]
    for worst in noticed[:1]:
        series, shift = worst.series, worst.shift
        known = (one for one in (shift.measured_before, shift.measured_after) if one is not None)
        levels = f"{' → '.join(figure(one, 4) for one in known)} {series.unit or ''}".strip()
        levels = "not measured" if shift.measured_after is None else levels
        yield RecentChange(
            kind="regression",
            at=recent[shift.noticed],
            run=worst.first.number,
            url=worst.first.url,
            count=len(noticed),
            subject=series.name or series.place,
            detail=levels + (f" ({shift.percent:+.1f}%)" if shift.percent else "")
            if series.name
            else "",
        )


def _of_the_state(verdict: Verdict, ended: Callable[[RunRef], datetime]) -> Iterator[RecentChange]:
    if verdict.state not in _BY_RUNS:
        if verdict.since and not verdict.state.healthy:
            yield RecentChange("state", verdict.since)
        return
    # The streak is news only if a run of the other colour is known to have come before it.
    if sum(bool(outcome.state) for outcome in verdict.history) > len(verdict.streak):
        first = RunRef.of(verdict.streak[-1].run)
        yield RecentChange("state", ended(first), first.number, first.url)
