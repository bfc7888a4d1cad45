"""`bot init`: a first config, from a repository's own workflows."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.logs import configure_logging
from bot.cli.output import note, say


def init(
    repos: Annotated[list[str], typer.Argument(metavar="OWNER/REPO", help="Or their URLs.")],
    workflows: Annotated[
        list[str] | None,
        typer.Option(
            "--workflow", "-w", metavar="FILE", help="Watch this, in place of the scheduled ones."
        ),
    ] = None,
    issue_repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="File the issues there.")
    ] = None,
) -> None:
    """Write a config that watches the repositories' scheduled workflows."""
    from bot.config import load_settings
    from bot.onboarding.init import write_config

    configure_logging(daemon=False)
    written = write_config(load_settings(), session.clock, repos, workflows or (), issue_repo)
    width = max(map(len, written.watches))
    for name, draft in written.watches.items():
        say(f"{name:<{width}}  {draft.repo}  {draft.workflow.file_name}")
    for warning in written.warnings:
        note(f"warning: {warning}")
    say(f"Wrote {', '.join(map(str, written.files))}")
    note("Read it over, then run `bot check`, and `bot poll --dry-run` to see what would be filed.")
