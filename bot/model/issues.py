"""Issues and comments, and the marker in which an issue carries the bot's state."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.model.bisects import Bisect
from bot.model.common import Common
from bot.model.numbers import Acceptance, RegressionsTold
from bot.model.repos import is_bot
from bot.model.runs import Run
from bot.model.writes import Write

MARKER_VERSION = 1
SUMMARY = "(summary)"  # in place of a watch's name; no watch can be called this

Phase = Literal["failing", "recovered", "duplicate"]
News = Literal["opened", "changed", "reopened", "recovered", "ended", "retried", "reminded"]


@dataclass(frozen=True)
class Snooze:
    """A time in which the bot leaves a watch alone.

    Of two, the one set later holds. Turning it off is a snooze that ends at once.
    """

    set_at: datetime
    until: datetime


@dataclass(frozen=True)
class RunMark:
    """An attempt of a run, as a marker names it."""

    workflow: int
    id: int
    number: int
    attempt: int
    branch: str

    @classmethod
    def of(cls, run: Run) -> "RunMark":
        return cls(run.workflow_id, run.id, run.number, run.attempt, run.branch)

    def is_of_workflow(self, run: Run) -> bool:
        """Whether that run has the same workflow and branch, so that the numbers compare."""
        return (run.workflow_id, run.branch) == (self.workflow, self.branch)


@dataclass(frozen=True)
class Told:
    """Which failures an issue has told of."""

    through: tuple[int, int] = (0, 0)  # the number and attempt of the last run told in full
    digests: str = ""  # of the failures that were open or flaky then
    complete: bool = False  # `digests` has them all
    rules: str = ""  # the fingerprint of the rules that gave their causes


@dataclass(frozen=True)
class Reminders:
    """How often the bot has reminded people of an issue since a person last commented."""

    count: int
    at: datetime  # when it last did, or else reopened the issue


@dataclass(frozen=True)
class Marker:
    """The state that an issue carries: enough to carry on when the database is gone."""

    v: int
    watch: str
    phase: Phase
    state: str = ""  # the last unhealthy state
    since: datetime | None = None  # when that state began
    run: RunMark | None = None  # the deciding run
    green: int | None = None  # the id of the last green run that the trouble outlasted
    causes: tuple[str, ...] = ()  # the signatures reported so far
    reopened: int = 0
    told: int = 0  # how often the issue has had news
    news: News = "opened"  # the latest of them
    snooze: Snooze | None = None
    retry: Write | None = None  # the last dispatch or re-run
    own: tuple[int, ...] = ()  # runs that the bot dispatched with the watch's inputs
    previous: int | None = None  # the watch's issue before this one
    failures: Told | None = None
    owners: tuple[str, ...] = ()  # those who are mentioned in the body
    reminders: Reminders | None = None
    bisect: Bisect | None = None  # the watch's latest search
    regressions: RegressionsTold | None = None
    accepted: tuple[Acceptance, ...] = ()
    common: Common | None = None


@dataclass(frozen=True)
class Issue:
    """An issue, without what people wrote in its body, so that none of that is stored."""

    number: int
    url: str
    title: str
    author: str
    is_open: bool
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None
    dismissed: bool = False  # closed as "not planned" or "duplicate"
    comments: int = 0
    marker: Marker | None = None
    digest: str = ""  # of the bot's section
    others_length: int = 0  # characters outside that section

    @property
    def ended_at(self) -> datetime:
        """When a closed issue was closed."""
        return self.closed_at or self.updated_at

    @property
    def closed_by_a_person(self) -> bool:
        """The bot changes the phase as it closes an issue, and a person does not."""
        return not self.is_open and bool(self.marker and self.marker.phase == "failing")


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    created_at: datetime
    edited: bool
    key: str = ""  # the journal key in its marker, if it has one
    command: str = ""  # its `/bot` line, if it has one
    final: bool = False  # it is the bot's reply, and has been given its run's result

    @property
    def is_by_a_person(self) -> bool:
        """With a personal token the bot has a person's login, but its comments have keys."""
        return not self.key and not is_bot(self.author)
