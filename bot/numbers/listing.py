"""A watch's stored series, each with its points and the shifts that were found in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.health.own_history import with_own_history
from bot.numbers.courses import Course, course_of
from bot.numbers.detector import Criteria, SeriesSummary
from bot.numbers.listed import ListedSeries
from bot.numbers.readings import Value
from bot.numbers.records import Acceptance, Numbers, Regression, Series, Shift
from bot.numbers.store import NumberStore


@dataclass(frozen=True)
class History:
    series: Series
    points: Sequence[tuple[int, float]]  # the latest run numbers and values, oldest first
    shifts: Sequence[Shift]  # for better or worse, oldest first
    regression: Shift | None
    accepted: Sequence[Acceptance] = ()

    def courses(self, points: Sequence[tuple[int, float]]) -> dict[Shift, Course]:
        """What became of each shift, judged by these points of the series."""
        return {
            one: course_of(one, self.series.id, self.shifts, points, self.accepted)
            for one in self.shifts
        }

    @property
    def listed(self) -> ListedSeries:
        series, values = self.series, [value for _, value in self.points]
        latest = Value(series.name, values[-1], series.unit, series.better)
        courses = self.courses(self.points)
        return ListedSeries(latest, values, self.shifts, self.regression, series.place, courses)


def list_series(database: Database, watch: Watch) -> list[History]:
    """Every series with its last 60 points: the regressed ones first, and then by name.

    `NumberStore(database).points` has all the points of the few series that are worth a full plot.
    """
    if not (watch.metrics and with_own_history(database, [watch])):
        return []
    store = NumberStore(database)
    numbers = store.get(watch.name)
    series = ranked(store.series(watch.name).values(), numbers)
    return histories(series, store.summaries(watch.name), numbers)


def ranked(series: Iterable[Series], numbers: Numbers) -> list[Series]:
    """The regressed series first, and then by name the others that the config names."""
    rank = {one.series.id: position for position, one in enumerate(numbers.regressions)}
    sources = set(numbers.sources)  # empty in a judgement of 0.3, which hid nothing
    shown = (
        s for s in series if s.id in rank or not sources or sources.intersection(s.source_keys)
    )
    return sorted(shown, key=lambda one: (rank.get(one.id, len(rank)), one.label))


def histories(
    series: Iterable[Series],
    summaries: Mapping[str, SeriesSummary],
    numbers: Numbers,
) -> list[History]:
    """The history of each of these series that has been judged."""
    worse = {one.series.id: one.shift for one in numbers.regressions}
    return [
        History(
            one,
            list(zip(summary.state.runs, summary.state.values, strict=True)),
            [_by_direction(shift, one) for shift in summary.shifts],
            worse.get(one.id),
            numbers.accepted,
        )
        for one in series
        if (summary := summaries.get(one.id)) and summary.state.runs
    ]


def _by_direction(shift: Shift, series: Series) -> Shift:
    """A shift as a gain or a loss by the series' present direction, which 0.3 may have misread."""
    if not series.better or shift.kind == "limit":
        return shift
    return replace(shift, worse=Criteria(series.better).is_worse(shift.after, shift.before))


def list_regressions(
    database: Database, watches: Sequence[Watch]
) -> list[tuple[Watch, Regression]]:
    """The open regressions of these watches, the newest first and then the worst."""
    stored = NumberStore(database).of_watches([watch.name for watch in watches if watch.metrics])
    found = [
        (watch, one)
        for watch in watches
        if watch.name in stored
        for one in stored[watch.name].regressions
    ]
    return sorted(found, key=lambda pair: pair[1].first.at, reverse=True)
