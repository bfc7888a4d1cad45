"""What the commands for experiments share: starting one, stopping it, and following it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

import typer

from bot.cli import bisect_output, fix_output, session
from bot.cli.bisect_output import progress_lines
from bot.cli.output import interactive, note, print_json, say
from bot.config.watch import Watch
from bot.core.errors import BadInput, BotError, Refused
from bot.experiments.guards import Guards
from bot.experiments.proposal import Proposal, propose
from bot.experiments.records import Experiment, ExperimentState, latest
from bot.experiments.terms import Choices
from bot.experiments.writer import RecordWriter
from bot.github.budget import Budget
from bot.issues.assessment import Assessment
from bot.issues.collect import Depth
from bot.launches.follow import PATIENCE
from bot.reconcile.collect import LOCK_WAIT
from bot.service.assembly import Bot

_SUCCESSES = (ExperimentState.FOUND, ExperimentState.ENVIRONMENT, ExperimentState.PROVEN)


@dataclass(frozen=True)
class Flags:
    dry_run: bool
    wait: bool
    yes: bool
    stop: bool
    as_json: bool


def experiment(kind: str, name: str, choices: Choices, flags: Flags) -> None:
    """Starts, stops or follows the watch's experiment, and prints how it stands."""
    if flags.stop and _is_particular(choices, flags):
        raise BadInput("--stop ends the experiment that is running, and takes no other choice")
    show = note if flags.as_json else say
    with session.running() as bot:
        watch = bot.config.watch(name)
        if not (
            asked := stop(bot, watch) if flags.stop else _begin(bot, watch, kind, choices, flags)
        ):
            return
        found = follow(bot, watch, asked.key) if flags.wait else advance(bot, watch)
        assessment = bot.collector.look_now(watch, budget=Budget()) if found.fix else None
        found = fix_output.with_named_pins(found, assessment) if assessment else found
        status = found.fix_status if asked.fix else found.status
        assert status
        if flags.as_json:
            print_json(status.as_json())
        if found.key != asked.key:
            show(f"The {asked.kind} has ended: {status}. A {found.kind} has followed it.")
        elif assessment:
            fix_output.print_result(found, assessment, bot.templates, show)
        else:
            bisect_output.print_result(found, show)
    has_failed = status.state not in _SUCCESSES and (flags.wait or status.state != "running")
    if has_failed and not flags.stop:
        raise typer.Exit(1)


def _begin(bot: Bot, watch: Watch, kind: str, choices: Choices, flags: Flags) -> Experiment | None:
    """The experiment that is now running, or None after a dry run."""
    collected = bot.collector.look_now(watch, Depth.THOROUGH, Budget())
    last = latest(collected)
    if last and last.is_running and last.kind == kind and not _is_particular(choices, flags):
        return last
    guards = Guards(collected, collected.api, bot.store, bot.preparer)
    choices, key = replace(choices, trusts_the_record=True), f"cli:{uuid.uuid4()}"
    proposal = propose(guards, bot.rules, kind, key, choices)
    printer = fix_output if proposal.experiment.fix else bisect_output
    show = say if flags.dry_run and not flags.as_json else note
    summary = printer.print_proposal(proposal, collected, show, agreed=flags.yes)
    if flags.dry_run:
        if flags.as_json:
            print_json(summary)
        return None
    start(bot, collected, proposal, yes=flags.yes)
    return proposal.experiment


def _is_particular(choices: Choices, flags: Flags) -> bool:
    return flags.dry_run or replace(choices, force=False) != Choices()


def start(bot: Bot, assessment: Assessment, proposal: Proposal, *, yes: bool) -> None:
    """Stores the experiment, once the person has agreed to what the watch wants confirmed."""
    if proposal.confirm and not yes and interactive():
        yes = typer.confirm(f"This workflow {proposal.confirm}. Go ahead?", err=True)
        if not yes:
            raise Refused("nothing was sent")
    with _record_writer(bot, assessment) as record_writer:
        record_writer.start(proposal.agreed(yes=yes))


def stop(bot: Bot, watch: Watch) -> Experiment:
    with _record_writer(bot, bot.collector.look_now(watch, Depth.THOROUGH)) as record_writer:
        return record_writer.stop()


def advance(bot: Bot, watch: Watch) -> Experiment:
    """Makes one ordinary pass, and returns the experiment as it stands then."""
    [status] = bot.poll([watch])
    if status.error:
        raise BotError(f"{status.error}\nThe experiment is stored, and the next pass takes it up.")
    for reason in status.held:
        note(f"held: {reason}")
    return _stored(bot, watch)


def follow(bot: Bot, watch: Watch, key: str) -> Experiment:
    """Makes passes until the experiment has ended, through GitHub's passing faults."""
    shown: set[str] = set()
    pause, last_read = timedelta(seconds=1), bot.clock.now()
    try:
        while True:
            [status] = bot.poll([watch])
            # After a lost database, only a pass that could read GitHub has the record again.
            found = bot.store.experiments.get(watch.name) if status.error else _stored(bot, watch)
            lines = [*progress_lines(found)] if found and found.key == key else []
            lines += [f"held: {why}" for why in status.held]
            lines += [f"{status.error}; still waiting"] if status.error else []
            if news := [line for line in lines if line not in shown]:
                note("\n".join(news))
                shown.update(news)
            if found and (found.wound_up or found.key != key):  # `auto` may have started the next
                return found
            last_read = last_read if status.error else bot.clock.now()
            if bot.clock.now() - last_read > PATIENCE:
                raise BotError(f"{status.error}\nThe experiment goes on with the next pass.")
            pause = timedelta(seconds=1) if news else min(pause * 2, bot.config.poll_interval)
            bot.clock.sleep(pause.total_seconds())
    except KeyboardInterrupt:
        note("Stopped waiting. The experiment goes on with the next pass; --stop ends it.")
        raise typer.Exit(130) from None


@contextmanager
def _record_writer(bot: Bot, assessment: Assessment) -> Iterator[RecordWriter]:
    with bot.store.lock(assessment.watch.name, LOCK_WAIT) as lease:
        yield RecordWriter(assessment, bot.store, lease)


def _stored(bot: Bot, watch: Watch) -> Experiment:
    if not (found := bot.store.experiments.get(watch.name)):
        raise BotError(f"the database no longer has the experiment of {watch.name}")
    return found
