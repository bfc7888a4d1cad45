"""`bot snooze`: keep a watch quiet for a while."""

from contextlib import closing
from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import note, say
from bot.core.errors import BotError

_ONLY_HERE = (
    "It has no issue to record that in, so this holds only for a bot that uses this database,"
    " and not for one that runs in a workflow."
)


def snooze(
    watch: Annotated[str, typer.Argument(metavar="WATCH")],
    duration: Annotated[list[str], typer.Argument(metavar="DURATION|off", help="Like 3d or 12h.")],
) -> None:
    """Hold back a watch's writes and retries for a while.

    Example: bot snooze nightly 3d
    """
    from bot.commands import snooze as command
    from bot.reconcile.by_hand import record_snooze
    from bot.reconcile.store import Store
    from bot.render.reasons import Refusal
    from bot.service.other_configs import check_names_are_free

    settings, config = session.load()
    chosen, span = config.watch(watch), command.parse_span(duration)
    recorded_at = None
    try:
        with session.running() as bot:
            recorded_at = record_snooze(chosen, span, bot.collector, bot.templates)
        caveat = "" if recorded_at else _ONLY_HERE
    except Refusal:
        raise
    except BotError as error:
        caveat = f"It is in the database; the next pass copies it into the issue. ({error})"
    with closing(Store(settings.database_url, session.clock)) as store:
        check_names_are_free(config, settings.bot_config, store)
        until = command.snooze(store, chosen, span, recorded_at or session.clock.now())
        store.watches.wake([chosen.name])
    state = f"snoozed until {until:%Y-%m-%d %H:%M} UTC" if until else "no longer snoozed"
    say(f"{chosen.name} is {state}")
    if caveat:
        note(caveat)
