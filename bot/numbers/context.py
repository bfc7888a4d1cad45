"""The template variables for a watch's regressed numbers, grouped by the run where they began."""

from collections import defaultdict
from collections.abc import Sequence

from bot.changes.context import origin_data
from bot.changes.records import Range
from bot.core.sparkline import figure
from bot.health.context import run_ref_data
from bot.numbers.records import Numbers, Regression
from bot.render.templates import Data

MOST_ONSETS = 5
MOST_SHOWN = 10  # regressions that began in one run


def regression_data(found: Sequence[Regression], numbers: Numbers, repo_url: str) -> Data | None:
    """The variable `regressions`."""
    by_run = defaultdict(list)
    for one in found:
        by_run[one.first].append(one)
    ranges = {(one.good, one.bad): one for one in numbers.ranges}

    def onset(alike: Sequence[Regression]) -> Data:
        worst = alike[0]
        ends = (worst.last_good, worst.first) if worst.last_good else None
        origin = (
            origin_data(ranges.get(ends) or Range(*ends), worst.suspects, repo_url)
            if ends
            else None
        )
        return {
            "first": run_ref_data(worst.first),
            "count": len(alike),
            "numbers": [_number(one, numbers.latest) for one in alike[:MOST_SHOWN]],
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


def _number(one: Regression, latest: int) -> Data:
    series, shift = one.series, one.shift
    percent = None if one.percent is None else f"{one.percent:+.{int(abs(one.percent) < 10)}f}%"
    return {
        "name": series.name or None,
        "place": series.place,
        "unit": series.unit,
        "before": figure(shift.before, 4) if series.name else None,
        "after": figure(shift.after, 4) if series.name else None,
        "percent": percent.replace("-", "\N{MINUS SIGN}") if percent else None,
        "kind": shift.kind,
        "plot": one.plot,
        "last_measured": one.latest if one.latest < latest else None,
    }


def problem_data(numbers: Numbers) -> Sequence[str]:
    """The variable `number_problems`. Where they are withheld, it names the silent sources."""
    return numbers.problems or [f"{one} gave none" for one in numbers.silent]
