"""Errors that a person can act on. Each is shown as its message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class BotError(Exception):
    """Something was refused, or GitHub or the database failed."""

    exit_code = 1


class Refused(BotError):
    """A guard held something back."""


class BadInput(BotError):
    """Bad usage, config or input."""

    exit_code = 2


class BadFile(BadInput):
    """A fault at a place in a file."""

    def __init__(self, source: object, line: int | None, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}" if line else f"{source}: {problem}")
        self.line = line
        self.problem = problem


def nearest(word: str, known: Iterable[str]) -> str | None:
    by_fold = {name.casefold(): name for name in known}
    matches = get_close_matches(word.casefold(), by_fold, n=1)
    return by_fold[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing."""
    match = nearest(word, known)
    return f" (did you mean {match!r}?)" if match else ""
