"""The verbs that a comment may use. A new one is a module with `answer`, entered here."""

from collections.abc import Callable

from bot.commands import accept, decide_by_comment, dispatch, experiments, help, rerun, snooze
from bot.commands.invocation import CommandReply, Invocation
from bot.experiments.kinds import KINDS
from bot.render.reasons import Mistake

Verb = Callable[
    [Invocation], CommandReply
]  # raises BadInput or Refused, which the reply then gives

VERBS: dict[str, Verb] = {
    "rerun": rerun.answer,
    "dispatch": dispatch.answer,
    **dict.fromkeys(KINDS, experiments.answer),
    "accept": accept.answer,
    "known": decide_by_comment.known,
    "quarantine": decide_by_comment.quarantine,
    "snooze": snooze.answer,
    "help": help.answer,
}


def verb_called(name: str) -> Verb:
    if name not in VERBS:
        raise Mistake("no_such_command", typed=name, verbs=list(VERBS))
    return VERBS[name]
