"""Finds and reads a `/bot` command in a comment."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from markdown_it import MarkdownIt

from bot.model.durations import parse_duration
from bot.model.errors import BadInput, did_you_mean

VERBS = ("rerun", "dispatch", "bisect", "accept", "snooze", "help")

_COMMAND = re.compile(r"/bot(?:\s|$)", re.IGNORECASE)
_QUOTING = re.compile(
    r"<!(?=--)|-->"  # `<!-->` is a whole comment, whose two ends share their dashes
    r"|\\?`+|</?(?:blockquote|code|del|details|kbd|pre|q|s|samp|tt)(?![\w-])",
    re.IGNORECASE,
)
_MARKDOWN = MarkdownIt("commonmark").disable("inline")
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
    names: tuple[str, ...] = ()  # of the numbers to accept
    yes: bool = False
    force: bool = False
    job: str | None = None  # a glob over the jobs to run again
    test: str | None = None  # the test or number to bisect
    stop: bool = False  # end the bisect


def command_line(comment: str) -> str:
    """The first line that starts with `/bot` outside quotes, lists and code; or nothing."""
    if "/bot" not in comment.lower():
        return ""
    quoting = _Quoting()
    # To GitHub's parser an indented `>` is text. This one would take it for more of a quote.
    tokens = _MARKDOWN.parse(re.sub(r"(?m)^( {4,})>", r"\1&gt;", comment))
    for position, token in enumerate(tokens):
        if token.type == "html_block":
            quoting.read(token.content.replace("`", " "))
        elif token.type == "inline":
            plain = token.level == 1 and not tokens[position - 1].markup.startswith("#")
            for line in token.content.split("\n"):
                if plain and not quoting.is_open and _COMMAND.match(line.strip()):
                    return line.strip()
                quoting.read(line)
            quoting.end_paragraph()
        if quoting.closer:  # a comment outlasts its block, so there is no telling what it hides
            break
    return ""


@dataclass
class _Quoting:
    """Code spans, comments and tags that are open. Markdown's blocks know nothing of these."""

    closer: str = ""
    tags: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)  # marks that wait for `closer`

    @property
    def is_open(self) -> bool:
        return bool(self.closer or self.tags)

    def read(self, text: str) -> None:
        for mark in _QUOTING.findall(text):
            if mark.lstrip("\\") == self.closer:
                self.closer, self.passed_over = "", []
            elif (self.closer, mark) == ("-->", "<!"):  # parsers differ on where this one ends
                self.tags["nested comment"] += 1
            elif self.closer:
                self.passed_over.append(mark)
            elif mark.endswith("`"):
                self.closer = mark.removeprefix("\\`")
            elif mark == "<!":
                self.closer = "-->"
            elif mark.startswith("</"):
                self.tags -= Counter([mark[2:].lower()])
            elif mark != "-->":
                self.tags[mark[1:].lower()] += 1

    def end_paragraph(self) -> None:
        """A backtick that found no partner opened no span, so the tags after it are real."""
        if self.closer.endswith("`"):
            self.tags.update(mark[1:].lower() for mark in self.passed_over if mark[1:].isalpha())
            self.closer, self.passed_over = "", []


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
        return Command(verb, names=tuple(word.strip("`") for word in rest))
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
