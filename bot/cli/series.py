"""The series that `bot metrics` shows, and how it prints them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.cli import session
from bot.cli.output import note, say
from bot.core.errors import BadInput, Refused
from bot.core.sparkline import figure, sparkline
from bot.numbers.listed import ListedSeries

if TYPE_CHECKING:
    from bot.numbers.records import Shift


def of_a_watch(name: str, only: Sequence[str]) -> list[ListedSeries]:
    """The watch's stored series. Its runs are read first if no pass has had this config yet."""
    from bot.core.globs import matches
    from bot.github.budget import Budget
    from bot.health.own_history import with_own_history
    from bot.numbers.collect import has_former_sources
    from bot.numbers.listing import list_series
    from bot.numbers.records import basis_of

    with session.stored([name]) as (store, watches):
        watch, *others = watches
        if others:
            raise BadInput(f"{name} fits {len(watches)} watches; name one, such as {watch.name}")
        if not watch.metrics:
            raise BadInput(f"{watch.name} has no `metrics` in the config, so no numbers are read")
        if not with_own_history(store, [watch]):
            command = session.first_reading(store, [watch])
            raise Refused(f"nothing has been read yet for {name}; run {command} first")
        numbers = store.numbers.get(watch.name)
        if has_former_sources(store.numbers, watch, numbers):
            note("The `metrics` have changed since these were read. `bot poll` reads them again.")
        elif numbers.basis != basis_of(watch.metrics, numbers.accepted):
            with session.running() as bot:
                numbers = bot.collector.look_now(watch, budget=Budget.unhurried()).numbers
        found, problems = list_series(store, watch), [*numbers.problems]
        if numbers.unjudged:
            waiting = (
                r for r in store.numbers.run_records(watch.name, 0).values() if r.download.again_at
            )
            problems += dict.fromkeys(one.problems[0] for one in waiting)
        for row in store.runs.since(watch.name, numbers.latest)[-1:] if numbers.latest else ():
            note(f"These are as of run {row.run.number}, of {row.run.created_at:%Y-%m-%d}.")
    for problem in problems:
        note(problem)
    shown = [
        one.listed
        for one in found
        if not only or matches(one.series.name, only) or matches(one.series.label, only)
    ]
    if not shown:
        raise BadInput(f"{watch.name} has no numbers" + (" that fit --only" if found else " yet"))
    return shown


def print_series(source: str, series: Sequence[ListedSeries]) -> None:
    """Prints a line for each series, with its shifts under it."""
    several_places = len({one.place for one in series}) > 1

    def label(one: ListedSeries) -> str:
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
            past = {"accepted": "accepted", "brief": "briefly worse"}.get(
                one.courses.get(shift, "")
            )
            when = f"since {shift.since}, noticed at {shift.noticed}"
            say(
                f"    {past or word} {when}: {_change(shift)}",
                "red" if shift.worse and not past else None,
            )
        if one.regression:
            say(f"    still regressed: {_change(one.regression)}", "red", bold=True)


def _change(shift: "Shift") -> str:
    if shift.measured_after is None:
        what = "not measured" if shift.kind == "missing" else "its old level is no longer known"
        return f"{what}, since run {shift.since}{' or later' if shift.or_later else ''}"
    if shift.measured_before is None:
        return f"{figure(shift.after)}, past its limit of {figure(shift.before)}"
    percent = "" if shift.percent is None else f" ({shift.percent:+.1f}%)"
    return f"{figure(shift.before)} → {figure(shift.after)}{percent}"
