"""Issues and comments, and the marker in which an issue carries the bot's state."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from bot.core.repos import Repository, is_bot
from bot.core.writes import Write
from bot.decisions.keeping import credible
from bot.decisions.records import Decision
from bot.failures.records import Told
from bot.fleet.causes.records import Common
from bot.health.records import RunMark
from bot.health.snapshot import Reported
from bot.health.status import Snooze
from bot.numbers.records import Acceptance, RegressionsTold

MARKER_VERSION = 1
SUMMARY = "(summary)"  # in place of a watch's name; no watch can be called this

Phase = Literal["failing", "recovered", "duplicate"]
News = Literal[
    "opened", "changed", "reopened", "recovered", "ended", "quarantined", "retried", "reminded"
]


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
    bisect: dict[str, Any] | None = None  # the latest experiment, which `experiments` reads
    regressions: RegressionsTold | None = None
    accepted: tuple[Acceptance, ...] = ()
    decisions: tuple[Decision, ...] = ()
    common: Common | None = None
    title: str = ""  # a digest of the title that the bot last gave the issue

    @property
    def open_regressions(self) -> RegressionsTold | None:
        """The regressions that the issue has told of, unless the bot has closed it."""
        return self.regressions if self.phase == "failing" else None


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

    def quarantined_until(self, now: datetime) -> datetime | None:
        """When the last of the quarantines in its marker ends, or ended."""
        decisions = credible(self.marker.decisions, now) if self.marker else ()
        return max((one.until for one in decisions if one.until), default=None)

    def keeps_a_quarantine(self, now: datetime) -> bool:
        """Whether one has yet to end. People may change it after the issue was closed."""
        return (self.quarantined_until(now) or now) > now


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


@dataclass(frozen=True)
class IssueTracker:
    """The issue repository, as it concerns one watch."""

    repository: Repository
    identity: str
    issue: Issue | None = None  # the open one, or else the last
    duplicates: tuple[Issue, ...] = ()
    kept_elsewhere: Issue | None = None  # open, with this watch's marker, from another bot
    closed_elsewhere: Issue | None = None  # the like, but dismissed or closed for a quarantine
    adoptable: tuple[Issue, ...] = ()  # open, from github-actions[bot], without a marker
    last_issue: int = 0
    opened_today: frozenset[int | str] = frozenset()  # numbers, or keys while they are unknown
    old_today: frozenset[int | str] = frozenset()  # those of them that are about old trouble
    summary_open: bool = False
    touched_at: datetime | None = None  # a person's last comment; read only for reminders
    confirmed: tuple[Write, ...] = ()  # creations that went unanswered, and have now been found

    @property
    def marker(self) -> Marker | None:
        return self.issue.marker if self.issue else None

    @property
    def is_open(self) -> bool:
        return bool(self.issue and self.issue.is_open)

    def counted(self, *, old: bool) -> frozenset[int | str]:
        """What the daily cap counts against one more issue. Old trouble holds up no fresh one."""
        return self.opened_today if old else self.opened_today - self.old_today

    @property
    def reported(self) -> Reported:
        if not (marker := self.marker):
            return Reported(self.is_open)
        missed_since = marker.since if marker.state == "missed" else None
        stuck_since = marker.since if marker.state == "stuck" else None
        return Reported(self.is_open, marker.run, marker.green, missed_since, stuck_since)

    @property
    def open_regressions(self) -> RegressionsTold | None:
        return self.marker.open_regressions if self.marker else None


@dataclass(frozen=True)
class PassNotes:
    """What one pass leaves for the next. Losing it costs requests, not correctness."""

    subject: str = ""  # the repositories and file that the rest is about
    workflow_seen: bool = False
    issue_repo: str = ""  # as GitHub spells it today
    issue: Issue | None = None
    kept_elsewhere: int | None = None  # the number of the issue that another bot keeps for it
    closed_elsewhere: int | None = None  # or of the closed one whose closing may still stand
    first_pass_at: datetime | None = None
    backlog_since: datetime | None = None  # when its trouble began, while it waits in the backlog
    last_issue: int = 0  # the highest number that the watch's issues have had
    capped: str = ""  # its cause, while the daily cap keeps it from an issue of its own
    schedules: tuple[str, ...] | None = None
    schedules_changed_at: datetime | None = None
    on_time_at: datetime | None = None  # as in Snapshot
    comments_since: datetime | None = None  # when a pass first saw `pull_requests.comment`
    configs: tuple[str, ...] = ()  # the paths of the last two that made passes, the later last
