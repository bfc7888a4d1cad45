"""Repositories, their workflows and their commits, as GitHub reports them."""

from dataclasses import dataclass
from datetime import datetime

ACTIONS_BOT = "github-actions[bot]"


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
    sha: str
    subject: str
    url: str
    date: datetime
    touches: tuple[str, ...] = ()  # of the workflow file and the files in the error
    parents: tuple[str, ...] = ()  # the first is the branch that a merge went into
    files: tuple[str, ...] | None = None  # None when they were not read
    pull_request: int | None = None


@dataclass(frozen=True)
class Comparison:
    url: str
    total: int
    commits: tuple[Commit, ...]  # newest first; GitHub lists at most 250
    files: tuple[str, ...] = ()


def is_bot(login: str) -> bool:
    return login.endswith("[bot]")
