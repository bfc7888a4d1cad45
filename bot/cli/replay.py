"""`bot replay`: what the bot would have written over the past days."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.logs import configure_logging
from bot.cli.output import AsJson, console, fail, note, print_json, say
from bot.cli.period import Since, parse_period
from bot.core.errors import BotError

if TYPE_CHECKING:
    from bot.replay.play import Player

PROGRESS_LINES = 10  # where stderr is no terminal


def replay(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="WATCH|OWNER/REPO",
            help="Names or globs of watches, or repositories, which need no config. Default: all.",
        ),
    ] = None,
    since: Since = "30d",
    workflows: Annotated[
        list[str] | None,
        typer.Option(
            "--workflow", "-w", metavar="FILE", help="Replay this, in place of the scheduled ones."
        ),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Print whole issues, and name every unread log.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what it would cost, and stop.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the bot would have written over the past days. It only reads.

    Example: bot replay acme/gpu --since 30d
    """
    from dataclasses import asdict

    from bot.cli import replay_output as output
    from bot.config import load_settings
    from bot.replay.opening import open_replay

    configure_logging(daemon=False)
    period, settings = partial(parse_period, since), load_settings()
    period(session.clock.now())  # a slip in it is told before anything is read
    note("Listing the runs. Nothing is written to GitHub.")
    with open_replay(settings, session.clock, targets or (), workflows or (), period) as player:
        cost = player.cost()
        if dry_run:
            print_json(asdict(cost)) if as_json else say(output.cost_text(cost, player.since))
            return
        note(output.cost_text(cost, player.since))
        with _progress(player, cost.requests) as show:
            found = player.play(show)
    print_json(output.as_json(found)) if as_json else output.print_replay(found, full=full)
    problems = [f"{watch.name}: {watch.error}" for watch in found.watches if watch.error]
    if found.stopped:
        problems.append(f"the replay stopped at {output.when(found.until)}: {found.stopped}")
    for problem in problems:
        fail(BotError(problem))
    raise typer.Exit(1 if problems else 0)


@contextmanager
def _progress(player: "Player", requests: int) -> Iterator[Callable[[datetime], None]]:
    """Shows the day that has been reached: on a bar in a terminal, and elsewhere on a few lines.

    Requests count as progress too, since each watch's first pass reads much and takes no time.
    """
    from rich.progress import Progress

    since, until, listed = player.since, player.until, player.requests
    screen, lines = console(stderr=True), 0
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task(f"{since:%Y-%m-%d}", total=1)

        def show(reached: datetime) -> None:
            nonlocal lines
            days = (reached - since) / (until - since)
            spent = min(1, (player.requests - listed) / max(requests, 1))
            done = 1 - (1 - days) * (1 - spent / 2)
            bar.update(task, completed=done, description=f"{reached:%Y-%m-%d}")
            if not screen.is_terminal and int(done * PROGRESS_LINES) > lines:
                lines = int(done * PROGRESS_LINES)
                note(f"{done:4.0%}  {reached:%Y-%m-%d}")

        yield show
