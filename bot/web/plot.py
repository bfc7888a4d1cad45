"""Lays a series out as a plot: its points by date, its shifts, and the labels of both axes.

Positions are percentages of the plot's width and height, from its top left corner.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from math import ceil, floor, log10
from typing import NamedTuple

from bot.core.runs import Run
from bot.numbers.courses import Course
from bot.numbers.listing import History
from bot.numbers.records import Shift

MOST_POINTS = 200  # the latest
_LEAST_SPAN = 0.1  # of the level, so that a little noise does not look like a cliff
_EXTREME = 1e300  # beyond it, and within its inverse, the scale's arithmetic would fail
_DATES = 4


class Point(NamedTuple):
    x: float
    y: float
    value: float
    run: Run


@dataclass(frozen=True)
class Plot:
    history: History
    points: list[Point]
    scale: list[float]  # evenly spaced, from the top down
    dates: list[datetime]  # evenly spaced, from the left
    shifts: list[tuple[Shift, Point, Course]]  # each with its first point at the new level
    baseline: float | None  # the height of the last good level, while the series is regressed

    @property
    def line(self) -> str:
        return " ".join(f"{point.x},{point.y}" for point in self.points)

    @property
    def reaches(self) -> list[tuple[float, float]]:
        """For each point, the left edge and width of the column in which it is the nearest."""
        edges = [-1, *((left.x + right.x) / 2 for left, right in pairwise(self.points)), 101]
        return [(round(left, 2), round(right - left, 2)) for left, right in pairwise(edges)]


def plot(
    history: History, values: Sequence[tuple[int, float]], runs: Mapping[int, Run]
) -> Plot | None:
    """Lays out a series. None if no value has a run that is still stored.

    `values` and `runs` are keyed by run number.
    """
    dated = [(runs[number], value) for number, value in values[-MOST_POINTS:] if number in runs]
    if not dated:
        return None
    dated.sort(key=lambda entry: entry[0].created_at)
    before = history.regression.measured_before if history.regression else None
    good = [] if before is None else [before]
    scale = _scale([value for _, value in dated] + good)
    start, span = dated[0][0].created_at, dated[-1][0].created_at - dated[0][0].created_at

    def height(value: float) -> float:
        return round(100 * (scale[0] - _bounded(value)) / (scale[0] - scale[-1]), 1)

    xs = [round(100 * ((run.created_at - start) / span), 2) if span else 100 for run, _ in dated]
    points = [
        Point(x, height(value), value, run) for x, (run, value) in zip(xs, dated, strict=True)
    ]
    by_number = {point.run.number: point for point in points}
    return Plot(
        history,
        points,
        scale,
        dates=[start + span * n / (_DATES - 1) for n in range(_DATES if span else 1)],
        shifts=[
            (one, by_number[one.since], course)
            for one, course in history.courses(values).items()
            if one.since in by_number
        ],
        baseline=height(good[0]) if good else None,
    )


def _scale(values: Sequence[float]) -> list[float]:
    """Round figures that take in all the values."""
    least, most = _bounded(min(values)), _bounded(max(values))
    middle = (least + most) / 2
    span = max(most - least, abs(middle) * _LEAST_SPAN)
    span = span if span > 1 / _EXTREME else 1
    power = 10.0 ** floor(log10(span / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 4.001 >= span)
    low = max(middle - span / 2, 0) if least >= 0 else middle - span / 2
    top, bottom = ceil(round((middle + span / 2) / step, 6)), floor(round(low / step, 6))
    return [step * n for n in range(top, bottom - 1, -1)]


def _bounded(value: float) -> float:
    return max(-_EXTREME, min(value, _EXTREME))
