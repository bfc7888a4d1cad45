"""`accept`: takes the new level of regressed numbers as their baseline."""

from collections.abc import Sequence

from bot.commands.invocation import Invocation, Reply
from bot.config.watch import Watch
from bot.database.connection import Database
from bot.numbers.records import Numbers, Regression
from bot.numbers.regressions import acceptance_of
from bot.numbers.store import NumberStore
from bot.render.reasons import Mistake


def accept(
    database: Database, watch: Watch, numbers: Numbers, names: Sequence[str], *, public: bool
) -> list[Regression]:
    """Accepts the regressions with these names, or all, and returns them. Raises BadInput.

    With `public`, an error suggests only names that others may see.
    """
    if not watch.metrics:
        raise Mistake("no_metrics", watch=watch.name)
    acceptance, accepted = acceptance_of(
        numbers, names, watch.shown(numbers) if public else numbers
    )
    NumberStore(database).accept(watch.name, acceptance)
    return accepted


def answer(asked: Invocation) -> Reply:
    """`/bot accept [NAME …]`"""
    watch, names = asked.assessment.watch, [word.strip("`") for word in asked.command.words]
    accepted = accept(asked.database, watch, asked.assessment.numbers, names, public=True)
    shown = [one.series.name for one in watch.shown(accepted) if one.series.name]
    return Reply({"accepted": shown, "count": len(accepted)})
