"""`/bot known` and `/bot quarantine`: reads their words, and says what was decided."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.commands.decide import ISSUE, Wish, decide, parse_span
from bot.commands.invocation import CommandReply, Invocation
from bot.decisions.context import subject_data
from bot.decisions.records import USUAL_QUARANTINE
from bot.failures.context import decision_data
from bot.render.reasons import Mistake

_DURATION = re.compile(r"(?i)[0-9][0-9a-z.]*(?: [a-z]+)?")


def known(asked: Invocation) -> CommandReply:
    """`/bot known GLOB #N|off`"""
    return _answer(asked, quarantine=False)


def quarantine(asked: Invocation) -> CommandReply:
    """`/bot quarantine GLOB [30d|off] [#N]`"""
    return _answer(asked, quarantine=True)


def read_words(words: Sequence[str], blank: Wish) -> Wish:
    """The wish in a command's words, which are taken from the end. The rest is the glob."""
    words = [re.sub("^--issue=#?", "#", word) for word in words]
    wish = blank
    while len(words) > 1:
        last, last_two = words[-1], " ".join(words[-2:])
        if last.lower() in ("off", "--off") and not wish.off:
            wish, words = replace(wish, off=True), words[:-1]
        elif words[-2] == "--issue":
            wish, words = replace(wish, issue=last), words[:-2]
        elif not wish.issue and ISSUE.fullmatch(last) and not (last.isdigit() and wish.quarantine):
            wish, words = replace(wish, issue=last), words[:-1]
        elif wish.quarantine and not wish.span and _DURATION.fullmatch(last):
            wish, words = replace(wish, span=parse_span(last)), words[:-1]
        elif wish.quarantine and not wish.span and len(words) > 2 and _DURATION.fullmatch(last_two):
            wish, words = replace(wish, span=parse_span(last_two)), words[:-2]
        else:
            break
    glob = " ".join(words).strip("`")
    has_too_much = wish.off and (wish.issue or wish.span)
    if not glob or has_too_much or not (wish.quarantine or wish.issue or wish.off):
        raise Mistake("decision_usage", quarantine=wish.quarantine)
    usual = USUAL_QUARANTINE if wish.quarantine and not wish.off else None
    return replace(wish, glob=glob, span=wish.span or usual)


def _answer(asked: Invocation, *, quarantine: bool) -> CommandReply:
    comment, assessment = asked.comment, asked.assessment
    wish = read_words(asked.command.words, Wish("", comment.author, comment.created_at, quarantine))
    decided = decide(wish, assessment, asked.api, asked.writer)
    notes = decision_data(*map(assessment.in_force.note_of, decided.made))
    return CommandReply(notes | {"decided": subject_data(decided.subjects, assessment.watch)})
