"""Matches names against the globs that people write. Each kind of name has its function."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether the name of a job, test or number fits any glob, in any letter case.

    Only `*` and `?` are special, since such names hold brackets.
    """
    return any(matches_name(name, glob.replace("[", "[[]")) for glob in globs)


def matches_name(name: str, glob: str) -> bool:
    """Whether the name of a repository, workflow or watch fits a glob, in any letter case."""
    return fnmatchcase(name.casefold(), glob.casefold())


def matches_branch(branch: str, glob: str) -> bool:
    """Whether a branch fits a glob. Letter case counts, as it does in git."""
    return fnmatchcase(branch, glob)


def matches_path(path: str, glob: str) -> bool:
    """Whether a path fits a glob, in any letter case. Only `**` crosses folders, even none."""
    parts = path_parts(path)
    reached = {0}  # how many of the path's parts the glob so far can have used up
    for pattern in path_parts(glob):
        if pattern == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and matches_name(parts[n], pattern)}
    return len(parts) in reached


def path_parts(path: str) -> list[str]:
    """A path's folders and file, whichever slashes it is written with."""
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
