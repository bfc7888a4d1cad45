"""The results of `bot check`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from bot.core.errors import BotError

Level = Literal["ok", "note", "warning", "fault"]


@dataclass(frozen=True)
class CheckResult:
    """One line of `bot check`.

    With a warning the bot works, but perhaps not as meant. A note is what cannot be known.
    """

    level: Level
    text: str
    exit_code: int = 0


def fault(error: BotError) -> CheckResult:
    return CheckResult("fault", str(error), error.exit_code)


def caught(results: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """Passes a check's results on, and turns its error into a fault so that others go on."""
    try:
        yield from results
    except BotError as error:
        yield fault(error)
