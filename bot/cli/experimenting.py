"""What the commands for experiments share: starting one, stopping it, and following it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import typer

from bot.cli.output import interactive, note
from bot.config.watch import Watch
from bot.core.errors import BotError, Refused
from bot.experiments.proposal import Proposal
from bot.experiments.records import Experiment
from bot.experiments.writer import RecordWriter
from bot.issues.assessment import Assessment
from bot.issues.collect import Depth
from bot.launches.follow import PATIENCE
from bot.reconcile.collect import LOCK_WAIT
from bot.service.assembly import Bot


def start(bot: Bot, assessment: Assessment, proposal: Proposal, *, yes: bool) -> None:
    """Stores the experiment, once the person has agreed to what the watch wants confirmed."""
    if proposal.confirm and not yes and interactive():
        yes = typer.confirm(f"This workflow {proposal.confirm}. Go ahead?", err=True)
        if not yes:
            raise Refused("nothing was sent")
    with _record_writer(bot, assessment) as record_writer:
        record_writer.start(proposal.agreed(yes=yes))


def stop(bot: Bot, watch: Watch) -> None:
    with _record_writer(bot, bot.collector.look_now(watch, Depth.THOROUGH)) as record_writer:
        record_writer.stop()


def advance(bot: Bot, watch: Watch) -> Experiment:
    """Makes one ordinary pass, and returns the experiment as it stands then."""
    [status] = bot.poll([watch])
    if status.error:
        raise BotError(f"{status.error}\nThe search is stored, and the next pass takes it up.")
    for reason in status.held:
        note(f"held: {reason}")
    return _stored(bot, watch)


def follow(bot: Bot, watch: Watch, progress: Callable[[Experiment], Iterable[str]]) -> Experiment:
    """Makes passes until the experiment has ended, through GitHub's passing faults."""
    shown: set[str] = set()
    pause, last_read = timedelta(seconds=1), bot.clock.now()
    try:
        while True:
            [status] = bot.poll([watch])
            # After a lost database, only a pass that could read GitHub has the record again.
            found = bot.store.experiments.get(watch.name) if status.error else _stored(bot, watch)
            lines = [*(progress(found) if found else ()), *(f"held: {why}" for why in status.held)]
            lines += [f"{status.error}; still waiting"] if status.error else []
            if news := [line for line in lines if line not in shown]:
                note("\n".join(news))
                shown.update(news)
            if found and found.wound_up:
                return found
            last_read = last_read if status.error else bot.clock.now()
            if bot.clock.now() - last_read > PATIENCE:
                raise BotError(f"{status.error}\nThe search goes on with the next pass.")
            pause = timedelta(seconds=1) if news else min(pause * 2, bot.config.poll_interval)
            bot.clock.sleep(pause.total_seconds())
    except KeyboardInterrupt:
        note("Stopped waiting. The search goes on with the next pass; --stop ends it.")
        raise typer.Exit(130) from None


@contextmanager
def _record_writer(bot: Bot, assessment: Assessment) -> Iterator[RecordWriter]:
    with bot.store.lock(assessment.watch.name, LOCK_WAIT) as lease:
        yield RecordWriter(assessment, bot.store, lease)


def _stored(bot: Bot, watch: Watch) -> Experiment:
    if not (found := bot.store.experiments.get(watch.name)):
        raise BotError(f"the database no longer has the search of {watch.name}")
    return found
