"""What `bot dispatch` and `bot rerun` share: the guards, the sending and the waiting."""

import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import interactive, note
from bot.core.errors import BotError, Refused

if TYPE_CHECKING:
    from bot.core.runs import Run
    from bot.core.writes import Write
    from bot.launches.launch import Launch
    from bot.service.assembly import Bot

Wait = Annotated[bool, typer.Option("--wait", help="Follow the run, and exit 1 unless it passes.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Agree to the watch's `confirm`.")]
Force = Annotated[bool, typer.Option("--force", help="Go ahead even if it cancels a live run.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the request and what it would disturb.")
]


def rehearse(launch: "Launch", show: Callable[[str], None]) -> None:
    show(launch.request())
    if launch.job:
        show(f"It would run {launch.job.name}, and the jobs that need it.")
    for conflict in launch.conflicts:
        show(f"Needs --force: {conflict}.")
    if not launch.conflicts:
        show("It would cancel no live run.")
    if launch.confirm:
        show(f"Needs --yes: this workflow {launch.confirm}.")


def start(bot: "Bot", launch: "Launch", *, yes: bool, force: bool) -> "Write":
    from bot.github.errors import Unanswered
    from bot.github.posting import Poster
    from bot.launches.follow import find_run
    from bot.launches.launch import Sender
    from bot.reconcile.collect import LOCK_WAIT

    def with_its_run(write: "Write") -> "Write":
        return find_run(launch.api, write, bot.github.identity, bot.store.journal, bot.clock)

    launch.check(yes=yes or interactive(), force=force)
    question = f"This workflow {launch.confirm}. Go ahead?"
    if launch.confirm and not yes and not typer.confirm(question, err=True):
        raise Refused("nothing was sent")
    key, name = f"cli:{uuid.uuid4()}", launch.watch.name if launch.watch else "(no watch)"
    try:
        with bot.store.lock(name, LOCK_WAIT) as lease:
            # The prompt and the lock take time, in which a run may have started.
            bot.preparer.with_conflicts(launch).check(yes=True, force=force)
            write = Sender(Poster(bot.store.journal, lease, bot.clock), bot.store).send(launch, key)
    except Unanswered as error:
        if not (unknown := bot.store.journal.get(key)):
            raise
        note(f"{error}; looking for the run")
        write = with_its_run(unknown)
        if not write.made:
            where = launch.run.url if launch.run else f"{launch.repository.url}/actions"
            advice = f"it may have started, so it was not sent again; look at {where} first"
            raise BotError(f"GitHub gave no answer: {advice}") from None
    finally:
        if launch.watch:
            bot.store.watches.wake({name, *(bot.config.watch(n).name for n in launch.counts_for)})
    return write if write.made else with_its_run(write)


def wait_for(bot: "Bot", launch: "Launch", run_id: int) -> "Run":
    """The run as it has ended."""
    from bot.cli.progress import show_progress
    from bot.launches.follow import follow

    attempt = launch.run.attempt + 1 if launch.run else 1
    sightings = follow(
        launch.api, run_id, attempt, bot.clock, lambda e: note(f"{e}; still waiting")
    )
    try:
        return show_progress(sightings, bot.clock)
    except KeyboardInterrupt:
        note("Stopped waiting. The run goes on.")
        raise typer.Exit(130) from None
