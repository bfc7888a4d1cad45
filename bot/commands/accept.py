"""`accept`: takes the new level of regressed numbers as their baseline."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from bot.commands.invocation import CommandReply, Invocation
from bot.config.watch import Watch
from bot.core.redact import clean
from bot.database.connection import Database
from bot.numbers.acceptances import acceptance_of
from bot.numbers.records import Numbers, Regression
from bot.numbers.store import NumberStore
from bot.render.reasons import Mistake

MAX_REASON = 200  # characters, since the marker keeps it
_BEFORE_A_REASON = ("--reason", "because", "--")


def accept(
    database: Database,
    watch: Watch,
    numbers: Numbers,
    names: Sequence[str],
    *,
    by: str,
    reason: str,
    in_a_comment: bool,
) -> list[Regression]:
    """Accepts the regressions with these names, or all, and returns them. Raises BadInput."""
    if not watch.metrics and not numbers.regressions:
        raise Mistake("no_metrics", watch=watch.name)
    acceptance, accepted = acceptance_of(numbers, names)
    acceptance = replace(acceptance, by=_one_line(by), reason=_one_line(reason))
    NumberStore(database).accept(watch.name, replace(acceptance, was_answered=in_a_comment))
    return accepted


def answer(asked: Invocation) -> CommandReply:
    """`/bot accept [NAME …] [because REASON]`"""
    watch, numbers, by = asked.assessment.watch, asked.assessment.numbers, asked.comment.author
    names, reason = names_and_reason(asked.command.words)
    accepted = accept(
        asked.database, watch, numbers, names, by=by, reason=reason, in_a_comment=True
    )
    return CommandReply(
        {
            "accepted": [one.series.name for one in watch.public(accepted) if one.series.name],
            "count": len(accepted),
            "by": by,
            "reason": _one_line(reason),
            "left": len(numbers.regressions) - len(accepted),
        }
    )


def names_and_reason(words: Sequence[str]) -> tuple[list[str], str]:
    """Splits a comment's words where the reason begins."""
    for at, word in enumerate(words):
        flag, _, attached = word.partition("=")
        if flag.lower() in _BEFORE_A_REASON:
            names, reason = words[:at], " ".join([attached, *words[at + 1 :]]).strip()
            break
    else:
        names, reason = words, ""
    return [name.strip("`") for name in names], reason


def _one_line(text: str) -> str:
    return textwrap.shorten(clean(text), MAX_REASON, placeholder="…")
