"""What a pass leaves behind, in one record for each kind of reader."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from bot.core.privacy import Public
from bot.health.records import State

# How long GitHub's word that a repository is public holds. Its outages last some hours.
PUBLIC_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Action:
    """Something that the bot did, or in a dry run would do."""

    # open, adopt, edit, reopen, close, close_duplicate, comment, rerun, dispatch, reply, probe,
    # edit_reply, cancel, delete_branch, commit, pull_request or close_pull_request;
    # in a dry run also preview, for an issue that may not be filed
    kind: str
    reason: str
    title: str = ""  # the title and body are filled in a dry run only
    body: str = ""


@dataclass(frozen=True)
class ExperimentStatus:
    """How far a watch's latest bisect has got."""

    state: str = "running"
    culprit: str | None = None
    candidates: int = 0  # how many commits may still be the culprit
    runs: int = 0  # started so far, with the one that is under way

    def __str__(self) -> str:
        left = f"candidates left: {self.candidates}, " if self.candidates > 1 else ""
        return f"{self.state} {(self.culprit or '')[:7]}".strip() + f" ({left}runs: {self.runs})"

    def as_json(self) -> dict[str, Any]:
        """`bot bisect --json`, and `bisect` in the rows of `bot poll` and `bot status`."""
        return dict(vars(self))


@dataclass(frozen=True)
class FixStatus:
    """How far a watch's latest revert, pin, unpin or trial of a branch has got."""

    kind: Public[str]
    state: Public[str] = "running"
    runs: int = 0
    commit: Public[str | None] = None  # the one that is reverted
    pins: tuple[tuple[str, str], ...] = ()  # names and versions
    pull_request: int | None = None

    def __str__(self) -> str:
        names = [name for name, _ in self.pins]
        what = ", ".join(names) if len(names) < 4 else f"{len(names)} packages"
        draft = f", pull request {self.pull_request}" if self.pull_request else ""
        subject = f"{self.kind} {(self.commit or '')[:7] or what}".strip()
        return f"{subject}: {self.state} (runs: {self.runs}{draft})"

    def as_json(self) -> dict[str, Any]:
        """`bot pin --json` and its like, and `fix` in the rows of `bot poll` and `bot status`."""
        return vars(self) | {"pins": dict(self.pins)}


@dataclass(frozen=True)
class Status:
    """What the last pass found and did, for `bot poll`, `bot status` and the API."""

    name: str
    repo: str
    workflow: str
    state: State = State.UNKNOWN
    reason: str = "not checked yet"
    flaky: bool = False
    run_url: str | None = None
    issue_url: str | None = None  # while it is open, and on the pass that closes it
    private: bool = True  # until GitHub says otherwise, of the repository and the issue's alike
    quoted_logs: bool = False  # so its reason, overview and activity may hold words from logs
    checked_at: datetime | None = None
    read_at: datetime | None = None  # the last time that GitHub could be read
    due_at: datetime | None = None
    actions: tuple[Action, ...] = ()
    held: tuple[str, ...] = ()  # what the bot did not do, and why
    error: str = ""
    exit_code: int = 0
    bisect: ExperimentStatus | None = None  # of the watch's latest search
    fix: FixStatus | None = None
    subjects: tuple[str, ...] = ()  # as in Snapshot

    def is_public(self, now: datetime) -> bool:
        """Whether GitHub has lately said that its repositories are public."""
        return not self.private and self.read_at is not None and now - self.read_at <= PUBLIC_FOR

    def as_json(self) -> dict[str, Any]:
        """An entry of `bot poll --json`, `bot status --json` and `/api/watches`."""
        return {
            "name": self.name,
            "repo": self.repo,
            "workflow": self.workflow,
            "state": self.state.value,
            "reason": self.reason,
            "flaky": self.flaky,
            "run_url": self.run_url,
            "issue_url": self.issue_url,
            "actions": [{k: v for k, v in vars(a).items() if v} for a in self.actions],
            "held": list(self.held),
            "bisect": self.bisect.as_json() if self.bisect else None,
            "fix": self.fix.as_json() if self.fix else None,
            "error": self.error or None,
            "checked_at": self.checked_at.isoformat() if self.checked_at else None,
        }


@dataclass(frozen=True, slots=True)  # a dashboard holds 30 for each watch
class RunSummary:
    id: int
    number: int
    url: str
    created_at: datetime
    result: str  # a state, or "live", or "undecided"
    attempt: int = 1
    flaky: bool = False  # it passed, after an attempt that did not
    waiting_since: datetime | None = None  # of a live run that is waiting for a runner
    is_stuck: bool = False  # it is live, and has waited or run for too long
    last_result: State | None = None  # of a run that is being re-run
    waited: float | None = None  # seconds; of a live run, the longest wait that has ended


@dataclass(frozen=True, slots=True)
class RecentChange:
    """Something that happened to a watch at one moment of the last week."""

    kind: Literal["failure", "regression", "state", "fix"]  # "state": it entered its present one
    at: datetime
    run: int | None = None
    url: str = ""
    count: int = 1  # how many failures or series there are like it
    subject: str = ""  # the first of them: a test, a job or a series
    detail: str = ""  # its error, or its old and new level
    failure: str = ""  # its id, if it is a failure


@dataclass(frozen=True, slots=True)
class Trouble:
    """Something that is wrong with a watch."""

    state: State
    reason: str
    since: datetime | None = None
    since_or_earlier: bool = False


@dataclass(frozen=True, slots=True)
class RunnerWait:
    """A job that has waited too long for a runner, and has not got one."""

    job: str
    url: str
    labels: tuple[str, ...]
    since: datetime
    busy: tuple[str, ...] = ()  # the runners that its watch's live runs have had at work since


@dataclass(frozen=True)
class HeldPackage:
    """A pin that the bot has written, and that the watched branch still has."""

    file: Public[str]
    since: Public[date]
    name: str = ""
    version: str = ""


@dataclass(frozen=True)
class Overview:
    """What pages and reports show of a watch, as of the last pass that could read GitHub."""

    state: State = State.UNKNOWN
    reason: str = ""
    title: str = ""  # the workflow's display name
    branch: str = ""
    since: datetime | None = None
    since_or_earlier: bool = False  # the state may have begun in runs that the bot has not read
    recovered_at: datetime | None = None  # when a bad state that no run shows gave way to passing
    numbers_turned_in: int = 0  # as in Numbers
    next_slot: datetime | None = None
    snoozed_until: datetime | None = None
    cause: str = ""  # the leading cause's line; empty where the watch may not quote logs
    failure: str = ""  # the id of the failure that has it
    runs: tuple[RunSummary, ...] = ()  # newest first
    changes: tuple[RecentChange, ...] = ()
    pins: tuple[HeldPackage, ...] = ()
    also: tuple[Trouble, ...] = ()  # what else is wrong, behind the state
    # Where the watch had another trouble before its present state:
    unhealthy_since: datetime | None = None
    unhealthy_or_earlier: bool = False
    silent_since: datetime | None = None  # when it was missed or disabled, with no pass since
    waits: tuple[RunnerWait, ...] = ()
    lacks_issue: bool = False  # it has none, open or closed, that could keep a decision
    subjects: tuple[str, ...] = ()  # as in Snapshot


@dataclass(frozen=True)
class Snooze:
    """A time in which the bot leaves a watch alone.

    Of two, the one set later holds. Turning it off is a snooze that ends at once.
    """

    set_at: datetime
    until: datetime
