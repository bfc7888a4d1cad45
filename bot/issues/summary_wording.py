"""Words the summary issue, which lists the watches that are past the daily cap."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from bot.health.status import Status
from bot.issues import section
from bot.issues.lifecycle import DAILY_CAP
from bot.issues.records import Marker
from bot.issues.section import room_for
from bot.render.markdown import fit
from bot.render.templates import Data, Heading, Templates

TEMPLATE = "summary.md"


@dataclass(frozen=True)
class CappedWatch:
    status: Status
    group: str  # its state, a colon, and what it shares with the others in its group
    cause: str


@dataclass(frozen=True)
class SummaryWording:
    templates: Templates
    watches: Sequence[CappedWatch]

    def heading(self, marker: Marker) -> Heading:
        return self.templates.heading(TEMPLATE, self._context())

    def titles(self, marker: Marker) -> Iterable[str]:
        return ()

    def section(self, marker: Marker, others_length: int = 0) -> str:
        body = section.without_markers(self.templates.body(TEMPLATE, self._context()))
        return section.fence(marker, fit(body, room_for(marker, others_length)))

    def _context(self) -> Data:
        by_group = defaultdict(list)
        for watch in self.watches:
            by_group[watch.group].append(watch)
        largest_first = sorted(by_group.items(), key=lambda item: (-len(item[1]), item[0]))
        return {"cap": DAILY_CAP, "groups": [_group(*item) for item in largest_first]}


def _group(key: str, members: Sequence[CappedWatch]) -> Data:
    state, _, detail = key.partition(":")
    statuses = (member.status for member in members)
    return {
        "state": state,
        "cause": detail if state == "stuck" else next((m.cause for m in members if m.cause), ""),
        "watches": [
            {"name": one.name, "url": Markup(one.run_url or ""), "reason": one.reason}
            for one in statuses
        ],
    }
