"""The template variables for a watch's regressed numbers, grouped by the run where they began."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bot.model.evidence import Numbers, Range
from bot.model.numbers import Regression
from bot.render.failures import FailureData, sighting_data
from bot.text.sparkline import figure, sparkline

Data = dict[str, Any]
MOST_ONSETS = 5
MOST_SHOWN = 10  # regressions that began in one run


def regression_data(
    found: Sequence[Regression], numbers: Numbers, words: FailureData, *, quoting: bool
) -> Data | None:
    """The variable `regressions`. Without `quoting`, it has no name or value from a log."""
    by_run = defaultdict(list)
    for one in found:
        by_run[one.first].append(one)
    ranges = {(one.good, one.bad): one for one in numbers.ranges}

    def onset(alike: Sequence[Regression]) -> Data:
        worst = alike[0]
        ends = (worst.last_good, worst.first) if worst.last_good else None
        origin = words.origin(ranges.get(ends) or Range(*ends), worst.suspects) if ends else None
        return {
            "first": sighting_data(worst.first),
            "count": len(alike),
            "numbers": [_number(one, numbers.latest, quoting) for one in alike[:MOST_SHOWN]],
            "more": len(alike[MOST_SHOWN:]),
            "origin": origin,
        }

    newest = sorted(by_run, key=lambda first: -first.number)
    data = {
        "count": len(found),
        "onsets": [onset(by_run[first]) for first in newest[:MOST_ONSETS]],
        "more": sum(len(by_run[first]) for first in newest[MOST_ONSETS:]),
    }
    return data if found else None


def _number(one: Regression, latest: int, quoting: bool) -> Data:
    series, shift = one.series, one.shift
    percent = (
        None if shift.percent is None else f"{shift.percent:+.{int(abs(shift.percent) < 10)}f}%"
    )
    return {
        "name": series.name if quoting else None,
        "place": series.place,
        "unit": series.unit if quoting else None,
        "before": figure(shift.before, 4) if quoting else None,
        "after": figure(shift.after, 4) if quoting else None,
        "percent": percent.replace("-", "\N{MINUS SIGN}") if percent else None,
        "kind": shift.kind,
        "plot": sparkline(one.recent),
        "last_measured": one.latest if one.latest < latest else None,
    }
