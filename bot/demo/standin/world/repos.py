"""A repository. Its parts build on each other: code, issues, pull requests, runs, workflows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.demo.standin.world.core import World, atomic
from bot.demo.standin.world.workflows import WorkflowHost

AGE = timedelta(days=999)


@dataclass(frozen=True)
class CacheEntry:
    key: str
    ref: str
    created_at: datetime


class Repo(WorkflowHost):
    def __init__(
        self, world: World, names: dict[str, "Repo"], name: str, private: bool, default_branch: str
    ) -> None:
        self.created_at = world.now() - AGE
        super().__init__(world, world.next_id(), name, private, default_branch, self.created_at)
        self._names = names
        self.caches: list[CacheEntry] = []  # oldest first
        self.commit("Initial commit", ["README.md"], ago=AGE)
        self.rename(name)

    def __repr__(self) -> str:
        return f"Repo({self.full_name!r})"

    @atomic
    def rename(self, name: str) -> None:
        self.full_name = name
        self._names[name.lower()] = self
