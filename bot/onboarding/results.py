"""What a check can come to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from bot.core.errors import BotError

Level = Literal["ok", "note", "warning", "fault"]


@dataclass(frozen=True)
class Result:
    """With a warning the bot works, but perhaps not as meant. A note is what cannot be known."""

    level: Level
    text: str
    exit_code: int = 0


def fault(error: BotError) -> Result:
    return Result("fault", str(error), error.exit_code)


def caught(results: Iterable[Result]) -> Iterator[Result]:
    """An error ends this check, and no other."""
    try:
        yield from results
    except BotError as error:
        yield fault(error)
