"""The options that the commands for experiments share."""

from typing import Annotated

import typer

WatchName = Annotated[str, typer.Argument(metavar="WATCH")]
Job = Annotated[str | None, typer.Option(metavar="GLOB", help="Choose a failure in this job.")]
Test = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A test or number, a part of its name, or a failure's id."),
]
MaxRuns = Annotated[
    int | None, typer.Option(min=1, max=100, metavar="N", help="Default: the config's `max_runs`.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what it would test and cost, and start nothing.")
]
Wait = Annotated[bool, typer.Option("--wait", help="Follow it, and exit 1 unless it succeeds.")]
Force = Annotated[bool, typer.Option("--force", help="Let its runs start other workflows.")]
Stop = Annotated[bool, typer.Option("--stop", help="End it, and cancel the run that is under way.")]
