"""`bot init`: a first config, or more entries for one, from the workflows on GitHub."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.logs import configure_logging
from bot.cli.output import note, say

MATCHES_SHOWN = 10


def init(
    targets: Annotated[list[str], typer.Argument(metavar="OWNER[/REPO]", help="Or their URLs.")],
    workflows: Annotated[
        list[str] | None,
        typer.Option(
            "--workflow", "-w", metavar="FILE", help="Watch this, in place of the scheduled ones."
        ),
    ] = None,
    issue_repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="File the issues there.")
    ] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Extend the existing config, and keep its comments.")
    ] = False,
) -> None:
    """Write a config that watches the scheduled workflows of repositories, or of a whole owner.

    Example: bot init acme other-org/gpu --issue-repo acme/ci-health
    """
    from bot.config import load_settings
    from bot.onboarding.init import write_config

    configure_logging(daemon=False)
    settings = load_settings()
    written = write_config(settings, session.clock, targets, workflows or (), issue_repo, add=add)
    if not written.files:
        say(f"{settings.bot_config} watches all of that already.")
        return
    for pattern, names in written.patterns:
        more = f" and {len(names) - MATCHES_SHOWN} more" if len(names) > MATCHES_SHOWN else ""
        say(f"{pattern.label} matches {', '.join(names[:MATCHES_SHOWN])}{more}")
    width = max(map(len, written.watches), default=0)
    for name, draft in written.watches.items():
        say(f"{name:<{width}}  {draft.repo}  {draft.workflow.file_name}")
    for warning in written.warnings:
        note(f"warning: {warning}")
    say(f"Wrote {', '.join(map(str, written.files))}")
    note("Read it over, then run `bot check`, and `bot poll --dry-run` to see what would be filed.")
