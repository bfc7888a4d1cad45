"""What has changed in a watch within the last week, for the morning's first look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import takewhile

from bot.core.runs import Run, RunRef
from bot.core.sparkline import figure
from bot.failures.records import Failure, Leg
from bot.health.records import Outcome, State, Verdict
from bot.health.status import RecentChange
from bot.issues.assessment import Assessment
from bot.numbers.records import Regression

RECENT = timedelta(days=7)
BY_RUNS = (State.FAILING, State.HOLLOW, State.PASSING)


def recent_changes(shown: Assessment, since: datetime | None = None) -> tuple[RecentChange, ...]:
    """At most one change of each kind for each moment, those that matter most first.

    A change dates from the end of the first attempt that showed it, since nobody could have seen
    it sooner. So running an old run again makes no old change new. `since` is when the present
    state began, if that was later than the verdict's streak.
    """
    runs, now = shown.snapshot.runs, shown.snapshot.now
    changes = (
        *_of_failures(shown.evidence.failures, runs),
        *_of_regressions(shown.numbers.regressions, runs),
        *_of_the_state(shown.verdict, since or shown.verdict.since),
    )
    alike = defaultdict(list)
    for change in changes:
        if is_recent(change.at, now):
            alike[change.kind, change.at].append(change)
    return tuple(replace(same[0], count=len(same)) for same in alike.values())


def with_late_passes(verdict: Verdict) -> Iterator[tuple[Outcome, bool]]:
    """Each result, newest first, and whether only a re-run that outlasted the next run passed."""
    results = [one for one in verdict.history if one.state]
    for one, following in zip(results, [None, *results], strict=False):
        yield one, bool(one.flaky and following and one.run.updated_at > _first_end(following.run))


def is_recent(moment: datetime, now: datetime) -> bool:
    return now - moment <= RECENT


def _of_failures(failures: Sequence[Failure], runs: Sequence[Run]) -> Iterator[RecentChange]:
    attempts = [one for run in runs for one in (run, *run.earlier) if one.finished]
    ends = {(one.number, one.attempt): one.updated_at for one in attempts}

    @cache
    def soonest_end(start: RunRef, last: RunRef) -> datetime:
        """The soonest that any of the attempts from `start` to `last` ended."""
        later = (
            one.updated_at
            for one in attempts
            if start.place < (one.number, one.attempt) <= last.place
            and one.conclusion != "cancelled"
        )
        return min([ends.get(start.place, start.at), *later])

    def turned_at(leg: Leg) -> datetime:
        if leg.fixed_in:
            return soonest_end(leg.fixed_in, RunRef.of(runs[0]) if runs else leg.fixed_in)
        refuted = ends.get(leg.news_in) if leg.was_flaky else None
        return refuted or soonest_end(leg.failing_since, leg.latest)

    for failure in failures:
        broken = [leg for leg in failure.legs if leg.is_trouble and not leg.is_echo]
        lead = max(broken, key=lambda leg: leg.news_in) if broken[1:] else failure.lead
        if (lead.is_trouble and lead.dated) or (lead.is_mended and not lead.allowed):
            run = lead.fixed_in or lead.failing_since
            yield RecentChange(
                kind="failure" if lead.is_open else "fix",
                at=turned_at(lead),
                run=run.number,
                url=run.url,
                subject=lead.symptom.test or lead.job,
                detail=lead.symptom.cause if lead.is_open else "",
                failure=failure.id,
            )


def _of_regressions(
    regressions: Sequence[Regression], runs: Sequence[Run]
) -> Iterator[RecentChange]:
    """A regression is news from the run that confirmed it, which may be nights after its first."""
    ends = {run.number: _first_end(run) for run in runs}
    for one in regressions:
        series, shift = one.series, one.shift
        if shift.or_later or shift.noticed not in ends:
            continue
        known = (it for it in (shift.measured_before, shift.measured_after) if it is not None)
        levels = f"{' → '.join(figure(it, 4) for it in known)} {series.unit or ''}".strip()
        levels = "not measured" if shift.measured_after is None else levels
        levels += f" ({shift.percent:+.1f}%)" if shift.percent else ""
        yield RecentChange(
            kind="regression",
            at=ends[shift.noticed],
            run=one.first.number,
            url=one.first.url,
            subject=series.name or series.place,
            detail=levels if series.name else "",
        )


def _first_end(run: Run) -> datetime:
    """When its first attempt ended. If that has not been read, its start stands in."""
    first = (run, *run.earlier)[-1]
    return first.updated_at if first.attempt == 1 else run.created_at


def _of_the_state(verdict: Verdict, since: datetime | None) -> Iterator[RecentChange]:
    if verdict.state not in BY_RUNS:
        if since and not verdict.state.healthy:
            yield RecentChange("state", since)
        return
    # The streak is news only if a run of the other colour is known to have come before it.
    before = list(with_late_passes(verdict))[len(verdict.streak) :]
    if before and not (before[0][1] and _was_red(before)):
        first = verdict.streak[-1].run
        yield RecentChange("state", min(map(_coloured_at, verdict.streak)), first.number, first.url)


def _was_red(results: Sequence[tuple[Outcome, bool]]) -> bool:
    """Whether the newest of these results, but for late passes, is no pass."""
    return next((one.state is not State.PASSING for one, is_late in results if not is_late), False)


def _coloured_at(outcome: Outcome) -> datetime:
    """When the run got the colour that it has. A re-run that ended alike does not move that."""
    run = outcome.run
    if run.attempt > 1 and not run.earlier:  # its earlier attempts have not been read
        return run.updated_at if outcome.flaky else run.created_at
    is_green = run.conclusion == "success"
    alike = takewhile(lambda one: (one.conclusion == "success") == is_green, run.earlier)
    return min(one.updated_at for one in (run, *alike))
