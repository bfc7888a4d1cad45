"""Compiles RE2 patterns, which take linear time on any line of any log."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import re2

OPTIONS = re2.Options()
OPTIONS.encoding = re2.Options.Encoding.LATIN1  # in UTF-8 mode, `.` stops at an invalid byte
OPTIONS.never_nl = True
OPTIONS.log_errors = False
OPTIONS.max_mem = 32 * 1024 * 1024

_BYTE_ESCAPE = re.compile(rb"\\[x0-7]")


@lru_cache(maxsize=1024)
def regex(pattern: bytes) -> Any:
    """Compiles a pattern in which `^` and `$` match at each line. Raises re2.error."""
    return re2.compile(b"(?m)" + pattern, OPTIONS)


def either(patterns: Iterable[bytes]) -> bytes:
    """One pattern that matches where any of these does."""
    return b"|".join(b"(?:%b)" % pattern for pattern in patterns)


def first_matching(patterns: tuple[bytes, ...], line: bytes) -> int | None:
    """The place of the first of a few patterns that matches, found in one search."""
    return min(_set_of(patterns).Match(line) or (), default=None)


@cache
def _set_of(patterns: tuple[bytes, ...]) -> Any:
    found = re2.Set.SearchSet(OPTIONS)
    for pattern in patterns:
        found.Add(b"(?m)" + pattern)
    found.Compile()
    return found


class PatternSet:
    """Says which of many patterns match a text. Raises re2.error.

    RE2's filter tries only the patterns whose fixed words are in the text, which is ten times as
    quick as one automaton for them all. It reads those words as UTF-8, so a pattern with other
    bytes than ASCII is always tried.
    """

    def __init__(self, patterns: Iterable[bytes]) -> None:
        self._filter = re2.Filter()
        self._filtered: list[int] = []
        self._others = re2.Set.SearchSet(OPTIONS)
        self._unfiltered: list[int] = []
        for index, pattern in enumerate(patterns):
            if pattern.isascii() and not _BYTE_ESCAPE.search(pattern):
                self._filter.Add(b"(?m)" + pattern, OPTIONS)
                self._filtered.append(index)
            else:
                self._others.Add(b"(?m)" + pattern)
                self._unfiltered.append(index)
        self._filter.Compile()
        self._others.Compile()

    def matching(self, text: bytes) -> tuple[int, ...]:
        """The places of the patterns that match, in order."""
        found = [self._filtered[index] for index in self._filter.Match(text) or ()]
        found += [self._unfiltered[index] for index in self._others.Match(text) or ()]
        return tuple(sorted(found))
