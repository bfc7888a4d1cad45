"""Splits a `/bot` line into its verb and words. Each verb's module reads its own words."""

import re
import shlex
from dataclasses import dataclass

from bot.render.reasons import Mistake

_PHONE_TYPOGRAPHY = str.maketrans(
    {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\xa0": " "}
)
_APOSTROPHE = re.compile(r"(?<=[^\W\d])'(?=(?:s|t|d|m|re|ve|ll)\b)")


@dataclass(frozen=True)
class Command:
    verb: str
    words: tuple[str, ...] = ()  # those after the verb, without --yes and --force
    yes: bool = False
    force: bool = False

    def says_just(self, word: str) -> bool:
        """Whether that is its only word, with or without the command line's dashes."""
        return [one.lower() for one in self.words] in ([word], [f"--{word}"])

    def name(self, flag: str) -> str | None:
        """Its words as one name, which may be in backticks or follow the command line's flag."""
        words = self.words[1:] if self.words[:1] == (flag,) else self.words
        if unknown := [word for word in words if word.startswith("--")]:
            raise Mistake("no_such_flag", typed=unknown[0], flag=flag)
        return " ".join(words).strip("`") or None


def parse_command(line: str) -> Command:
    """Raises BadInput."""
    text = _APOSTROPHE.sub("\u2019", line.translate(_PHONE_TYPOGRAPHY))  # so that it opens no quote
    try:
        words = [word.replace("\u2019", "'") for word in shlex.split(text)[1:]] or ["help"]
    except ValueError:
        raise Mistake("open_quote") from None
    verb, *rest = (re.sub("^[\u2013\u2014]", "--", word) for word in words)
    others = tuple(word for word in rest if word not in ("--yes", "--force"))
    return Command(verb.lower(), others, "--yes" in rest, "--force" in rest)
