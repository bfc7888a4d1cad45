"""`bot bisect`: find the commit behind a failure, by running the workflow at older commits."""

import uuid
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.launching import Yes
from bot.cli.output import AsJson, interactive, note, print_json, say
from bot.core.errors import BadInput, BotError, Refused

if TYPE_CHECKING:
    from bot.config.watch import Watch
    from bot.experiments.records import Bisect
    from bot.reconcile.proposals import Wishes
    from bot.service.assembly import Bot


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
        bool, typer.Option("--force", help="Let the scratch branch start other workflows.")
    ] = False,
    stop: Annotated[
        bool, typer.Option("--stop", help="End the search, and cancel the run that is under way.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find the commit behind the newest failure or regression, by running older commits.

    Example: bot bisect atom-mmstar --test test_allreduce --dry-run
    """
    from bot.cli.bisect_output import print_result
    from bot.experiments.probe_records import SearchState
    from bot.reconcile.proposals import Wishes

    particular = any(value is not None for value in (job, test, good, bad, max_runs))
    if stop and (particular or dry_run):
        raise BadInput("--stop ends the search that is running, and takes no other choice")
    with session.running() as bot:
        watch = bot.config.watch(name)
        if stop:
            _stop(bot, watch)
        else:
            wishes = Wishes(good, bad, max_runs, yes, force)
            _start(
                bot,
                watch,
                job,
                test,
                wishes,
                particular=particular,
                dry_run=dry_run,
                as_json=as_json,
            )
        if dry_run:
            return
        found = _follow(bot, watch) if wait else _advance(bot, watch)
    if as_json:
        print_json(found.standing.as_json())
    print_result(found, note if as_json else say)
    has_no_result = found.state not in (SearchState.FOUND, SearchState.ENVIRONMENT)
    if not stop and has_no_result and (wait or not found.is_running):
        raise typer.Exit(1)


def _start(
    bot: "Bot",
    watch: "Watch",
    job: str | None,
    test: str | None,
    wishes: "Wishes",
    *,
    particular: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Stores a new search. Asked for nothing in particular, it leaves a running one to go on."""
    from dataclasses import replace

    from bot.cli.bisect_output import print_proposal
    from bot.experiments.records import latest
    from bot.experiments.targets import choose_target
    from bot.github.budget import Budget
    from bot.issues.collect import Depth
    from bot.reconcile.collect import LOCK_WAIT
    from bot.reconcile.proposals import bisect_options, propose, refuse_a_second

    collected = bot.collector.look_now(watch, Depth.THOROUGH, Budget())
    if (last := latest(collected)) and last.is_running and not particular and not dry_run:
        return
    bisect_options(collected, bot.preparer)
    target = choose_target(collected, job, test)
    proposal = propose(
        collected, bot.preparer, bot.store.bisects, f"cli:{uuid.uuid4()}", target, wishes
    )
    forecast = proposal.forecast(collected.snapshot, collected.verdict.run)
    print_proposal(proposal, forecast, say if dry_run and not as_json else note)
    if dry_run:
        if as_json:
            print_json(proposal.as_json(forecast))
        return
    bisect = proposal.bisect
    if proposal.confirm and not wishes.yes and interactive():
        if not typer.confirm(f"This workflow {proposal.confirm}. Go ahead?", err=True):
            raise Refused("nothing was sent")
        bisect = replace(bisect, agreed=True)
    replace(proposal, bisect=bisect).check_agreed()
    with bot.store.lock(watch.name, LOCK_WAIT):
        if (last := bot.store.bisects.get(watch.name)) != latest(collected):
            refuse_a_second(last)
        bot.store.bisects.put(watch.name, bisect)


def _stop(bot: "Bot", watch: "Watch") -> None:
    from bot.issues.collect import Depth
    from bot.reconcile.collect import LOCK_WAIT
    from bot.reconcile.proposals import stop_search

    bot.collector.look_now(watch, Depth.THOROUGH)  # a lost database gets the search back
    with bot.store.lock(watch.name, LOCK_WAIT):
        stop_search(bot.store.bisects, watch.name)


def _advance(bot: "Bot", watch: "Watch") -> "Bisect":
    """Makes one ordinary pass, and returns the search as it stands then."""
    [status] = bot.poll([watch])
    if status.error:
        raise BotError(f"{status.error}\nThe search is stored, and the next pass takes it up.")
    for reason in status.held:
        note(f"held: {reason}")
    return _stored(bot, watch)


def _follow(bot: "Bot", watch: "Watch") -> "Bisect":
    """Makes passes until the search has ended, through GitHub's passing faults."""
    from bot.cli.bisect_output import progress_lines
    from bot.launches.follow import PATIENCE

    shown: set[str] = set()
    pause, last_read = timedelta(seconds=1), bot.clock.now()
    try:
        while True:
            [status] = bot.poll([watch])
            found, now = _stored(bot, watch), bot.clock.now()
            faults = [f"{status.error}; still waiting"] if status.error else []
            lines = [*progress_lines(found), *(f"held: {why}" for why in status.held), *faults]
            if news := [line for line in lines if line not in shown]:
                note("\n".join(news))
                shown.update(news)
            if found.wound_up:
                return found
            last_read = last_read if status.error else now
            if now - last_read > PATIENCE:
                raise BotError(f"{status.error}\nThe search goes on with the next pass.")
            pause = timedelta(seconds=1) if news else min(pause * 2, bot.config.poll_interval)
            bot.clock.sleep(pause.total_seconds())
    except KeyboardInterrupt:
        note("Stopped waiting. The search goes on with the next pass; --stop ends it.")
        raise typer.Exit(130) from None


def _stored(bot: "Bot", watch: "Watch") -> "Bisect":
    if not (found := bot.store.bisects.get(watch.name)):
        raise BotError(f"the database no longer has the search of {watch.name}")
    return found
