"""`bisect`, `revert`, `pin`, `unpin` and `try`: each starts or stops an experiment of its kind."""

from dataclasses import replace

from bot.commands.invocation import CommandReply, Invocation
from bot.commands.parse import Command
from bot.experiments.context import opening_data
from bot.experiments.copies import refuse_a_second
from bot.experiments.fix_context import fix_data
from bot.experiments.guards import Guards
from bot.experiments.kinds import KINDS
from bot.experiments.proposal import propose
from bot.experiments.records import Experiment, latest
from bot.experiments.terms import Choices
from bot.experiments.writer import RecordWriter
from bot.issues.records import Comment
from bot.render.reasons import Mistake, Refusal


def answer(asked: Invocation) -> CommandReply:
    """It stores the record, and the rest of the pass acts on that."""
    assessment, command = asked.assessment, asked.command
    record_writer = RecordWriter(assessment, asked.database, asked.sender.poster.lease)
    if (last := latest(assessment)) and began_after(last, asked.comment):
        raise Refusal("experiment_since")
    if command.says_just("stop"):
        return CommandReply({"stopped": record_writer.stop().kind})
    choices = choices_of(command)
    if not (experiment := record_writer.current()) or experiment.key != asked.key:
        refuse_a_second(experiment)
        guards = Guards(assessment, asked.api, asked.database, asked.preparer)
        proposal = propose(guards, asked.rules, command.verb, asked.key, choices)
        record_writer.start(experiment := proposal.agreed(yes=command.yes))
    if experiment.fix:
        return CommandReply({"fix": fix_data(experiment, assessment.public)})
    return CommandReply({"bisect": opening_data(experiment, assessment.snapshot)})


def choices_of(command: Command) -> Choices:
    """`/bot bisect [TEST]`, or a fix's names with perhaps `--test TEST`. Raises BadInput."""
    if KINDS[command.verb].searches_commits:
        return Choices(test=command.name("--test"), force=command.force)
    at = command.words.index("--test") if "--test" in command.words else len(command.words)
    names = tuple(name for word in command.words[:at] if (name := word.strip("`,")))
    if flags := [name for name in names if name.startswith("--")]:
        raise Mistake("no_such_flag", typed=flags[0], flag="")
    test = replace(command, words=command.words[at:]).name("--test")
    return Choices(test=test, force=command.force, names=names)


def began_after(experiment: Experiment, comment: Comment) -> bool:
    """One that a comment asked for began with that comment, whenever the bot read it."""
    source, _, number = experiment.key.partition(":")
    if source == "command" and number.isdecimal():
        return int(number) > comment.id
    return experiment.started_at.replace(microsecond=0) > comment.created_at
