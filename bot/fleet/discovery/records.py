"""What discovery has found on GitHub, and the watches that patterns make of it."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.core.repos import Repository


@dataclass(frozen=True)
class FoundWorkflow:
    """A workflow file on one branch."""

    file: str
    display_name: str = ""
    events: tuple[str, ...] = ()
    started_by_push: bool = False  # to this branch


@dataclass(frozen=True)
class FoundRepo:
    """A repository that a pattern reaches, with the workflows on the branches that it asks for."""

    repository: Repository
    first_name: str  # its watches are named after this, so that a rename keeps their issues
    aliases: tuple[str, ...] = ()  # earlier names that the config still uses, in lower case
    workflows: dict[str, tuple[FoundWorkflow, ...]] = field(default_factory=dict)  # by branch
    deleted: dict[str, datetime] = field(default_factory=dict)  # branches, and when that was seen
    asked_for: tuple[str, ...] = ()  # the branches and globs that were looked up
    read_at: datetime | None = None  # when they were
    pushed_at: datetime | None = None  # the last push that was known then
