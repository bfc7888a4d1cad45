"""Notes on each leg which decisions hold for it, so that every list and page can say so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from bot.core.repos import Repository
from bot.core.serialization import digest
from bot.decisions.records import Decision
from bot.decisions.subjects import Subject
from bot.failures.records import Failure, Leg, Quarantine, Tracking


@dataclass(frozen=True)
class InForce:
    """The decisions of one watch, at one moment."""

    decisions: Sequence[Decision]
    now: datetime
    watched: Repository
    issue_repository: Repository

    @cached_property
    def notes(self) -> dict[str, list[Quarantine | Tracking]]:
        """What holds for each binding."""
        notes = defaultdict(list)
        for one in (one for one in self.decisions if not one.has_lapsed(self.now)):
            for binding in one.bindings:
                notes[binding].append(self.note_of(one))
        return dict(notes)

    @property
    def digest(self) -> str:
        """It changes with the notes."""
        return digest(self.notes)

    def note_of(self, decision: Decision) -> Quarantine | Tracking:
        if decision.until:
            return Quarantine(decision.until, decision.by)
        assert decision.issue
        home = self.watched if decision.issue.in_watched_repo else self.issue_repository
        number, is_closed = decision.issue.number, bool(decision.closed_at)
        return Tracking(number, f"{home.url}/issues/{number}", decision.by, is_closed)

    def notes_on(self, subject: Subject) -> list[Quarantine | Tracking]:
        return [note for binding in subject.bindings for note in self.notes.get(binding, ())]

    def quarantine(self, subject: Subject) -> Quarantine | None:
        return next((one for one in self.notes_on(subject) if isinstance(one, Quarantine)), None)

    def tracking(self, subject: Subject) -> Tracking | None:
        return next((one for one in self.notes_on(subject) if isinstance(one, Tracking)), None)

    def noted(self, failure: Failure) -> Failure:
        """The failure with its legs' decisions. A leg that nobody has decided about leads."""
        legs = [self._noted(failure, leg) for leg in failure.legs] if self.notes else []
        if not any(leg.quarantine or leg.tracking for leg in legs):
            return failure
        legs.sort(key=lambda leg: (not leg.is_trouble, leg.is_trouble and leg.is_decided))
        return replace(failure, legs=tuple(legs))

    def _noted(self, failure: Failure, leg: Leg) -> Leg:
        subject = Subject(leg.job, failure, leg)
        quarantine, tracking = self.quarantine(subject), self.tracking(subject)
        if leg.status == "fixed" or not (quarantine or tracking):
            return leg
        return replace(leg, quarantine=quarantine, tracking=tracking)
