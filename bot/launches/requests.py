"""Starts the run that a `/bot` command asks for, and never a second one for the same comment."""

from dataclasses import replace

from bot.decide.facts import Facts
from bot.decide.reruns import one_at_a_time
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Unanswered
from bot.launches.launch import Launch, Sender
from bot.launches.prepare import Preparer
from bot.launches.spending import spending_scope
from bot.model.errors import Refused
from bot.model.issues import Comment
from bot.model.verdict import Verdict
from bot.model.writes import SETTLING_TIME, Write
from bot.store.journal import Journal
from bot.text.commands import Command


def launch_for_comment(
    command: Command,
    comment: Comment,
    facts: Facts,
    verdict: Verdict,
    api: Api,
    preparer: Preparer,
    sender: Sender,
) -> Write:
    """The dispatch or re-run, as the journal has it. Raises BadInput, Refused or Rejected."""
    journal, key = sender.poster.journal, f"command:{comment.id}"
    if earlier := journal.get(key) or next((s for s in facts.spends if s.key == key), None):
        return earlier
    if command.verb == "dispatch":
        launch = preparer.watch_dispatch(
            facts.watch, lambda: verdict, preset=command.preset, given=command.inputs
        )
        launch = replace(launch, private=frozenset(map(str.casefold, command.inputs)))
    elif verdict.run and command.job:
        launch, *others = preparer.rerun_jobs(api, verdict.run.id, facts.watch, command.job)
        if others:
            jobs = [one.job for one in (launch, *others) if one.job]
            raise one_at_a_time(jobs, "name just one")
    elif run := verdict.run:
        launch = preparer.rerun(api, run.id, facts.watch, all_jobs=command.all_jobs)
    else:
        raise Refused("there is no run to re-run; try `/bot dispatch`")
    _refuse_repeat(launch, comment, facts, journal)
    launch.check(yes=command.yes, force=command.force)
    try:
        return sender.send(launch, key)
    except Unanswered:
        if unknown := journal.get(key):
            return unknown
        raise


def _refuse_repeat(launch: Launch, comment: Comment, facts: Facts, journal: Journal) -> None:
    """Raises Refused if GitHub shows a run of the bot's that may answer this comment already.

    If the database was lost between the run and the reply, only GitHub knows of the run.
    """
    scope, since = spending_scope(facts.repository), comment.created_at - SETTLING_TIME
    # Commands are taken in order, so a later one's re-run may hide this one's.
    accounted = {
        write.made
        for write in (*facts.spends, *journal.since(scope, since))
        if write.at > since and write.outcome != "refused" and write.comment_id < comment.id
        if write.workflow == launch.workflow_id
    }
    for run in [launch.run] if launch.run else runs.newest(launch.api, launch.workflow_id):
        alike = run.attempt > 1 if launch.run else run.event == "workflow_dispatch"
        if (
            alike
            and run.id not in facts.probes
            and run.branch == launch.ref
            and run.started_at >= comment.created_at
            and run.triggering_actor.casefold() == facts.tracker.identity.casefold()
            and not accounted & {run.id, None}
        ):
            raise Refused(
                f"{run.triggering_actor} has started {run.url} since this was written;"
                " for another run, comment again"
            )
