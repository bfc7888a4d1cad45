"""A repository's commits, branches and tags."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha1

Tree = Mapping[str, bytes]


def blob_sha(content: bytes) -> str:
    return sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def differing(before: Tree, after: Tree) -> list[str]:
    """The paths that were added, changed or removed, in order."""
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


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

    def merge_base(self, other: "Commit") -> "Commit | None":
        """The newest commit that both contain."""
        theirs = set(other.history())
        return next((commit for commit in self.history() if commit in theirs), None)


@dataclass
class Git:
    commits: dict[str, Commit] = field(default_factory=dict)
    branches: dict[str, Commit] = field(default_factory=dict)
    tags: dict[str, Commit] = field(default_factory=dict)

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
