"""Answers `/bot` comments, each once and with one reply."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from bot.commands.invocation import Invocation
from bot.commands.parse import parse_command
from bot.commands.records import Request, RunResult, reply_key
from bot.commands.verbs import verb_called
from bot.core.errors import BadInput, Refused
from bot.core.runs import FAILED
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.github.posting import Unsettled
from bot.health.status import Action
from bot.issues.assessment import Assessment
from bot.issues.section import MAX_COMMENT
from bot.issues.writer import IssueWriter
from bot.launches.context import write_data
from bot.launches.launch import Sender
from bot.launches.prepare import Preparer
from bot.logs.diagnosis.rules import Rules
from bot.render.markdown import fit
from bot.render.reasons import Refusal, public_words
from bot.render.templates import Data

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Responder:
    """Answers the commands in one watch's issue."""

    assessment: Assessment
    api: Api
    preparer: Preparer
    sender: Sender
    writer: IssueWriter
    rules: Rules

    def answer(self, request: Request) -> Iterator[Action]:
        """Carries out the command, or refuses it, and replies."""
        assessment, comment, refusal = self.assessment, request.comment, ""
        assert assessment.tracker.issue
        try:
            if not request.permitted:
                raise Refusal("no_role", repo=assessment.snapshot.repository.name)
            command = parse_command(comment.command)
            means = (self.api, self.sender.database, self.preparer, self.sender, self.writer)
            reply = verb_called(command.verb)(
                Invocation(command, comment, assessment, *means, self.rules)
            )
            variables = {"verb": command.verb} | reply.variables
            if reply.started and reply.started.outcome == "done" and not request.replied:
                yield Action(reply.started.kind, f"{comment.author} asked for it")
        except (BadInput, Refused, Rejected) as error:
            refusal = public_words(error, assessment.watch, self.writer.templates)
            variables = {"refusal": refusal}
        key, text = reply_key(comment.id), self._text(variables)
        try:
            self.writer.comment_once(assessment.tracker.issue, key, text)
        except (Unanswered, Unsettled) as error:  # the pass goes on, to put the run in the marker
            log.warning("%s: the reply to a command may be lost: %s", assessment.watch.name, error)
        whose, why = f"{comment.author}'s command", "; ".join(refusal.splitlines())[:500]
        yield Action("reply", f"refused {whose}: {why}" if refusal else f"to {whose}")

    def show(self, result: RunResult) -> Iterator[Action]:
        """Adds a run's result to the reply that announced it. An edit notifies nobody."""
        run, key = result.run, reply_key(result.write.comment_id)
        failed = [job.name for job in run.jobs or () if job.conclusion in FAILED]
        ended = {"conclusion": run.conclusion, "failed_jobs": failed, "counts": result.counts}
        text = self._text({"retry": write_data(result.write), "result": ended})
        try:
            self.writer.complete_comment(result.reply_id, key, text)
        except (Unanswered, Rejected) as error:  # the issue matters more; the next pass tries again
            log.warning("%s: a reply lacks its run's result: %s", self.assessment.watch.name, error)
        else:
            yield Action("edit_reply", f"run {run.number} ended: {run.conclusion}")

    def _text(self, variables: Data) -> str:
        return fit(self.writer.templates.part("reply.md", variables), MAX_COMMENT)
