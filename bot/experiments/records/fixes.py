"""The terms of an experiment that tests a change, what that change does, and its draft."""

from dataclasses import dataclass
from datetime import datetime

from bot.core.privacy import Public
from bot.core.serialization import digest
from bot.experiments.records.trials import CandidateCommit, Sought


@dataclass(frozen=True)
class Package:
    """A package, and the version at which it is or would be pinned."""

    name: str
    version: str

    @property
    def id(self) -> str:
        """Stands for it in the record, since its name and version may come from a log."""
        return digest(self.name, self.version)[:8]


@dataclass(frozen=True)
class Fix:
    """The terms of an experiment that tests a change, which is any but a bisect."""

    base: str  # the watched branch's tip when it began
    base_run: int | None = None  # a run of the watch's own that can stand for a trial of the base
    asked: tuple[str, ...] = ()  # the commit, the packages or the branch that a person named
    commit: CandidateCommit | None = None  # to revert
    packages: tuple[str, ...] = ()  # the ids of those to pin or unpin, the likeliest first
    left_out: tuple[str, ...] = ()  # the ids of those that moved, but that no file can take
    pointed: bool = False  # the error points to the first of them
    pinned_at: str = ""  # the version that an unpin sets free


@dataclass(frozen=True)
class Some:
    """A number of failures, each once for every job that has it, and the first few of them."""

    count: int = 0
    first: Public[tuple[Sought, ...]] = ()
    distinct: int = 0  # how many they are if a failure in several jobs counts once


@dataclass(frozen=True)
class Effects:
    """What a changed commit's run shows, beside a run without the change."""

    run: int
    base_run: int | None = None
    broken: Some = Some()
    mended: Some = Some()  # this and the next two share the watch's open failures among them
    failing: Some = Some()
    not_run: Some = Some()
    left_out: Some = Some()  # the jobs that ran less with the change than without it
    skipped: Some = Some()  # and the jobs or steps that did not run with it, maybe by design
    unread: Some = Some()  # the red jobs that cannot be compared, for lack of a log


@dataclass(frozen=True)
class OwnDraft:
    """A proven change on a branch of the bot's."""

    kind: str
    sought: Sought
    began_in: int
    branch: str
    commit: str
    number: int | None = None  # of its pull request; None if the bot may not open one
    state: str = "open"  # or "merged" or "closed"
    run: int | None = None  # in which the change passed
    base_run: int | None = None  # in which the base failed
    merged_at: datetime | None = None
    has_a_branch: bool = False  # it is closed, and its branch stays until the failure is fixed

    @property
    def is_followed(self) -> bool:
        """Whether the bot may yet have to close it, or to delete its branch."""
        return self.state == "open" or self.has_a_branch
