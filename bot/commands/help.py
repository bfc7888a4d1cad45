"""`help`: lists the commands. reply.md has the list."""

from bot.commands.invocation import Invocation, Reply


def answer(asked: Invocation) -> Reply:
    """`/bot help`"""
    return Reply({"presets": list(asked.assessment.watch.dispatch.presets)})
