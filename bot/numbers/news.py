"""What of a watch's regressions is news to its issue, who hears it, and what the marker keeps."""

from collections.abc import Sequence

from bot.config.watch import Watch
from bot.core.globs import matches
from bot.numbers.records import Numbers, Regression, RegressionsTold, RememberedRegression

SERIES_REMEMBERED = 200  # in a marker
LEVELS_REMEMBERED = 20  # of those, the worst
NAME_REMEMBERED = 80  # characters


def untold(numbers: Numbers, told: RegressionsTold | None) -> list[Regression]:
    """The regressions and further falls that are news. Each first run is told only once."""
    if not told:
        return list(numbers.regressions)
    # With no new run, what differs comes from reading old runs again, or from a late artifact.
    told_through = min(told.through, numbers.latest - 1)
    has_new_run, news = numbers.latest > told.through, []
    for one in numbers.regressions:
        was_back = one.settled_in > told.through  # and not only hovering
        is_new = one.first.number not in told.since and (
            was_back or one.series.id not in told.series
        )
        if is_new and (has_new_run or one.shift.noticed > told_through):
            news.append(one)
        elif (again := one.again) and again.shift.noticed > told_through:
            news += [] if again.first.number in told.since else [again]
    return news if numbers.latest >= told.through else []


def regressions_told(shown: Numbers) -> RegressionsTold | None:
    """What a marker keeps of the regressions. Anyone can read it, so give it what may be shown."""
    if not (found := shown.regressions):
        return None
    shifts = {one.series.id: one.shift for one in found[:SERIES_REMEMBERED]}
    began = {id_: 0 if shifts[id_].or_later else shifts[id_].since for id_ in sorted(shifts)}
    return RegressionsTold(
        through=shown.latest,
        since=tuple(sorted({fall.first.number for one in found for fall in one.falls})),
        series=tuple(began),
        rests_on=shown.rests_on or 0,
        worst=tuple(map(_remembered, found[:LEVELS_REMEMBERED])),
        subject=shown.subject,
        began=tuple(began.values()),
    )


def owners_of_numbers(regressions: Sequence[Regression], watch: Watch) -> tuple[str, ...]:
    """The logins and teams that the config names for these numbers, their jobs or artifacts."""
    names = {name for one in regressions for name in (*one.series.spellings, one.job) if name}
    owned = (glob for glob in watch.owners if any(matches(name, [glob]) for name in names))
    return tuple(dict.fromkeys(owner for glob in owned for owner in watch.owners[glob]))


def _remembered(one: Regression) -> RememberedRegression:
    place, name = (text[:NAME_REMEMBERED] for text in (one.series.place, one.series.name))
    return RememberedRegression(one.series.id, one.shift, place, name)
