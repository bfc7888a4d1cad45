"""`bot rerun`: run a run again, on the same commit."""

from typing import Annotated

import typer

from bot.cli import session
from bot.cli.launching import Force, Wait, Yes, start, wait_for
from bot.cli.output import AsJson, note, print_json, say
from bot.model.errors import Refused
from bot.model.names import run_address


def rerun(
    target: Annotated[
        str, typer.Argument(metavar="WATCH|RUN_URL", help="A watch stands for its deciding run.")
    ],
    all_jobs: Annotated[
        bool, typer.Option("--all", help="Every job, not only the failed.")
    ] = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run a run's failed jobs again, on the same commit."""
    address = run_address(target)
    with session.running(needs_config=not address) as bot:
        if address:
            watch, api, run_id = None, bot.github.repo(address.repo), address.run
        else:
            watch = bot.config.watch(target)
            if not (run := bot.collector.look_now(watch).verdict.run):
                raise Refused(f"{watch.name} has no run with a result; try `bot dispatch`")
            api, run_id = bot.github.watched(watch), run.id
        launch = bot.preparer.rerun(api, run_id, watch, all_jobs=all_jobs)
        url = start(bot, launch, yes=yes, force=force).url
        (note if as_json else say)(url)
        conclusion = wait_for(bot, launch, run_id) if wait else None
    if as_json and launch.run:
        attempt = launch.run.attempt + 1
        print_json({"run_id": run_id, "run_url": url, "attempt": attempt, "conclusion": conclusion})
    if wait and conclusion != "success":
        raise typer.Exit(1)
