"""Collects the commits of what a job installs from git, and the packages that they become."""

import re

from bot.logs.lines import safe_text
from bot.logs.project import MAX_NAMES, spelled
from bot.logs.script import HASH

# What a line must hold for `Commits.read` to have a use for it.
SIGNS = (rb"Resolved \w+://", rb"Updated \w+://", rb"\+(?:https?|ssh|git|file)://")
MAX_OF_ONE_REPOSITORY = 10
MAX_LINE_BYTES = 1000

# Only a URL's last part is taken, so never the token that may stand before its host.
_URL = rb"\w+://\S*?/(?P<repository>[\w.-]{1,100}?)(?:\.git)?/?"
_PACKAGE = rb"(?P<package>\w[\w.-]{0,99})"
_INSTALLS = tuple(
    map(
        re.compile,
        (
            rb"Resolved %b to commit %b$" % (_URL, HASH),  # pip
            rb"Updated %b \(%b\)$" % (_URL, HASH),  # uv
            rb"(?:[+~] |Built )?%b ?@ git\+%b@%b(?:#\S*)?$" % (_PACKAGE, _URL, HASH),
            rb"[+~] %b==\S+ \(from git\+%b@%b(?:#\S*)?\)" % (_PACKAGE, _URL, HASH),
            rb"-e git\+%b@%b#egg=%b" % (_URL, HASH, _PACKAGE),
        ),
    )
)
_REQUESTED = re.compile(rb"Collecting %b(?:\[\S*\])? ?@ git\+%b(?:[@# ]|$)" % (_PACKAGE, _URL))
_BUILDING_ONE = re.compile(rb"Building wheels for collected packages: %b$" % _PACKAGE)


class Commits:
    """The commits that a log gives for each repository, under the last part of its name."""

    def __init__(self) -> None:
        self._seen: dict[bytes, dict[bytes, int]] = {}  # each hash with its step, in order
        self._fetched: set[bytes] = set()  # the repositories that pip or uv fetched
        self.packages: dict[bytes, bytes] = {}  # what each of those installs, where that is said
        self._versions: dict[bytes, bytes] = {}  # what was first installed after each commit
        self._resolved: list[bytes] = []  # by the pip command that is running

    def read(self, line: bytes, step: int) -> None:
        if len(line) > MAX_LINE_BYTES:
            return
        if b"://" in line:
            self._read_url(line, step)
        elif (built := _BUILDING_ONE.match(line)) and len(self._resolved) == 1:
            self.packages.setdefault(self._resolved[0], spelled(built["package"]))
        elif line.startswith(b"Successfully installed "):
            self._resolved = []

    def add(self, repository: bytes, commit: bytes, step: int) -> None:
        name = spelled(repository)
        if name not in self._seen and len(self._seen) >= MAX_NAMES:
            return
        commits = self._seen.setdefault(name, {})
        commits[commit] = commits.pop(commit, step)
        if len(commits) > MAX_OF_ONE_REPOSITORY:
            del commits[next(iter(commits))]
        self._versions.pop(name, None)

    def leave(self, repository: bytes) -> None:
        """Forgets the commit that a repository has moved away from, unless it was installed."""
        name = spelled(repository)
        if self._seen.get(name) and name not in self._versions:
            self._seen[name].popitem()

    def note_install(self, package: bytes, version: bytes) -> None:
        """Forgets a package's commits once another version replaces the one built from them."""
        if package in self._seen and self._versions.setdefault(package, version) != version:
            del self._seen[package], self._versions[package]

    def of_dependencies(self, known: set[bytes], own: set[bytes]) -> dict[str, dict[str, int]]:
        """The commits of all but the project. `known` names the job's clones and packages.

        Any other folder may lie within the project's checkout, and git then prints its commit.
        """
        ours = {commit[:7] for name in own for commit in self._seen.get(name, ())}
        found = {
            safe_text(name, 200): {
                commit.decode(): step for commit, step in commits.items() if commit[:7] not in ours
            }
            for name, commits in self._seen.items()
            if (name in known or name in self._fetched) and name.strip(b"-")
        }
        return {name: commits for name, commits in found.items() if commits}

    def _read_url(self, line: bytes, step: int) -> None:
        matches = (pattern.match(line) for pattern in (*_INSTALLS, _REQUESTED))
        if not (found := next(filter(None, matches), None)):
            return
        parts, name = found.groupdict(), spelled(found["repository"])
        if name not in self._fetched and len(self._fetched) >= MAX_NAMES:
            return
        self._fetched.add(name)
        if "package" in parts:
            self.packages[name] = spelled(parts["package"])
        if "hash" in parts:
            self.add(name, parts["hash"], step)
        if line.startswith(b"Resolved "):
            self._resolved = [*self._resolved[:1], name]
