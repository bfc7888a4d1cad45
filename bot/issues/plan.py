"""What is to be written to one issue, and in which words."""

from dataclasses import dataclass, replace
from typing import Protocol

from bot.decide.facts import Tracker
from bot.decide.lifecycle import Move
from bot.model.issues import Marker
from bot.render.templates import Heading
from bot.text import section


class Wording(Protocol):
    """The words of one issue."""

    def heading(self, marker: Marker) -> Heading: ...

    def section(self, marker: Marker, others_length: int = 0) -> str: ...


@dataclass(frozen=True)
class Comment:
    key: str  # tells this news from any other of the issue, however often it is planned
    text: str


@dataclass(frozen=True)
class IssuePlan:
    name: str  # in the issue's marker
    tracker: Tracker
    wording: Wording
    move: Move | None = None
    remark: Marker | None = None  # a marker to record, with no change to what shows
    comment: Comment | None = None  # the move's news
    quiet: bool = False  # write nothing but the remark

    @property
    def writes(self) -> bool:
        return bool(self.move or self.remark or (self.tracker.duplicates and not self.quiet))

    def without_idle_edit(self) -> "IssuePlan":
        """The plan without its move, if that is an edit which would change nothing."""
        move, issue = self.move, self.tracker.issue
        if not move or move.kind != "edit" or not issue:
            return self
        text = self.wording.section(move.marker, issue.others_length)
        return replace(self, move=None) if section.digest(text) == issue.digest else self
