"""`bot revert`, `bot pin` and `bot unpin`: prove a change, and open its draft pull request."""

from typing import Annotated

import typer

from bot.cli.experiment_options import DryRun, Force, Job, MaxRuns, Stop, Test, Wait, WatchName
from bot.cli.launching import Yes
from bot.cli.output import AsJson


def revert(
    name: WatchName,
    commit: Annotated[
        str | None, typer.Option(metavar="SHA", help="Default: the culprit that a bisect found.")
    ] = None,
    job: Job = None,
    test: Test = None,
    max_runs: MaxRuns = None,
    dry_run: DryRun = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    stop: Stop = False,
    as_json: AsJson = False,
) -> None:
    """Prove that reverting a commit mends a failure, and open a draft pull request.

    Example: bot revert atom-mmstar --wait
    """
    from bot.cli.experimenting import Flags, experiment
    from bot.experiments.terms import Choices

    choices = Choices(
        job, test, max_runs=max_runs, force=force, names=() if commit is None else (commit,)
    )
    experiment("revert", name, choices, Flags(dry_run, wait, yes, stop, as_json))


def pin(
    name: WatchName,
    packages: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME[==VERSION]]...", help="Default: search those that moved."),
    ] = None,
    job: Job = None,
    test: Test = None,
    max_runs: MaxRuns = None,
    dry_run: DryRun = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    stop: Stop = False,
    as_json: AsJson = False,
) -> None:
    """Find the packages to hold back, prove that, and open a draft pull request.

    Example: bot pin deepspeed-mi200 transformers --dry-run
    """
    from bot.cli.experimenting import Flags, experiment
    from bot.experiments.terms import Choices

    choices = Choices(job, test, max_runs=max_runs, force=force, names=tuple(packages or ()))
    experiment("pin", name, choices, Flags(dry_run, wait, yes, stop, as_json))


def unpin(
    name: WatchName,
    package: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The pinned package.")
    ] = None,
    job: Job = None,
    test: Test = None,
    max_runs: MaxRuns = None,
    dry_run: DryRun = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    stop: Stop = False,
    as_json: AsJson = False,
) -> None:
    """Prove that a pin can go, and open a draft pull request.

    Example: bot unpin deepspeed-mi200 transformers --wait
    """
    from bot.cli.experimenting import Flags, experiment
    from bot.experiments.terms import Choices

    choices = Choices(
        job, test, max_runs=max_runs, force=force, names=() if package is None else (package,)
    )
    experiment("unpin", name, choices, Flags(dry_run, wait, yes, stop, as_json))
