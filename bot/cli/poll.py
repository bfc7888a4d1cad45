"""`bot poll`: one pass, now."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.output import AsJson, fail, say
from bot.cli.status import print_statuses
from bot.model.errors import BotError


def poll(
    watches: Annotated[
        list[str] | None, typer.Argument(metavar="WATCH", help="Default: all of them.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be written, and write nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the workflows once, and bring their issues up to date."""
    from bot.text import section

    with session.running() as bot:
        chosen = {watch.name: watch for watch in map(bot.config.watch, watches or ())}
        statuses = bot.poll(list(chosen.values()) or bot.config.watches, dry_run=dry_run)
    print_statuses(statuses, as_json, dry_run=dry_run)
    for status in () if as_json else statuses:
        for action in filter(lambda action: action.body, status.actions):
            say(f"\n── {status.name}: {action.title or action.kind} ──", bold=True)
            say(section.split(action.body).text.strip() or action.body)
    for error in dict.fromkeys(status.error for status in statuses if status.error):
        fail(BotError(error))
    raise typer.Exit(max(status.exit_code for status in statuses))
