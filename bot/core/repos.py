"""Repositories, their workflows, commits and pull requests, as GitHub reports them."""

from dataclasses import dataclass
from datetime import datetime

from bot.core.privacy import Public

ACTIONS_BOT = "github-actions[bot]"
MAX_COMPARED_FILES = 300  # GitHub lists no more for a range, and does not say that it stopped


@dataclass(frozen=True)
class Repository:
    id: int
    name: str  # owner/repo as GitHub spells it today
    url: str
    default_branch: str
    private: bool
    has_issues: bool
    can_triage: bool  # meaningful for a personal token only
    archived: bool = False
    fork: bool = False
    disabled: bool = False  # GitHub has turned the repository off
    pushed_at: datetime | None = None  # the last push to any branch


@dataclass(frozen=True)
class Workflow:
    id: int
    name: str
    path: str
    state: str
    updated_at: datetime

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Commit:
    sha: Public[str]
    subject: Public[str]
    url: Public[str]
    date: datetime
    touches: tuple[str, ...] = ()  # of the workflow file and the files in the error
    parents: Public[tuple[str, ...]] = ()  # the first is the branch that a merge went into
    files: tuple[str, ...] | None = None  # None when they were not read
    pull_request: int | None = None
    files_cut: bool = False  # it changed more files than `files` holds


@dataclass(frozen=True)
class Comparison:
    """The commits that a tip has and a base lacks, those of merged branches included."""

    url: Public[str]
    total: int
    commits: Public[tuple[Commit, ...]]  # newest first
    files: tuple[str, ...] = ()
    status: Public[str] = "ahead"  # or "identical", "behind" or "diverged"
    merge_base: Public[str] = ""  # the newest commit that both have

    @property
    def commits_cut(self) -> bool:
        """Whether the oldest commits are missing from `commits`."""
        return len(self.commits) < self.total

    @property
    def files_cut(self) -> bool:
        """Whether more files may have changed than `files` holds."""
        return len(self.files) >= MAX_COMPARED_FILES

    @property
    def tip_contains_base(self) -> bool:
        """Whether the tip grew from the base. After a force-push it did not."""
        return self.status in ("ahead", "identical")


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    url: str
    state: str  # "open", "closed" or "merged"
    head_sha: str
    branch: str
    base_branch: str
    base_sha: str  # that branch's tip when the pull request was opened, or last pushed to
    from_fork: bool
    author: str = ""
    draft: bool = False
    merged_at: datetime | None = None
    merge_commit: str | None = None  # the merge, the squashed commit, or the last rebased one
    comments: int = 0  # known only if it was read by its number


def is_bot(login: str) -> bool:
    return login.endswith("[bot]")
