"""The template variables for a watch's regressed numbers, grouped by the run where they began."""

from collections import defaultdict
from collections.abc import Sequence

from bot.changes.context import origin_data
from bot.changes.records import Range
from bot.core.sparkline import figure
from bot.health.context import run_ref_data
from bot.numbers.acceptances import acceptances_of_issue, closing_acceptance
from bot.numbers.records import Acceptance, Numbers, Regression, RegressionsTold
from bot.render.templates import Data

MOST_ONSETS = 5
MOST_SHOWN = 10  # regressions that began in one run
MOST_ACCEPTANCES = 5  # the latest


def regression_data(found: Sequence[Regression], numbers: Numbers, repo_url: str) -> Data | None:
    """The variable `regressions`."""
    further = [one.again for one in numbers.regressions if one.again]
    by_start = defaultdict(list)
    for fall in (fall for one in found for fall in one.falls):
        by_start[fall.first, fall.shift.kind == "missing", fall.or_later].append(fall)
    ranges = {(one.good, one.bad): one for one in numbers.ranges}

    def onset(alike: Sequence[Regression]) -> Data:
        # A series that begins past its limit has no run before, but the others may.
        worst, origin = next((one for one in alike if one.run_before), alike[0]), None
        if worst.run_before:
            ends = (worst.run_before, worst.first)
            origin = origin_data(ranges.get(ends) or Range(*ends), worst.suspects, repo_url)
        return {
            "first": run_ref_data(worst.first),
            "or_later": worst.or_later,
            "or_earlier": any(one.or_earlier for one in alike),
            "count": len(alike),
            "missing": worst.shift.kind == "missing",
            "again": all(one in further for one in alike[:MOST_SHOWN]),
            "numbers": [_number(one, numbers.latest) for one in alike[:MOST_SHOWN]],
            "more": len(alike[MOST_SHOWN:]),
            "origin": origin,
        }

    newest = sorted(by_start.values(), key=lambda alike: -alike[0].first.number)
    data = {
        "count": len(found),
        "missing": sum(one.shift.kind == "missing" for one in found),
        "onsets": [onset(alike) for alike in newest[:MOST_ONSETS]],
        "more": sum(map(len, newest[MOST_ONSETS:])),
    }
    return data if found else None


def acceptance_data(
    numbers: Numbers, told: RegressionsTold | None, noted: Sequence[Acceptance]
) -> Data:
    """The variables that say how regressions ended. `noted` is the old marker's."""
    given = acceptances_of_issue(numbers, told)[-MOST_ACCEPTANCES:]
    return {
        "acceptances": [{"run": one.run, "by": one.by, "reason": one.reason} for one in given],
        "closed_by_acceptance": bool(closing_acceptance(numbers, noted)),
        "allowed_by_config": bool(told and numbers.allowed_in >= min(told.since, default=1)),
    }


def problem_data(numbers: Numbers) -> Sequence[str]:
    """The variable `number_problems`. Where they are withheld, it names the silent sources."""
    return numbers.problems or [f"{one} gave none" for one in numbers.silent]


def _number(one: Regression, latest: int) -> Data:
    series, shift = one.series, one.shift
    percent = None if one.percent is None else f"{one.percent:+.{int(abs(one.percent) < 10)}f}%"
    has_figures = bool(series.name or shift.before or shift.after)  # or else they are withheld

    def written(level: float | None) -> str | None:
        return figure(level, 4) if has_figures and level is not None else None

    is_first_value = shift.kind == "limit" and shift.measured_before is None
    return {
        "name": series.name or None,
        "place": series.place,
        "unit": series.unit,
        "before": written(shift.measured_before),
        "after": written(shift.measured_after),
        "limit": written(shift.before) if is_first_value else None,
        "percent": percent.replace("-", "\N{MINUS SIGN}") if percent else None,
        "kind": shift.kind,
        "plot": one.plot,
        "last_measured": one.latest if 0 < one.latest < latest else None,
    }
