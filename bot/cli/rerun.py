"""`bot rerun`: run a run again, on the same commit."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.launching import DryRun, Force, Wait, Yes, rehearse, start, wait_for
from bot.cli.output import AsJson, note, print_json, say
from bot.core.errors import BadInput, Refused
from bot.core.names import RunAddress, run_address

if TYPE_CHECKING:
    from bot.launches.launch import Launch
    from bot.service.assembly import Bot


def rerun(
    target: Annotated[
        str,
        typer.Argument(
            metavar="WATCH|RUN_URL|JOB_URL", help="A watch stands for its deciding run."
        ),
    ],
    all_jobs: Annotated[
        bool, typer.Option("--all", help="Every job, not only the failed.")
    ] = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    as_json: AsJson = False,
    job: Annotated[
        str | None, typer.Option(metavar="GLOB", help="Only these jobs, and those that need them.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Run a run's failed jobs again, or one job alone, on the same commit.

    Example: bot rerun torchcomms --job "*cuda, 13.0, nightly*" --wait
    """
    from bot.launches.reruns import one_at_a_time

    if job is not None and all_jobs:
        raise BadInput("give either --job or --all, and not both")
    address, conclusion, passed = run_address(target), None, True
    with session.running(needs_config=not address) as bot:
        launches = _launches(bot, address or target, job, all_jobs=all_jobs)
        if len(launches) > 1 and not (wait or dry_run):
            jobs = [launch.job for launch in launches if launch.job]
            raise one_at_a_time(jobs, "add --wait to run them in turn, or name just one")
        for position, launch in enumerate(launches):
            if position and not dry_run:  # each attempt gives the jobs new ids
                launch = bot.preparer.in_the_latest_attempt(launch)
            run = launch.run
            assert run
            if dry_run:
                rehearse(launch, note if as_json else say)
                continue
            start(bot, launch, yes=yes or position > 0, force=force)
            (note if as_json else say)(run.url)
            if wait:
                ended = wait_for(bot, launch, run.id)
                conclusion, passed = ended.conclusion, passed and launch.passed_in(ended)
    if as_json and run:
        found = {"run_id": run.id, "run_url": run.url, "attempt": run.attempt + 1}
        print_json(found | {"conclusion": conclusion})
    if not passed:
        raise typer.Exit(1)


def _launches(
    bot: "Bot", target: RunAddress | str, glob: str | None, *, all_jobs: bool
) -> list["Launch"]:
    if isinstance(target, RunAddress):
        watch, api, run_id = None, bot.github.repo(target.repo), target.run
        job = glob if glob is not None or all_jobs else target.job
    else:
        watch, job = bot.config.watch(target), glob
        if not (run := bot.collector.look_now(watch).verdict.run):
            raise Refused(f"{watch.name} has no run with a result; try `bot dispatch`")
        api, run_id = bot.github.watched(watch), run.id
    if job is None:
        return [bot.preparer.rerun(api, run_id, watch, all_jobs=all_jobs)]
    return bot.preparer.rerun_jobs(api, run_id, watch, job)
