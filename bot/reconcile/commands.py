"""Carries out the `/bot` commands in an issue's comments, each once and with one reply."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from bot.decide.lifecycle import barred
from bot.github import issues, repos, runs
from bot.github.api import Api
from bot.github.errors import Forbidden, Rejected, Unanswered
from bot.model.errors import BadInput, Refused
from bot.model.issues import Comment, Issue, Snooze
from bot.model.repos import is_bot
from bot.model.status import Action
from bot.model.writes import SETTLING_TIME, Write
from bot.reconcile.bot import Bot
from bot.reconcile.dispatching.launch import Launch, send
from bot.reconcile.dispatching.prepare import prepare_rerun, prepare_watch_dispatch
from bot.reconcile.observe import View
from bot.reconcile.spending import spending_scope
from bot.reconcile.writing.posting import Unsettled, comment_once, posted_keys
from bot.render.context import write_data
from bot.render.issue import MAX_COMMENT
from bot.render.markdown import fit
from bot.store import Lease
from bot.text.commands import Command, parse_command

MAX_AGE = timedelta(hours=1)
AFTER_CLOSING = timedelta(days=1)

log = logging.getLogger(__name__)


def answer_commands(bot: Bot, lease: Lease, view: View) -> Iterator[Action]:
    issue, now = view.facts.tracker.issue, view.facts.now
    if not issue or not issue.comments or now - issue.updated_at > MAX_AGE:
        return
    if barred(view.facts.repository, view.facts.tracker):
        return
    if issue.closed_at and not issue.is_open and now - issue.closed_at > AFTER_CLOSING:
        return
    if not _waiting(bot, view, issue, text=False):
        return
    for comment in _waiting(bot, view, issue, text=True):
        key = _reply_key(comment)
        # Once a reply may be out, a refusal must not turn into a run.
        replied = bot.store.journal.get(key)
        if replied and now - replied.at < SETTLING_TIME:
            continue
        context = _carry_out(bot, lease, view, comment)
        if (write := context.pop("write", None)) and write.outcome == "done" and not replied:
            yield Action(write.kind, f"{comment.author} asked for it")
        text = fit(bot.templates.part("reply.md", context), MAX_COMMENT)
        try:
            comment_once(bot, lease, view.issue_api, issue, key, text)
        except (Unanswered, Unsettled) as error:  # the pass goes on, to put the run in the marker
            log.warning("%s: the reply to a command may be lost: %s", view.facts.watch.name, error)
        yield Action("reply", f"to {comment.author}'s command")


def _waiting(bot: Bot, view: View, issue: Issue, *, text: bool) -> list[Comment]:
    comments = issues.comments(view.issue_api, issue.number, issue.updated_at - MAX_AGE, text=text)
    answered = posted_keys(bot, issue, comments)
    asked = [
        comment
        for comment in comments
        if comment.command
        and not comment.edited
        and not is_bot(comment.author)
        and view.facts.now - comment.created_at <= MAX_AGE
        and (key := _reply_key(comment)) not in answered
        and not ((reply := bot.store.journal.get(key)) and reply.outcome != "unknown")
    ]
    heard = {login for login in {c.author for c in asked} if login and _is_heard(view, login)}
    return [comment for comment in asked if comment.author in heard]


def _is_heard(view: View, login: str) -> bool:
    """A stranger gets no reply. Where GitHub will not say, the tracker's maintainers learn why."""
    allowed = _may_write(view.api, login)
    return bool(_may_write(view.issue_api, login) if allowed is None else allowed)


def _may_write(api: Api, login: str) -> bool | None:
    try:
        return repos.may_write(api, login)
    except Forbidden:  # GitHub tells only those who have a role there themselves
        return None


def _carry_out(bot: Bot, lease: Lease, view: View, comment: Comment) -> dict[str, Any]:
    """The variables for the reply."""
    try:
        if not _may_write(view.api, comment.author):
            raise Refused(
                f"GitHub does not confirm that you may write to {view.api.repo};"
                " install the App there, or give the bot's token write access"
            )
        command = parse_command(comment.command)
        if command.verb == "help":
            return {"verb": "help", "presets": list(view.facts.watch.dispatch.presets)}
        if command.verb == "snooze":
            snooze = Snooze(comment.created_at, comment.created_at + command.snooze)
            if view.facts.snooze and view.facts.snooze.set_at > snooze.set_at:
                raise Refused("the snooze has been changed since this was written")
            bot.store.watches.snooze(view.facts.watch.name, snooze)
            return {"verb": "snooze", "until": snooze.until if command.snooze else None}
        write = _launch(bot, lease, view, command, comment)
    except (BadInput, Refused, Rejected) as error:
        return {"refusal": str(error)}
    return {"verb": command.verb, "retry": write_data(write), "write": write}


def _launch(bot: Bot, lease: Lease, view: View, command: Command, comment: Comment) -> Write:
    facts, key = view.facts, f"command:{comment.id}"
    earlier = bot.store.journal.get(key) or next((s for s in facts.spends if s.key == key), None)
    if earlier:
        return earlier
    if command.verb == "dispatch":
        launch = prepare_watch_dispatch(
            bot, facts.watch, lambda: view.verdict, preset=command.preset, given=command.inputs
        )
    elif run := view.verdict.run:
        launch = prepare_rerun(bot, view.api, run.id, facts.watch, all_jobs=command.all_jobs)
    else:
        raise Refused("there is no run to re-run; try `/bot dispatch`")
    _refuse_repeat(bot, view, launch, comment)
    launch.check(yes=command.yes, force=command.force)
    try:
        return send(bot, lease, launch, key)
    except Unanswered:
        if unknown := bot.store.journal.get(key):
            return unknown
        raise


def _refuse_repeat(bot: Bot, view: View, launch: Launch, comment: Comment) -> None:
    """If the database was lost between the run and the reply, only GitHub knows of the run."""
    scope, since = spending_scope(view.facts.repository), comment.created_at - SETTLING_TIME
    # Commands are taken in order, so a later one's re-run may hide this one's.
    accounted = {
        write.made
        for write in (*view.facts.spends, *bot.store.journal.since(scope, since))
        if write.at > since and write.outcome != "refused" and _comment_id(write) < comment.id
        if write.workflow == launch.workflow_id
    }
    for run in [launch.run] if launch.run else runs.newest(launch.api, launch.workflow_id):
        alike = run.attempt > 1 if launch.run else run.event == "workflow_dispatch"
        if (
            alike
            and run.branch == launch.ref
            and run.started_at >= comment.created_at
            and run.triggering_actor.casefold() == bot.github.identity.casefold()
            and not accounted & {run.id, None}
        ):
            raise Refused(
                f"{run.triggering_actor} has started {run.url} since this was written;"
                " for another run, comment again"
            )


def _comment_id(write: Write) -> int:
    kind, _, number = write.key.partition(":")
    return int(number) if kind == "command" else 0


def _reply_key(comment: Comment) -> str:
    return f"reply:{comment.id}"
