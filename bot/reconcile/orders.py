"""Carries out `/bot` commands, each once and with one reply."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.commands import accept
from bot.commands.invocation import Invocation
from bot.commands.launch import launch_for_comment
from bot.commands.parse import Command
from bot.commands.records import Order, RunResult, reply_key
from bot.core.errors import BadInput, Refused
from bot.core.runs import FAILED
from bot.experiments.context import opening_data
from bot.experiments.targets import choose_target
from bot.github.errors import Rejected, Unanswered
from bot.github.posting import Unsettled
from bot.health.status import Action, Snooze
from bot.issues.records import Comment
from bot.issues.section import MAX_COMMENT
from bot.issues.writer import IssueWriter
from bot.launches.context import write_data
from bot.launches.launch import Sender
from bot.launches.prepare import Preparer
from bot.reconcile.collect import Collected
from bot.reconcile.proposals import Wishes, bisect_options, propose, refuse_a_second, stop_search
from bot.reconcile.store import Store
from bot.render.markdown import fit
from bot.render.templates import Templates

Reply = dict[str, Any]  # the variables for reply.md

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OrderDesk:
    """Answers the commands in one watch's issue."""

    collected: Collected
    store: Store
    templates: Templates
    preparer: Preparer
    sender: Sender
    writer: IssueWriter

    def answer(self, order: Order) -> Iterator[Action]:
        comment, snapshot = order.request.comment, self.collected.snapshot
        assert self.collected.tracker.issue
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
            self.writer.comment_once(self.collected.tracker.issue, reply_key(comment.id), text)
        except (Unanswered, Unsettled) as error:  # the pass goes on, to put the run in the marker
            log.warning("%s: the reply to a command may be lost: %s", snapshot.watch.name, error)
        if refusal := reply.get("refusal"):
            yield Action(
                "reply",
                f"refused {comment.author}'s command: {'; '.join(refusal.splitlines())[:500]}",
            )
        else:
            yield Action("reply", f"to {comment.author}'s command")

    def show(self, result: RunResult) -> Iterator[Action]:
        """Adds a run's result to the reply that announced it. An edit notifies nobody."""
        run, key = result.run, reply_key(result.write.comment_id)
        failed = [job.name for job in run.jobs or () if job.conclusion in FAILED]
        ended = {"conclusion": run.conclusion, "failed_jobs": failed, "counts": result.counts}
        reply = {"retry": write_data(result.write), "result": ended}
        text = fit(self.templates.part("reply.md", reply), MAX_COMMENT)
        try:
            self.writer.complete_comment(result.reply_id, key, text)
        except (Unanswered, Rejected) as error:  # the issue matters more; the next pass tries again
            log.warning("%s: a reply lacks its run's result: %s", self.collected.watch.name, error)
        else:
            yield Action("edit_reply", f"run {run.number} ended: {run.conclusion}")

    def _carry_out(self, command: Command, comment: Comment) -> Reply:
        snapshot = self.collected.snapshot
        if command.verb == "help":
            return {"verb": "help", "presets": list(snapshot.watch.dispatch.presets)}
        if command.verb == "accept":
            means = (self.collected.api, self.store, self.preparer, self.sender)
            asked = Invocation(command, comment, self.collected, *means)
            return {"verb": "accept"} | accept.answer(asked).variables
        if command.verb == "snooze":
            snooze = Snooze(comment.created_at, comment.created_at + command.snooze)
            self.store.watches.snooze(snapshot.watch.name, snooze)
            return {"verb": "snooze", "until": snooze.until if command.snooze else None}
        if command.verb == "bisect":
            return self._bisect(command, f"command:{comment.id}")
        verdict, api = self.collected.verdict, self.collected.api
        write = launch_for_comment(
            command, comment, snapshot, verdict, api, self.preparer, self.sender
        )
        return {"verb": command.verb, "retry": write_data(write), "write": write}

    def _bisect(self, command: Command, key: str) -> Reply:
        """Stores the search, or its end. The rest of the pass acts on that."""
        collected, name, bisects = self.collected, self.collected.watch.name, self.store.bisects
        if command.stop:
            stop_search(bisects, name)
            return {"verb": "bisect"}
        bisect = bisects.get(name)
        if not bisect or bisect.key != key:
            refuse_a_second(bisect)
            bisect_options(collected, self.preparer)
            target = choose_target(collected, None, command.test)
            wishes = Wishes(yes=command.yes, force=command.force)
            proposal = propose(collected, self.preparer, bisects, key, target, wishes)
            proposal.check_agreed()
            bisects.put(name, bisect := proposal.bisect)
        return {"verb": "bisect", "bisect": opening_data(bisect, collected.snapshot)}
