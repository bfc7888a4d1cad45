"""The series that `bot metrics` shows, and how it prints them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.cli import session
from bot.cli.output import note, say
from bot.model.errors import BadInput
from bot.reports.series import Shown
from bot.text.sparkline import figure, sparkline

if TYPE_CHECKING:
    from bot.model.metrics import Shift


def of_a_watch(name: str, only: Sequence[str]) -> list[Shown]:
    """The watch's stored series. If it has had no pass yet, its runs are read first."""
    from bot.collect.budget import Budget
    from bot.decide.jobs import matches
    from bot.reports.numbers import list_series

    with session.stored([name]) as (store, [watch]):
        if not watch.metrics:
            raise BadInput(f"{watch.name} has no `metrics` in the config, so no numbers are read")
        if store.numbers.get(watch.name).unjudged:
            with session.running() as bot:
                bot.collector.look_now(watch, budget=Budget.unhurried())
        found, problems = list_series(store, watch), store.numbers.get(watch.name).problems
    for problem in problems:
        note(problem)
    shown = [
        one.shown
        for one in found
        if not only or matches(one.series.name, only) or matches(one.series.label, only)
    ]
    if not shown:
        raise BadInput(f"{watch.name} has no numbers" + (" that fit --only" if found else " yet"))
    return shown


def print_series(source: str, series: Sequence[Shown]) -> None:
    """Prints a line for each series, with its shifts under it."""
    several_places = len({one.place for one in series}) > 1

    def label(one: Shown) -> str:
        return f"{one.place}: {one.latest.name}" if several_places else one.latest.name

    say(source, bold=True)
    name_width = min(max(len(label(one)) for one in series), 70)
    unit_width = max(len(one.latest.unit or "") for one in series)
    for one in series:
        value = one.latest
        way = f"{value.better} is better" if value.better else "no direction"
        latest = f"{figure(value.value):>12} {value.unit or '':{unit_width}}"
        say(f"  {label(one):{name_width}} {latest}  {way:16}  {sparkline(one.history)}".rstrip())
        for shift in one.shifts:
            word = "worse" if shift.worse else "better" if value.better else "changed"
            when = f"since {shift.since}, noticed at {shift.noticed}"
            say(f"    {word} {when}: {_change(shift)}", "red" if shift.worse else None)
        if one.regression:
            say(f"    still regressed: {_change(one.regression)}", "red", bold=True)


def _change(shift: "Shift") -> str:
    percent = "" if shift.percent is None else f" ({shift.percent:+.1f}%)"
    return f"{figure(shift.before)} → {figure(shift.after)}{percent}"
