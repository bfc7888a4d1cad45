"""What is to be written to one issue, and in which words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from bot.issues import section
from bot.issues.lifecycle import Move
from bot.issues.records import IssueTracker, Marker
from bot.render.templates import Heading


class Wording(Protocol):
    """The words of one issue."""

    def heading(self, marker: Marker) -> Heading: ...

    def titles(self, marker: Marker) -> Iterable[str]:
        """The titles that the issue would get in any state."""

    def section(self, marker: Marker, others_length: int = 0) -> str: ...


@dataclass(frozen=True)
class NewComment:
    key: str  # tells this news from any other of the issue, however often it is planned
    text: str


@dataclass(frozen=True)
class IssuePlan:
    name: str  # in the issue's marker
    tracker: IssueTracker
    wording: Wording
    move: Move | None = None
    remark: Marker | None = None  # a marker to record, with no change to what shows
    comment: NewComment | None = None  # the move's news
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
