"""Matches names against the globs that people write."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a name fits any glob. Only `*` and `?` are special, as names hold brackets."""
    return any(fnmatchcase(name.casefold(), g.casefold().replace("[", "[[]")) for g in globs)
