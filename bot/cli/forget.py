"""`bot forget`: clean up after a watch that has left the config."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import say
from bot.core.errors import Refused


def forget(
    watches: Annotated[list[str], typer.Argument(metavar="WATCH")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be closed, and change nothing.")
    ] = False,
) -> None:
    """Close the issue of a watch that has left the config, end its bisect, and drop its history.

    Example: bot forget acme-gpu-nightly
    """
    from bot.reconcile.forget import Forgetter
    from bot.service.other_configs import watched_elsewhere

    with session.running(discovering=False) as bot:
        problems = bot.discover()
        configured = {watch.name.casefold() for watch in bot.watches}
        for name in watches:
            if name.casefold() in configured:
                raise Refused(f"{name} is still watched; remove it from the config, or exclude it")
        for path, theirs in watched_elsewhere(watches, bot.settings.bot_config, bot.store):
            raise Refused(f"{theirs.name} is still watched by {path}; remove it from there first")
        if problems:
            raise Refused(f"nothing was forgotten, as a pattern may still match it: {problems[0]}")
        forgetter = Forgetter(bot.github, bot.catalog, bot.store, bot.clock, bot.templates)
        for name in dict.fromkeys(watches):
            for line in forgetter.forget(name, bot.watches, dry_run=dry_run):
                say(line)
