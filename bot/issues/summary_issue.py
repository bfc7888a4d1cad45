"""The summary issue's topic: the watches that the daily cap keeps from an issue of their own."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.issues.lifecycle import Move
from bot.issues.records import MARKER_VERSION, SUMMARY, Issue, Marker, News
from bot.render.reasons import Hold

DISMISSED_FOR = timedelta(days=1)


@dataclass(frozen=True)
class SummaryTopic:
    capped: int  # how many watches it lists
    unread: int  # how many watches the bot has yet to read while it is open; any may belong in it
    now: datetime
    name: str = SUMMARY
    closing_news: News = "recovered"

    @property
    def reason(self) -> str:
        return f"{self.capped} watches are past the daily cap"

    @property
    def troubled(self) -> bool:
        return self.capped > 0

    def doubt(self) -> Hold | None:
        return Hold("watches_unread") if self.unread else None

    def too_soon(self) -> None:
        return None

    def dismissal(self, closed: Issue) -> Hold | None:
        stands = closed.closed_by_a_person and self.now - closed.ended_at < DISMISSED_FOR
        return Hold("summary_closed") if stands else None

    def is_over(self, marker: Marker) -> bool:
        return not self.troubled

    def comments_on(self, marker: Marker) -> bool:
        return False

    def marker(self, old: Marker, *, opening: bool) -> Marker:
        return replace(old, v=MARKER_VERSION, phase="failing")

    def edit(self, old: Marker, new: Marker) -> Move:
        return Move("edit", self.reason, new)
