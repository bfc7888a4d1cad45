"""`bot accept`: take a regressed number's new level as its baseline."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import note, say
from bot.core.repos import is_bot


def accept(
    watch: Annotated[str, typer.Argument(metavar="WATCH")],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Names or globs. Default: all that regressed."),
    ] = None,
    reason: Annotated[str, typer.Option(help="Why, for the issue to say.")] = "",
    by: Annotated[
        str,
        typer.Option(metavar="NAME", help="Who accepts. Default: the person whose token it is."),
    ] = "",
) -> None:
    """Take the new level of regressed numbers as their baseline.

    Example: bot accept nightly "*busbw*" --reason "the new driver trades it for latency"
    """
    from bot.commands import accept as command
    from bot.github.budget import Budget
    from bot.github.errors import GitHubError
    from bot.health.own_history import with_own_history
    from bot.reconcile.by_hand import at_the_issue

    with session.running() as bot:
        chosen = bot.config.watch(watch)
        # What is accepted is what the person has seen, so only a first look reads new runs.
        numbers = bot.store.numbers.get(chosen.name)
        is_first = numbers.unjudged or not with_own_history(bot.store, [chosen])
        budget = Budget.unhurried() if is_first else None
        try:
            with at_the_issue(chosen, bot.collector, bot.templates, budget) as (collected, _):
                numbers = collected.numbers if budget else numbers
        except GitHubError:  # the database keeps an acceptance until GitHub answers again
            if budget:
                raise
        login = bot.github.identity
        by = by or ("" if is_bot(login) else login)
        for one in command.accept(
            bot.store, chosen, numbers, names or (), by=by, reason=reason, in_a_comment=False
        ):
            level, label = (
                one.shift.measured_after,
                one.series.label if one.series.name else "a number",
            )
            say(f"accepted {label}" + ("" if level is None else f" at {level:g}"))
        [status] = bot.poll([chosen])
    if status.error:
        note(f"It is in the database; the next pass updates the issue. ({status.error})")
    else:
        say(f"{chosen.name} is {status.state}")
