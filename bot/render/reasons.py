"""Why the bot holds something back or refuses it: a code with data, which a template words."""

from dataclasses import dataclass, field
from typing import ClassVar

from bot.core.privacy import Public
from bot.render.markdown import unescape
from bot.render.templates import Data, Templates


@dataclass(frozen=True)
class Reason:
    """Pass it through `Watch.shown` before it is worded for anyone but the terminal's user."""

    template: ClassVar[str]

    code: Public[str]
    data: Public[Data] = field(default_factory=dict)  # never anything from a log
    quoted: tuple[str, ...] = ()  # names or messages that may be from a log

    def words(self, templates: Templates) -> str:
        """The reason as plain text."""
        variables = self.data | {"code": self.code, "quoted": self.quoted}
        return unescape(templates.part(self.template, variables))


class Hold(Reason):
    """Why a pass does not do something now."""

    template = "holds.md"
