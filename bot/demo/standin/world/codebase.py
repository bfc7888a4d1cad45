"""What every part of a repository builds on: its name, who may do what in it, and its code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from hashlib import sha1
from typing import Literal

from bot.demo.standin.world.core import BOT, PERSON, World, atomic
from bot.demo.standin.world.git import Commit, Git
from bot.demo.standin.world.trees import Tree, differing

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
Files = Sequence[str] | Mapping[str, str | bytes | None]
Rule = Literal["creation", "update", "deletion", "non_fast_forward", "pull_request"]


@dataclass(frozen=True)
class Ruleset:
    id: int
    branches: str  # a glob
    rules: tuple[Rule, ...]
    bypass: tuple[str, ...] = ()  # logins


def at_least(role: str, needed: str) -> bool:
    return ROLES.index(role) >= ROLES.index(needed)


def changes(before: Tree, after: Tree) -> dict[str, bytes | None]:
    """The files that a commit must write to get from one tree to another."""
    return {path: after.get(path) for path in differing(before, after)}


@dataclass(eq=False, repr=False)
class Codebase:
    world: World
    id: int
    full_name: str
    private: bool
    default_branch: str
    pushed_at: datetime
    archived: bool = False
    disabled: bool = False
    fork: bool = False
    roles: dict[str, str] = field(default_factory=lambda: {BOT: "write", PERSON: "write"})
    git: Git = field(default_factory=Git)
    rulesets: list[Ruleset] = field(default_factory=list)
    free_plan: bool = False  # A private repository then has no rulesets.
    protected: set[str] = field(default_factory=set)

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def html_url(self) -> str:
        return f"https://github.com/{self.full_name}"

    @atomic
    def grant(self, login: str, role: str = "write") -> None:
        """Give someone a role, which also makes them assignable. "none" takes it away."""
        self.world.user(login)
        self.roles[login.lower()] = role

    def role(self, login: str) -> str:
        role = self._granted(login)
        return "read" if role == "none" and not self.private else role

    def assignable(self, login: str) -> bool:
        return self._granted(login) != "none"

    def _granted(self, login: str) -> str:
        is_owner = login.lower() == self.owner.lower()
        return self.roles.get(login.lower(), "admin" if is_owner else "none")

    @atomic
    def head(self, ref: str | None = None) -> Commit:
        """The tip of a branch. One that is named for the first time forks from the default one."""
        ref = ref or self.default_branch
        return self.git.named(ref) or self.force_push(self.git.branches[self.default_branch], ref)

    def branch(self, name: str) -> None:
        self.head(name)

    @atomic
    def tag(self, name: str) -> None:
        self.git.tags[name] = self.head()

    @atomic
    def force_push(self, to: Commit, branch: str | None = None) -> Commit:
        """Point a branch at any commit. The commits that it leaves can still be read by sha."""
        self._point(branch or self.default_branch, to)
        self.pushed_at = self.world.now()
        return to

    @atomic
    def delete_branch(self, name: str) -> None:
        del self.git.branches[name]
        self.pushed_at = self.world.now()

    @atomic
    def forbid(self, branches: str, *rules: Rule, bypass: Sequence[str] = ()) -> None:
        """Add a ruleset over the branches that match a glob. It binds the API, not the script."""
        self.rulesets.append(Ruleset(len(self.rulesets) + 1, branches, rules, tuple(bypass)))

    def rulesets_for(self, branch: str) -> list[Ruleset]:
        return [one for one in self.rulesets if fnmatchcase(branch, one.branches)]

    @atomic
    def protect(self, branch: str) -> None:
        """Turn on classic protection: the API can neither rewind the branch nor delete it."""
        self.protected.add(branch)

    @atomic
    def commit(
        self,
        message: str = "Change something",
        files: Files = ("src/main.py",),
        *,
        branch: str | None = None,
        by: str = PERSON,
        ago: timedelta = timedelta(0),
    ) -> Commit:
        """Push a commit. `files` lists paths, or maps each to its content (None deletes it)."""
        parents = [self.head(branch)] if self.git.commits else []
        commit = self.write_commit(parents, message, files, by=by, ago=ago)
        self._point(branch or self.default_branch, commit)
        self.pushed_at = max(self.pushed_at, commit.at)
        return commit

    @atomic
    def merge(
        self,
        source: str | Commit,
        message: str = "Merge a branch",
        *,
        into: str | None = None,
        squash: bool = False,
        by: str = PERSON,
    ) -> Commit:
        """Merge a branch or commit. Where both sides changed a file, `source` wins."""
        ours, theirs = self.head(into), self.head(source) if isinstance(source, str) else source
        base = ours.merge_base(theirs)
        files = changes(base.tree if base else {}, theirs.tree)
        parents = [ours] if squash else [ours, theirs]
        return self.force_push(self.write_commit(parents, message, files, by=by), into)

    @atomic
    def write_commit(
        self,
        parents: Sequence[Commit],
        message: str = "Change something",
        files: Files = ("src/main.py",),
        *,
        by: str = PERSON,
        ago: timedelta = timedelta(0),
    ) -> Commit:
        """Make a commit that is on no branch. With no parents it begins an unrelated history."""
        serial = self.world.next_id()
        sha = sha1(b"%d" % serial).hexdigest()
        tree = dict(parents[0].tree) if parents else {}
        for path in files:
            touched = tree.get(path, b"") + f"\n# {sha}\n".encode()
            content = files[path] if isinstance(files, Mapping) else touched
            if content is None:
                tree.pop(path, None)
            else:
                tree[path] = content.encode() if isinstance(content, str) else content
        at = self.world.now() - ago
        commit = Commit(sha, message, by, at, tuple(parents), tuple(files), tree, serial)
        self.git.commits[sha] = commit
        return commit

    def commit_tree(self, parents: Sequence[Commit], message: str, tree: Tree, by: str) -> Commit:
        """Make a commit, on no branch, that has exactly these files."""
        files = changes(parents[0].tree if parents else {}, tree)
        return self.write_commit(parents, message, files, by=by)

    def _point(self, branch: str, commit: Commit) -> None:
        self.git.branches[branch] = commit
