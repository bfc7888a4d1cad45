"""Spells tests' names as they are kept: without secrets or addresses, and still all different."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain

from bot.core.redact import clean, is_surely_clean

MAX_NAME = 1000  # characters

_ADDRESS = re.compile(r"(?<=at 0x)[0-9a-fA-F]{6,}")
_INSTALLED = re.compile(r".*-packages/(?:[^/]+\.egg/)?")  # this part has versions in it
_DOCTEST_LINE = re.compile(r" \(line \d+\)$")  # it moves with every edit above the doctest
_SIGNS = ("\\", "-packages/", "at 0x", " (line ")


def spellings(*printed: Collection[str]) -> dict[str, str]:
    """The name to keep for each of a job's printed names that needs a change.

    No name may be in two of the groups. Names that would become equal keep their addresses,
    or else get a number.
    """
    alike: dict[str, list[str]] = defaultdict(list)
    for name in _may_change(list(chain(*printed))):
        if (short := spelled(name)) != name:
            alike[short].append(name)
    kept = {}
    for short, names in alike.items():
        taken = {short} if any(short in group for group in printed) else set()
        is_alone = len(names) + len(taken) == 1
        for number, name in enumerate(sorted(names, key=lambda name: (len(name), name)), 1):
            spelling = short if is_alone else _with_address(name)
            kept[name] = f"{spelling} #{number + 1}" if spelling in taken else spelling
            taken.add(spelling)
    return kept


def spelled(name: str) -> str:
    """A name as it is kept if no other test's is like it."""
    test, bracket, parameters = name.partition("[")
    return _with_address(test + bracket + _ADDRESS.sub("", parameters))


def without_installation(path: str) -> str:
    """A Python test's path with forward slashes, and from its package's root if it is installed."""
    if "\\" in path and ".py" in path:
        path = path.replace("\\", "/")
    return _INSTALLED.sub("", path, 1) if "-packages/" in path else path


def _with_address(name: str) -> str:
    test, bracket, parameters = _DOCTEST_LINE.sub("", name[: 8 * MAX_NAME]).partition("[")
    return clean(without_installation(test) + bracket + parameters)[:MAX_NAME]


def _may_change(names: list[str]) -> Iterator[str]:
    """Few names need a change, so many are looked at together, and split only if one may."""
    if len(names) < 2:
        yield from names
        return
    size = min(len(names) // 8 + 1, 512)
    for start in range(0, len(names), size):
        batch = names[start : start + size]
        text = "|".join(batch)
        has_sign = any(sign in text for sign in _SIGNS) or max(map(len, batch)) > MAX_NAME
        if has_sign or not is_surely_clean(text):
            yield from _may_change(batch)
