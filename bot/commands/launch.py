"""Starts the run that a `/bot` command asks for, and never a second one for the same comment."""

from collections.abc import Callable

from bot.commands.invocation import CommandReply, Invocation
from bot.core.writes import SETTLING_TIME
from bot.database.journal import Journal
from bot.github import runs
from bot.github.errors import Unanswered
from bot.health.snapshot import Snapshot
from bot.issues.records import Comment
from bot.launches.context import write_data
from bot.launches.launch import Launch
from bot.launches.spending import spending_scope
from bot.render.reasons import Refusal


def launch_once(asked: Invocation, prepare: Callable[[], Launch]) -> CommandReply:
    """Sends the launch, unless it was sent before. Raises BadInput, Refused or Rejected."""
    snapshot, journal, key = asked.assessment.snapshot, asked.sender.poster.journal, asked.key
    write = journal.get(key) or next((one for one in snapshot.spends if one.key == key), None)
    if not write:
        launch = prepare()
        _refuse_repeat(launch, asked.comment, snapshot, journal)
        launch.check(yes=asked.command.yes, force=asked.command.force)
        try:
            write = asked.sender.send(launch, key)
        except Unanswered:
            if not (write := journal.get(key)):
                raise
    return CommandReply({"retry": write_data(write)}, write)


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
            raise Refusal("started_since", actor=run.triggering_actor, url=run.url)
