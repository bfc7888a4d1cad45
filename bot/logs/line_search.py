"""Finds the few lines of a block that are worth reading, so that Python need not see the rest."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import hyperscan

from bot.logs.lines import line_at

Key = TypeVar("Key")


class LineSearch(Generic[Key]):
    """Looks for many patterns in one pass, with Hyperscan. It is safe to share between threads.

    Hyperscan searches several times as fast as RE2, but compiles slowly. So it gets the few fixed
    patterns that every byte of a log is searched for, and RE2 gets the rules.
    """

    def __init__(self, patterns: Mapping[Key, Iterable[str | bytes]], once: Collection[Key] = ()):
        """For the keys in `once`, only the first line of each block is found."""
        self._patterns = patterns
        self._keys = list(patterns)
        self._once = once

    def lines(self, block: bytes) -> list[tuple[int, int, list[Key]]]:
        """Where each line that matches starts and ends, in order, with the keys that it matches."""
        matches: list[tuple[int, int]] = []
        self._database.scan(
            [block],
            lambda number, _start, end, _flags, _context: matches.append((end, number)),
            scratch=hyperscan.Scratch(self._database),
        )
        found: list[tuple[int, int, list[Key]]] = []
        end = 0
        for match_end, number in sorted(matches):
            if match_end > end:
                start, end = line_at(block, match_end - 1)
                keys: list[Key] = []
                found.append((start, end, keys))
            if (key := self._keys[number]) not in keys:
                keys.append(key)
        return found

    @cached_property
    def _database(self) -> Any:
        expressions, numbers, flags = [], [], []
        for number, key in enumerate(self._keys):
            once = hyperscan.HS_FLAG_SINGLEMATCH if key in self._once else 0
            for pattern in self._patterns[key]:
                expressions.append(_within_a_line(pattern))
                numbers.append(number)
                flags.append(hyperscan.HS_FLAG_MULTILINE | once)
        database = hyperscan.Database(mode=hyperscan.HS_MODE_VECTORED)  # it compiles soonest
        database.compile(expressions=expressions, ids=numbers, flags=flags)
        return database


def _within_a_line(pattern: str | bytes) -> bytes:
    pattern = pattern.encode() if isinstance(pattern, str) else pattern
    return pattern.replace(b"[^", rb"[^\n").replace(rb"\s", rb"[^\S\n]")
