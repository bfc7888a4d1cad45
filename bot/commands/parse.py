"""Finds and reads a `/bot` command in a comment."""

import re
import shlex
from dataclasses import dataclass, field
from datetime import timedelta

from bot.core.durations import parse_duration
from bot.core.errors import BadInput, did_you_mean

VERBS = ("rerun", "dispatch", "bisect", "accept", "snooze", "help")

_PHONE_TYPOGRAPHY = str.maketrans(
    {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\xa0": " "}
)


@dataclass(frozen=True)
class Command:
    verb: str
    all_jobs: bool = False
    preset: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    snooze: timedelta = timedelta()  # zero turns it off
    words: tuple[str, ...] = ()  # those after the verb
    yes: bool = False
    force: bool = False
    job: str | None = None  # a glob over the jobs to run again
    test: str | None = None  # the test or number to bisect
    stop: bool = False  # end the bisect


def parse_command(line: str) -> Command:
    """Raises BadInput."""
    try:
        words = shlex.split(line.translate(_PHONE_TYPOGRAPHY))[1:] or ["help"]
    except ValueError:
        raise BadInput("a quotation mark is not closed") from None
    verb, *rest = (re.sub("^[\u2013\u2014]", "--", word) for word in words)
    verb = verb.lower()
    if verb not in VERBS:
        raise BadInput(f"there is no command {verb!r}{did_you_mean(verb, VERBS)}")
    if verb == "help":
        return Command(verb)
    if verb == "accept":
        return Command(verb, words=tuple(rest))
    if verb == "snooze":
        return Command(verb, snooze=parse_snooze(" ".join(rest)))
    yes, force = "--yes" in rest, "--force" in rest
    rest = [word for word in rest if word not in ("--yes", "--force")]
    if verb == "rerun":
        if [word.lower() for word in rest] in (["all"], ["--all"]):
            return Command(verb, all_jobs=True, yes=yes, force=force)
        return Command(verb, job=_name(rest, "--job", "a job or `all`"), yes=yes, force=force)
    if verb == "bisect":
        if [word.lower() for word in rest] in (["stop"], ["--stop"]):
            return Command(verb, stop=True)
        return Command(verb, test=_name(rest, "--test", "a test or `stop`"), yes=yes, force=force)
    preset = rest.pop(0) if rest and "=" not in rest[0] else None
    return Command(verb, preset=preset, inputs=parse_fields(rest), yes=yes, force=force)


def _name(words: list[str], flag: str, what: str) -> str | None:
    """A name, which may have spaces, backticks around it, or the command line's flag before it."""
    words = words[1:] if words[:1] == [flag] else words
    if unknown := [word for word in words if word.startswith("--")]:
        raise BadInput(f"there is no {unknown[0]} here; this takes only {what}, --yes and --force")
    return " ".join(words).strip("`") or None


def parse_fields(pairs: list[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise BadInput(f"{pair!r} is not an input; write name=value")
        if fields.setdefault(name, value) != value:
            raise BadInput(f"the input {name!r} is given twice")
    return fields


def parse_snooze(text: str) -> timedelta:
    try:
        return timedelta() if text.strip().lower() == "off" else parse_duration(text)
    except ValueError as error:
        raise BadInput(f"{error}, or say off") from None
