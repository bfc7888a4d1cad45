"""Brings the stored summaries of a watch's series up to date with their points."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache

from bot.config.metrics import MetricSource
from bot.config.watch import Watch
from bot.database.connection import in_batches
from bot.numbers.detector import Criteria, SeriesSummary
from bot.numbers.following import (
    NO_POINTS,
    Points,
    continues,
    follow,
    is_accepted,
    with_open_regression,
)
from bot.numbers.identity import source_of
from bot.numbers.missing import (
    POINTS_NEEDED,
    RUNS_WITHOUT,
    find_missing,
    known_retention,
    may_have_been_skipped,
    should_have_had,
)
from bot.numbers.parts import parts_of
from bot.numbers.readers.directions import is_time_or_rate
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import Acceptance, Series, Shift, source_key
from bot.numbers.store import NumberStore


def criteria_of(series: Series, source: MetricSource) -> Criteria:
    better, is_timed = source.better or series.better, is_time_or_rate(series.name, series.unit)
    return Criteria(better, source.tolerance, source.limit, is_timed)


class SeriesJudge:
    """Serves one judgement of one watch. It leaves alone the series that the config hides."""

    def __init__(self, store: NumberStore, watch: Watch, counted: Collection[int]) -> None:
        """`counted` has the numbers of the watch's runs. The points of any other are ignored."""
        self._store, self._name, self._counted = store, watch.name, counted
        self._sources = {source_key(one): one for one in watch.metrics}
        self.series = store.series(watch.name)
        self.summaries = store.summaries(watch.name)
        self.changed: dict[str, SeriesSummary] = {}
        self.criteria = {
            id_: criteria_of(one, source)
            for id_, one in self.series.items()
            if (source := source_of(one, self._sources))
        }

    def update(
        self, since: int | None, accepted: Sequence[Acceptance], open_before: Mapping[str, Shift]
    ) -> None:
        """Takes in the points from that run on, if any. With 0, every series is judged afresh."""
        new = self._store.points(self._name, self.criteria, since) if since else {}
        afresh = []
        for id_ in self.criteria:
            summary, points = self.summaries.get(id_), self._counting(new.get(id_, ()))
            if since == 0 or not summary or not continues(summary.state, points):
                afresh.append(id_)
            elif points or summary.state.regression:
                self.changed[id_] = self._follow(id_, summary, points, accepted)
        for batch in in_batches(afresh):
            for id_, every in self._store.points(self._name, batch).items():
                criteria, told = self.criteria[id_], open_before.get(id_)
                summary = self._follow(id_, NO_POINTS, self._counting(every), accepted)
                if told and not is_accepted(id_, told, accepted):
                    state = with_open_regression(summary.state, told, criteria)
                    summary = replace(summary, state=state)
                self.changed[id_] = summary
        self.summaries |= self.changed

    def missing(self, skipped_in: Callable[[int], Set[str] | None]) -> dict[str, Shift]:
        """The series that have gone missing, each with the shift that says since when.

        `skipped_in` gives the skipped jobs of the run with that number. It may cost a request.
        """
        latest = sorted(self._counted)[-RUNS_WITHOUT:]
        absent = {
            id_: summary.state
            for id_, summary in self.summaries.items()
            if id_ in self.criteria and summary.state.runs and summary.state.runs[-1] < latest[0]
        }
        if not absent:
            return {}
        oldest = min(state.runs[0] for state in absent.values())
        by_source: dict[str, dict[int, ReadingRecord]] = defaultdict(dict)
        for (number, key), record in self._store.run_records(self._name, oldest).items():
            if number in self._counted and key in self._sources:
                by_source[key][number] = record

        @cache
        def expected(place: str, key: str) -> set[int]:
            records = by_source[key]
            retention = known_retention(records.values())
            return {n for n, record in records.items() if should_have_had(place, record, retention)}

        @cache
        def excused(place: str, key: str, measured: tuple[int, ...]) -> set[int]:
            usual = {job for n in measured if n in self._counted for job in skipped_in(n) or ()}
            later = (n for n in expected(place, key) if n > measured[-1])
            records = by_source[key]
            return {
                n for n in later if may_have_been_skipped(place, records[n], skipped_in(n), usual)
            }

        found = {}
        for id_, state in absent.items():
            if origin := self.series[id_].origin:
                keys, measured = self.series[id_].source_keys, state.runs[-POINTS_NEEDED:]
                runs = {number for key in keys for number in expected(origin.place, key)}
                if find_missing(state, runs):  # only then are the runs' jobs worth a request
                    runs -= {n for key in keys for n in excused(origin.place, key, measured)}
                    if shift := find_missing(state, runs):
                        found[id_] = shift
        return found

    def _follow(
        self, id_: str, summary: SeriesSummary, points: Points, accepted: Sequence[Acceptance]
    ) -> SeriesSummary:
        def first_points_of_parts() -> Points:
            parts = parts_of(self.series[id_], self.series.values())
            of_parts = map(self._counting, self._store.points(self._name, parts).values())
            return [its_points[0] for its_points in of_parts if its_points]

        return follow(summary, points, self.criteria[id_], id_, accepted, first_points_of_parts)

    def _counting(self, points: Points) -> Points:
        return [point for point in points if point[0] in self._counted]
