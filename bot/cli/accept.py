"""`bot accept`: take a regressed number's new level as its baseline."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import note, say


def accept(
    watch: Annotated[str, typer.Argument(metavar="WATCH")],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Names or globs. Default: all that regressed."),
    ] = None,
) -> None:
    """Take the new level of regressed numbers as their baseline.

    Example: bot accept nightly "*busbw*"
    """
    from bot.commands import accept as command
    from bot.github.budget import Budget

    with session.running() as bot:
        chosen = bot.config.watch(watch)
        # What is accepted is what the person has seen, so only a first look reads new runs.
        numbers = bot.store.numbers.get(chosen.name)
        if numbers.unjudged and chosen.metrics:
            numbers = bot.collector.look_now(chosen, budget=Budget.unhurried()).numbers
        for one in command.accept(bot.store, chosen, numbers, names or (), public=False):
            say(f"accepted {one.series.label} at {one.shift.after:g}")
        [status] = bot.poll([chosen])
    if status.error:
        note(f"It is in the database; the next pass updates the issue. ({status.error})")
    else:
        say(f"{chosen.name} is {status.state}")
