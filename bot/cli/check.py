"""`bot check`: every fault in the set-up, and how to mend it."""

from collections import Counter
from typing import Annotated

import typer

from bot.cli import session
from bot.cli.logs import configure_logging
from bot.cli.output import say
from bot.core.redact import clean

_COLOURS = {"ok": "green", "note": "cyan", "warning": "yellow", "fault": "red"}


def check(
    watches: Annotated[
        list[str] | None, typer.Argument(metavar="WATCH", help="Names or globs. Default: all.")
    ] = None,
) -> None:
    """Test the config, templates, credentials, permissions and database. GitHub is only read.

    Example: bot check 'acme-gpu-*'
    """
    from bot.onboarding.check import check_all

    configure_logging(daemon=False)
    counts: Counter[str] = Counter()
    exit_code = 0
    for subject, results in check_all(watches or (), session.clock):
        say(subject, bold=True)
        for result in results:
            level = typer.style(f"{result.level:<7}", fg=_COLOURS[result.level])
            typer.echo(f"  {level}  {' '.join(clean(result.text).splitlines())}")
            counts[result.level] += 1
            exit_code = max(exit_code, result.exit_code)
    totals = [
        f"{counts[level] or 'no'} {level}{'' if counts[level] == 1 else 's'}"
        for level in ("fault", "warning")
    ]
    say(f"\nFound {' and '.join(totals)}.", bold=True)
    raise typer.Exit(exit_code)
