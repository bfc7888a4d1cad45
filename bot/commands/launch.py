"""Starts the run that a `/bot` command asks for, and never a second one for the same comment."""

from dataclasses import replace

from bot.commands.parse import Command
from bot.core.errors import Refused
from bot.core.writes import SETTLING_TIME, Write
from bot.database.journal import Journal
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Unanswered
from bot.health.records import Verdict
from bot.health.snapshot import Snapshot
from bot.issues.records import Comment
from bot.launches.launch import Launch, Sender
from bot.launches.prepare import Preparer
from bot.launches.reruns import one_at_a_time
from bot.launches.spending import spending_scope


def launch_for_comment(
    command: Command,
    comment: Comment,
    snapshot: Snapshot,
    verdict: Verdict,
    api: Api,
    preparer: Preparer,
    sender: Sender,
) -> Write:
    """The dispatch or re-run, as the journal has it. Raises BadInput, Refused or Rejected."""
    journal, key = sender.poster.journal, f"command:{comment.id}"
    if earlier := journal.get(key) or next((s for s in snapshot.spends if s.key == key), None):
        return earlier
    if command.verb == "dispatch":
        launch = preparer.watch_dispatch(
            snapshot.watch, lambda: verdict, preset=command.preset, given=command.inputs
        )
        launch = replace(launch, private=frozenset(map(str.casefold, command.inputs)))
    elif verdict.run and command.job:
        launch, *others = preparer.rerun_jobs(api, verdict.run.id, snapshot.watch, command.job)
        if others:
            jobs = [one.job for one in (launch, *others) if one.job]
            raise one_at_a_time(jobs, "name just one")
    elif run := verdict.run:
        launch = preparer.rerun(api, run.id, snapshot.watch, all_jobs=command.all_jobs)
    else:
        raise Refused("there is no run to re-run; try `/bot dispatch`")
    _refuse_repeat(launch, comment, snapshot, journal)
    launch.check(yes=command.yes, force=command.force)
    try:
        return sender.send(launch, key)
    except Unanswered:
        if unknown := journal.get(key):
            return unknown
        raise


def _refuse_repeat(launch: Launch, comment: Comment, snapshot: Snapshot, journal: Journal) -> None:
    """Raises Refused if GitHub shows a run of the bot's that may answer this comment already.

    If the database was lost between the run and the reply, only GitHub knows of the run.
    """
    scope, since = spending_scope(snapshot.repository), comment.created_at - SETTLING_TIME
    # Commands are taken in order, so a later one's re-run may hide this one's.
    accounted = {
        write.made
        for write in (*snapshot.spends, *journal.since(scope, since))
        if write.at > since and write.outcome != "refused" and write.comment_id < comment.id
        if write.workflow == launch.workflow_id
    }
    for run in [launch.run] if launch.run else runs.newest(launch.api, launch.workflow_id):
        alike = run.attempt > 1 if launch.run else run.event == "workflow_dispatch"
        if (
            alike
            and run.id not in snapshot.probes
            and run.branch == launch.ref
            and run.started_at >= comment.created_at
            and run.triggering_actor.casefold() == snapshot.identity.casefold()
            and not accounted & {run.id, None}
        ):
            raise Refused(
                f"{run.triggering_actor} has started {run.url} since this was written;"
                " for another run, comment again"
            )
