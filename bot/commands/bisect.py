"""`bisect`: starts or stops the search for the commit behind a failure or a regression."""

from bot.commands.invocation import CommandReply, Invocation
from bot.experiments.context import opening_data
from bot.experiments.copies import refuse_a_second
from bot.experiments.guards import Guards
from bot.experiments.proposal import Choices, propose
from bot.experiments.records import Experiment, latest
from bot.experiments.writer import RecordWriter
from bot.issues.records import Comment
from bot.render.reasons import Refusal


def answer(asked: Invocation) -> CommandReply:
    """`/bot bisect [TEST|stop]`. It stores the record, and the rest of the pass acts on that."""
    assessment, command = asked.assessment, asked.command
    record_writer = RecordWriter(assessment, asked.database, asked.sender.poster.lease)
    if (last := latest(assessment)) and began_after(last, asked.comment):
        raise Refusal("experiment_since")
    if command.says_just("stop"):
        record_writer.stop()
        return CommandReply()
    choices = Choices(test=command.name("--test"), force=command.force)
    if not (experiment := record_writer.current()) or experiment.key != asked.key:
        refuse_a_second(experiment)
        guards = Guards(assessment, asked.api, asked.database, asked.preparer)
        record_writer.start(
            experiment := propose(guards, asked.key, choices).agreed(yes=command.yes)
        )
    return CommandReply({"bisect": opening_data(experiment, assessment.snapshot)})


def began_after(experiment: Experiment, comment: Comment) -> bool:
    """One that a comment asked for began with that comment, whenever the bot read it."""
    source, _, number = experiment.key.partition(":")
    if source == "command" and number.isdecimal():
        return int(number) > comment.id
    return experiment.started_at.replace(microsecond=0) > comment.created_at
