"""Why the bot holds something back or refuses it: a code with data, which a template words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from bot.config.watch import Watch
from bot.core.errors import BadInput, BotError, Refused, nearest
from bot.core.privacy import Public
from bot.render.markdown import unescape
from bot.render.templates import Data, Templates

_BUNDLED = Templates()


@dataclass(frozen=True)
class Reason:
    """Pass it through `Watch.public` before it is worded for anyone but the terminal's user."""

    template: ClassVar[str] = "refusals.md"

    code: Public[str]
    data: Public[Data] = field(default_factory=dict)  # never anything from a log
    quoted: tuple[str, ...] = ()  # names or messages that may be from a log

    def words(self, templates: Templates = _BUNDLED) -> str:
        """The reason as plain text."""
        variables = self.data | {"code": self.code, "quoted": self.quoted, "nearest": nearest}
        return unescape(templates.part(self.template, variables))


class Hold(Reason):
    """Why a pass does not do something now."""

    template = "holds.md"


class WordedError(BotError):
    """An error whose message is in refusals.md."""

    def __init__(self, code: str, *, quoted: Iterable[str] = (), **data: object) -> None:
        self.reason = Reason(code, data, tuple(quoted))
        super().__init__(self.reason.words())


class Refusal(WordedError, Refused):
    """A guard stands in the way of what was asked."""


class Mistake(WordedError, BadInput):
    """What was asked is not sound."""


def public_words(error: Exception, watch: Watch, templates: Templates = _BUNDLED) -> str:
    """An error's message, as a reply, a hold or an issue may give it."""
    if isinstance(error, WordedError):
        return watch.public(error.reason).words(templates)
    return str(error)
