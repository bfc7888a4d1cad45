"""A repository's commits, branches and tags."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from bot.demo.standin.world.trees import Objects, Tree


@dataclass(frozen=True, eq=False)
class Commit:
    sha: str
    message: str
    author: str
    at: datetime
    parents: tuple["Commit", ...] = field(repr=False)
    changed: tuple[str, ...]
    tree: Tree = field(repr=False)
    serial: int = field(repr=False)  # Higher than that of any commit made before it.

    @property
    def parent(self) -> "Commit | None":
        """The first parent, which for a merge is the branch that it went into."""
        return self.parents[0] if self.parents else None

    def text(self, path: str) -> str:
        """A file's text at this commit, or nothing if there is no such file."""
        return self.tree.get(path, b"").decode()

    def history(self) -> Iterator["Commit"]:
        """This commit and all its ancestors, merged branches included, newest first."""
        seen, waiting = {self}, [self]
        while waiting:
            parents = set(waiting.pop().parents) - seen
            seen |= parents
            waiting += parents
        return iter(sorted(seen, key=lambda commit: -commit.serial))

    def contains(self, other: "Commit") -> bool:
        """Whether `other` is this commit or one of its ancestors."""
        return other in self.history()

    def since(self, other: "Commit") -> list["Commit"]:
        """The commits that this one contains and `other` does not, oldest first."""
        return sorted(set(self.history()) - set(other.history()), key=lambda one: one.serial)

    def merge_base(self, other: "Commit") -> "Commit | None":
        """The newest commit that both contain."""
        theirs = set(other.history())
        return next((commit for commit in self.history() if commit in theirs), None)


@dataclass
class Git:
    commits: dict[str, Commit] = field(default_factory=dict)
    branches: dict[str, Commit] = field(default_factory=dict)
    tags: dict[str, Commit] = field(default_factory=dict)
    objects: Objects = field(default_factory=Objects)

    def named(self, ref: str) -> Commit | None:
        """The commit of a branch or tag, by its short or full name."""
        branch = self.branches.get(ref.removeprefix("refs/heads/"))
        return branch or self.tags.get(ref.removeprefix("refs/tags/"))

    def resolve(self, ref: str) -> Commit | None:
        """The commit of a branch, a tag, or a sha of at least seven digits."""
        if found := self.named(ref) or self.commits.get(ref):
            return found
        matches = [commit for sha, commit in self.commits.items() if sha.startswith(ref)]
        return matches[0] if len(ref) >= 7 and len(matches) == 1 else None
