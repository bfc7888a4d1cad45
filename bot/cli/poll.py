"""`bot poll`: one pass, now."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.output import AsJson, counted, fail, note, print_json, say
from bot.cli.status import print_statuses
from bot.core.errors import BotError

if TYPE_CHECKING:
    from bot.health.status import Status
    from bot.render.templates import Templates


def poll(
    watches: Annotated[
        list[str] | None, typer.Argument(metavar="WATCH", help="Names or globs. Default: all.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be written, and write nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the workflows once, and bring their issues up to date.

    Example: bot poll --dry-run
    """
    from bot.service.matching import unmatched_patterns

    with session.running(discovering=False) as bot:
        problems, config = bot.discover(), bot.config
        for problem in problems:
            fail(problem)
        for pattern in () if problems else unmatched_patterns(config, bot.store):
            note(f"warning: {pattern.label} matches nothing; `bot check` says why")
        statuses = bot.poll(config.select(watches or ()), dry_run=dry_run)
    opening = {one.name for one in statuses for action in one.actions if action.kind == "open"}
    if as_json:
        forecast = {"would_open": len(opening)} if dry_run else {}
        print_json({"watches": [one.as_json() for one in statuses], **forecast})
    else:
        print_statuses(statuses, dry_run=dry_run)
        if dry_run:
            _print_previews(statuses)
            repos = [watch.issue_repo for watch in config.watches if watch.name in opening]
            _print_forecast(statuses, repos, bot.templates)
    for error in dict.fromkeys(status.error for status in statuses if status.error):
        fail(BotError(error))
    raise typer.Exit(
        max([0, *(one.exit_code for one in statuses), *(p.exit_code for p in problems)])
    )


def _print_previews(statuses: Sequence["Status"]) -> None:
    from bot.issues import section

    for status in statuses:
        for action in filter(lambda action: action.body, status.actions):
            say(f"\n── {status.name}: {action.title or action.kind} ──", bold=True)
            say(section.split(action.body).text.strip() or action.body)


def _print_forecast(
    statuses: Sequence["Status"], repos: Sequence[str], templates: "Templates"
) -> None:
    """Says how many issues a real poll would open. `repos` has the repository of each."""
    from bot.issues.backlog import FILED_A_DAY, IN_BACKLOG
    from bot.issues.lifecycle import CAPPED

    places = {repo.casefold(): repo for repo in repos}
    where = (
        f" in {len(places)} repositories" if len(places) > 1 else f" in {repos[0]}" if repos else ""
    )
    say(f"\nWould open {counted(len(repos), 'issue')}{where}.", bold=True)
    hold = CAPPED.words(templates)
    if capped := sum(hold in status.held for status in statuses):
        say(f"The daily cap would hold back {capped} more, and list them in a summary issue.")
    hold = IN_BACKLOG.words(templates)
    if waiting := sum(hold in status.held for status in statuses):
        say(f"{waiting} more with old trouble would wait, and be filed {FILED_A_DAY} a day.")
