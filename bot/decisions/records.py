"""A decision, as the marker of the watch's latest issue keeps it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

USUAL_QUARANTINE = timedelta(days=30)
LONGEST_QUARANTINE = timedelta(days=180)
MOST_DECISIONS = 60  # of one watch
MOST_BOUND = 2000  # legs, in all the decisions of one watch
BINDING_WIDTH = 10


@dataclass(frozen=True)
class TrackingIssue:
    """A person's issue, in the watch's issue repository unless it is in the watched one."""

    number: int
    in_watched_repo: bool = False


@dataclass(frozen=True)
class Decision:
    """A quarantine, which has an `until`, or a link to the issue that tracks some failures.

    It holds no glob and no name. It is bound to the legs that the glob matched when it was made,
    each with the error that it had then, so it can never come to cover anything else.
    """

    by: str
    at: datetime
    bound: str  # the `Subject.bindings` of each leg, one after the other
    until: datetime | None = None
    issue: TrackingIssue | None = None
    closed_at: datetime | None = None  # of that issue
    closed_as_fixed: bool = False
    closing_told: bool = False

    @property
    def bindings(self) -> list[str]:
        starts = range(0, len(self.bound), BINDING_WIDTH)
        return [self.bound[start : start + BINDING_WIDTH] for start in starts]

    def has_lapsed(self, now: datetime) -> bool:
        return bool(self.until and self.until <= now)


@dataclass(frozen=True)
class Offer:
    """An open issue that names failing tests which nobody has linked to an issue."""

    number: int
    failures: tuple[str, ...]  # their ids
