"""`bot bisect`: find the commit behind a failure, by running the workflow at older commits."""

import uuid
from typing import Annotated

import typer

from bot.cli import session
from bot.cli.launching import Yes
from bot.cli.output import AsJson, note, print_json, say
from bot.core.errors import BadInput


def bisect(
    name: Annotated[str, typer.Argument(metavar="WATCH")],
    job: Annotated[
        str | None, typer.Option(metavar="GLOB", help="Search for a failure in this job.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="NAME", help="A test or number, or a part of its name.")
    ] = None,
    good: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Default: that of the last good run.")
    ] = None,
    bad: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Default: that of the first bad run.")
    ] = None,
    max_runs: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="N", help="Default: `bisect.max_runs`.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the range and the cost, and start nothing.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Follow the search, and exit 1 unless it has a result.")
    ] = False,
    yes: Yes = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Let the search start other workflows."),
    ] = False,
    stop: Annotated[
        bool, typer.Option("--stop", help="End the search, and cancel the run that is under way.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find the commit behind the newest failure or regression, by running older commits.

    Example: bot bisect atom-mmstar --test test_allreduce --dry-run
    """
    from bot.cli import experimenting
    from bot.cli.bisect_output import print_proposal, print_result, progress_lines
    from bot.experiments.guards import Guards
    from bot.experiments.proposal import Choices, propose
    from bot.experiments.records import ExperimentState, latest
    from bot.github.budget import Budget
    from bot.issues.collect import Depth

    particular = dry_run or any(value is not None for value in (job, test, good, bad, max_runs))
    if stop and particular:
        raise BadInput("--stop ends the search that is running, and takes no other choice")
    with session.running() as bot:
        watch = bot.config.watch(name)
        if stop:
            experimenting.stop(bot, watch)
        else:
            collected = bot.collector.look_now(watch, Depth.THOROUGH, Budget())
            # Asked for nothing in particular, it leaves a running search to go on.
            if particular or not (last := latest(collected)) or not last.is_running:
                guards = Guards(collected, collected.api, bot.store, bot.preparer)
                choices = Choices(job, test, good, bad, max_runs, force)
                proposal = propose(guards, f"cli:{uuid.uuid4()}", choices)
                show = say if dry_run and not as_json else note
                summary = print_proposal(proposal, collected, show, agreed=yes)
                if dry_run:
                    if as_json:
                        print_json(summary)
                    return
                experimenting.start(bot, collected, proposal, yes=yes)
        if wait:
            found = experimenting.follow(bot, watch, progress_lines)
        else:
            found = experimenting.advance(bot, watch)
    if as_json:
        print_json(found.status.as_json())
    print_result(found, note if as_json else say)
    has_result = found.state in (ExperimentState.FOUND, ExperimentState.ENVIRONMENT)
    if not stop and not has_result and (wait or not found.is_running):
        raise typer.Exit(1)
