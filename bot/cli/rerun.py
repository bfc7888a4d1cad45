"""`bot rerun`: run a run again, on the same commit."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.launching import DryRun, Force, Wait, Yes, rehearse, start, wait_for
from bot.cli.output import AsJson, note, print_json, say
from bot.core.errors import BadInput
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
    from bot.commands.rerun import just_one

    if job is not None and all_jobs:
        raise BadInput("give either --job or --all, and not both")
    address, conclusion, passed = run_address(target), None, True
    with session.running(needs_config=not address) as bot:
        launches = _launches(bot, address or target, job, all_jobs=all_jobs)
        if not (wait or dry_run):
            just_one(launches, can_wait=True)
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
    from bot.commands.rerun import reruns_of_watch
    from bot.reconcile.scratch import sparing_the_history

    if isinstance(target, RunAddress):
        api, job = (
            bot.github.repo(target.repo),
            glob if glob is not None or all_jobs else target.job,
        )
        return bot.preparer.reruns(api, target.run, None, job, all_jobs=all_jobs)
    with sparing_the_history(bot.collector, watch := bot.config.watch(target)) as collector:
        collected = collector.look_now(watch)
    return reruns_of_watch(
        bot.preparer, bot.github.watched(watch), collected, glob, all_jobs=all_jobs
    )
