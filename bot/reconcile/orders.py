"""Carries out `/bot` commands, each once and with one reply."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.collect.collector import View
from bot.decide.commands import Order, reply_key
from bot.decide.regressions import acceptance_of
from bot.github.errors import Rejected, Unanswered
from bot.issues.writer import IssueWriter
from bot.launches.launch import Sender
from bot.launches.prepare import Preparer
from bot.launches.requests import launch_for_comment
from bot.model.errors import BadInput, Refused
from bot.model.issues import Comment, Snooze
from bot.model.status import Action
from bot.posting import Unsettled
from bot.render.context import write_data
from bot.render.issue import MAX_COMMENT
from bot.render.markdown import fit
from bot.render.templates import Templates
from bot.store import Store
from bot.text.commands import Command

Reply = dict[str, Any]  # the variables for reply.md

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OrderDesk:
    """Answers the commands in one watch's issue."""

    view: View
    store: Store
    templates: Templates
    preparer: Preparer
    sender: Sender
    writer: IssueWriter

    def answer(self, order: Order) -> Iterator[Action]:
        comment, facts = order.request.comment, self.view.facts
        assert facts.tracker.issue
        reply: Reply = {"refusal": order.refusal}
        try:
            reply = self._carry_out(order.command, comment) if order.command else reply
        except (BadInput, Refused, Rejected) as error:
            reply = {"refusal": str(error)}
        write = reply.pop("write", None)
        if write and write.outcome == "done" and not order.request.replied:
            yield Action(write.kind, f"{comment.author} asked for it")
        text = fit(self.templates.part("reply.md", reply), MAX_COMMENT)
        try:
            self.writer.comment_once(facts.tracker.issue, reply_key(comment), text)
        except (Unanswered, Unsettled) as error:  # the pass goes on, to put the run in the marker
            log.warning("%s: the reply to a command may be lost: %s", facts.watch.name, error)
        if refusal := reply.get("refusal"):
            yield Action("reply", f"refused {comment.author}'s command: {refusal.splitlines()[0]}")
        else:
            yield Action("reply", f"to {comment.author}'s command")

    def _carry_out(self, command: Command, comment: Comment) -> Reply:
        facts = self.view.facts
        if command.verb == "help":
            return {"verb": "help", "presets": list(facts.watch.dispatch.presets)}
        if command.verb == "accept":
            acceptance, accepted = acceptance_of(self.view.evidence.numbers, command.names)
            self.store.numbers.accept(facts.watch.name, acceptance)
            names = [one.series.name for one in accepted if facts.watch.issue.logs]
            return {"verb": "accept", "accepted": names, "count": len(accepted)}
        if command.verb == "snooze":
            snooze = Snooze(comment.created_at, comment.created_at + command.snooze)
            self.store.watches.snooze(facts.watch.name, snooze)
            return {"verb": "snooze", "until": snooze.until if command.snooze else None}
        verdict, api = self.view.verdict, self.view.api
        write = launch_for_comment(
            command, comment, facts, verdict, api, self.preparer, self.sender
        )
        return {"verb": command.verb, "retry": write_data(write), "write": write}
