"""What a replay finds: what the bot would have written, and what could not be read."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Action = Literal["open", "comment", "close", "reopen"]


@dataclass(frozen=True)
class Event:
    """One write that people would have been told of."""

    at: datetime
    watch: str
    action: Action
    title: str  # of the issue
    text: str  # of the comment, or else of the issue
    issue: int  # the replay counts its issues from 1


@dataclass(frozen=True)
class Unread:
    """A log or an artifact that a pass asked for, and GitHub did not give."""

    kind: Literal["log", "artifact"]
    name: str  # of the job or the artifact
    repo: str
    workflow: str
    run: int  # its number
    url: str
    why: str  # "expired", "missing", "forbidden" or "unavailable"


@dataclass(frozen=True)
class WatchSummary:
    """How the replay of one watch began and ended."""

    name: str
    since: datetime  # later than was asked, if the workflow is younger or its runs are gone
    state: str = "unknown"
    held: tuple[str, ...] = ()
    error: str = ""  # why it was given up


@dataclass(frozen=True)
class Cost:
    """An estimate of what a replay will read."""

    runs: int
    requests: int
    available: int | None  # requests that it may spend; None on a server without limits


@dataclass(frozen=True)
class Replay:
    since: datetime
    until: datetime  # how far it got
    events: tuple[Event, ...]
    unread: tuple[Unread, ...]
    watches: tuple[WatchSummary, ...]
    requests: int
    stopped: str = ""  # why it did not get to the present

    @property
    def notifications(self) -> int:
        """How often people would have been notified. A comment and its closing count as one."""
        return len({(event.issue, event.at) for event in self.events})
