"""`help`: lists the commands. reply.md has the list."""

from bot.commands.invocation import CommandReply, Invocation


def answer(asked: Invocation) -> CommandReply:
    """`/bot help`"""
    return CommandReply({"presets": list(asked.assessment.watch.dispatch.presets)})
