"""`bot bisect`: find the commit behind a failure, by running the workflow at older commits."""

from typing import Annotated

import typer

from bot.cli.experiment_options import DryRun, Force, Job, MaxRuns, Stop, Test, Wait, WatchName
from bot.cli.launching import Yes
from bot.cli.output import AsJson


def bisect(
    name: WatchName,
    job: Job = None,
    test: Test = None,
    good: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Default: that of the last good run.")
    ] = None,
    bad: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Default: that of the first bad run.")
    ] = None,
    max_runs: MaxRuns = None,
    dry_run: DryRun = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    stop: Stop = False,
    as_json: AsJson = False,
) -> None:
    """Find the commit behind the newest failure or regression, by running older commits.

    Example: bot bisect atom-mmstar --test test_allreduce --dry-run
    """
    from bot.cli.experimenting import Flags, experiment
    from bot.experiments.terms import Choices

    choices = Choices(job, test, good, bad, max_runs, force)
    experiment("bisect", name, choices, Flags(dry_run, wait, yes, stop, as_json))
