"""What a watch's regressions mean: for its tracks, for its state, and as news for its issue."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.core.errors import BadInput, did_you_mean
from bot.core.globs import matches
from bot.health.records import State, Verdict
from bot.numbers.records import Acceptance, Numbers, Regression, RegressionsTold
from bot.numbers.shifts import Judged, Rule, accept, advance

SHIFTS_KEPT = 100  # of one series
SERIES_REMEMBERED = 200  # in a marker
ACCEPTANCES_REMEMBERED = 20
NAMES_REMEMBERED = 900  # in all those acceptances together
MOST_NAMED = 300  # series in one acceptance, which has to fit in a marker


def follow(
    before: Judged,
    points: Iterable[tuple[int, float]],
    rule: Rule,
    series: str,
    accepted: Sequence[Acceptance],
) -> Judged:
    """Takes more (run, value) points into a series, with the levels that people accepted."""
    track, shifts = before.track, list(before.shifts)
    for run, value in points:
        is_first = not track.runs
        track, shift = advance(track, run, value, rule)
        shifts += [shift] if shift else []
        if (worse := track.regression) and any(
            # The second test serves a history that begins only after a limit was accepted.
            one.run <= run and (one.covers(series, worse) or (is_first and series in one.series))
            for one in accepted
        ):
            track = accept(track)
    # The run at which a level was accepted may have given this series no value.
    if (worse := track.regression) and any(one.covers(series, worse) for one in accepted):
        track = accept(track)
    return Judged(tuple(shifts[-SHIFTS_KEPT:]), track)


def acceptance_of(
    numbers: Numbers, names: Sequence[str], shown: Numbers
) -> tuple[Acceptance, list[Regression]]:
    """Accepts the regressions that the names or globs match, or all. Raises BadInput.

    The error suggests only names that are in `shown`.
    """
    if numbers.unjudged:
        raise BadInput("the numbers have yet to be read, so there is nothing to accept")
    if not numbers.regressions:
        raise BadInput("no number is regressed, so there is nothing to accept")

    def is_named(one: Regression, name: str) -> bool:
        spellings = (one.series.name, one.series.label, one.series.place)
        return any(name.casefold() == it.casefold() or matches(it, [name]) for it in spellings)

    known = [one.series.name for one in shown.regressions]
    if any(is_named(one, " ".join(names)) for one in numbers.regressions):
        names = [" ".join(names)]  # one name, typed without quotation marks
    for name in names:
        if not any(is_named(one, name) for one in numbers.regressions):
            raise BadInput(f"no regressed number is called {name!r}{did_you_mean(name, known)}")
    chosen = [r for r in numbers.regressions if not names or any(is_named(r, n) for n in names)]
    if names and len(chosen) > MOST_NAMED:
        raise BadInput(f"that names over {MOST_NAMED} numbers; name fewer, or none to accept all")
    ids = [one.series.id for one in chosen if names or one.shift.kind == "limit"]
    began_by = max(one.shift.since for one in chosen)
    named = tuple(ids[:MOST_NAMED])
    return Acceptance(numbers.latest, named, not names, began_by, numbers.subject), chosen


def with_regressions(verdict: Verdict, numbers: Numbers, told: RegressionsTold | None) -> Verdict:
    """The verdict, made `regressed` if the runs pass and a number is worse."""
    if verdict.state is not State.PASSING:
        return verdict
    silent = f"; no numbers from {', '.join(numbers.silent)}" if numbers.silent else ""
    if not numbers.regressions:
        if not (numbers.unjudged and told):
            return replace(verdict, reason=verdict.reason + silent)
        reason = "its numbers were regressed, and are being read again"
        return replace(verdict, state=State.REGRESSED, reason=reason, detail="unread", since=None)
    worst, others = numbers.regressions[0], len(numbers.regressions) - 1
    name = worst.series.name or "a number"
    how = f"{abs(worst.percent):.0f}% worse" if worst.percent else "worse"
    how = "past its limit" if worst.shift.kind == "limit" else how
    return replace(
        verdict,
        state=State.REGRESSED,
        reason=f"{name} is {how} since run {worst.first.number}"
        + (f", and {others} more regressed" if others else "")
        + silent,
        detail=worst.shift.kind,
        since=min(one.first.at for one in numbers.regressions),
        streak_is_longer=False,
    )


def untold(numbers: Numbers, told: RegressionsTold | None) -> list[Regression]:
    """The regressions that are news to an issue. Those that began in one run are told once."""
    if not told:
        return list(numbers.regressions)
    if numbers.latest <= told.through:  # whatever differs comes from reading the same runs again
        return []
    return [
        one
        for one in numbers.regressions
        if one.first.number not in told.since and one.series.id not in told.series
    ]


def regressions_told(numbers: Numbers) -> RegressionsTold | None:
    """What a marker keeps of the regressions."""
    if not (found := numbers.regressions):
        return None
    return RegressionsTold(
        through=numbers.latest,
        since=tuple(sorted({one.first.number for one in found})),
        series=tuple(sorted(one.series.id for one in found[:SERIES_REMEMBERED])),
        rests_on=numbers.rests_on or 0,
    )


def acceptances_to_keep(numbers: Numbers) -> tuple[Acceptance, ...]:
    """As many of the latest acceptances as a marker has room for."""
    accepted = numbers.accepted[-ACCEPTANCES_REMEMBERED:]
    while sum(len(one.series) for one in accepted) > NAMES_REMEMBERED:
        accepted = accepted[1:]
    return accepted
