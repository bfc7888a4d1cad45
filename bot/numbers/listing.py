"""A watch's stored series, each with its points and the shifts that were found in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.numbers.records import Regression, Series, Shift, Value
from bot.numbers.series_json import Shown
from bot.numbers.shifts import Judged
from bot.numbers.store import NumberStore


@dataclass(frozen=True)
class History:
    series: Series
    points: Sequence[tuple[int, float]]  # the latest run numbers and values, oldest first
    shifts: Sequence[Shift]  # for better or worse, oldest first
    regression: Shift | None

    @property
    def shown(self) -> Shown:
        series, values = self.series, [value for _, value in self.points]
        latest = Value(series.name, values[-1], series.unit, series.better)
        return Shown(latest, values, self.shifts, self.regression, series.place)


def list_series(database: Database, watch: Watch) -> list[History]:
    """Every series with its last 60 points: the regressed ones first, and then by name.

    `NumberStore(database).points` has all the points of the few series that are worth a full plot.
    """
    if not watch.metrics:
        return []
    regressions = NumberStore(database).get(watch.name).regressions
    series = ranked(NumberStore(database).series(watch.name).values(), regressions)
    return histories(series, NumberStore(database).tracks(watch.name), regressions)


def ranked(series: Iterable[Series], regressions: Sequence[Regression]) -> list[Series]:
    """The regressed ones first, and then the rest by name."""
    rank = {one.series.id: position for position, one in enumerate(regressions)}
    return sorted(series, key=lambda one: (rank.get(one.id, len(rank)), one.label))


def histories(
    series: Iterable[Series], tracks: Mapping[str, Judged], regressions: Sequence[Regression]
) -> list[History]:
    """The history of each of these series that has been judged."""
    worse = {one.series.id: one.shift for one in regressions}
    return [
        History(
            one,
            list(zip(judged.track.runs, judged.track.values, strict=True)),
            judged.shifts,
            worse.get(one.id),
        )
        for one in series
        if (judged := tracks.get(one.id))
    ]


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
