"""Finds the few lines of a log that a reader wants, for many patterns in one pass.

Hyperscan does this several times as fast as RE2. It compiles slowly, so keep the patterns plain.
"""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import hyperscan

from bot.logs.lines import line_at


class Marks:
    """Patterns for raw lines, which still have their times, colours and prefixes.

    None may match a line break. It is safe to share between threads.
    """

    def __init__(self, patterns: Sequence[str], first_only: Sequence[str] = ()) -> None:
        """Those in `first_only` are found once in a block. They are numbered after the others."""
        self._patterns = [pattern.encode() for pattern in (*patterns, *first_only)]
        self._flags = [hyperscan.HS_FLAG_MULTILINE] * len(patterns)
        self._flags += [hyperscan.HS_FLAG_MULTILINE | hyperscan.HS_FLAG_SINGLEMATCH] * len(
            first_only
        )
        self._thread = threading.local()

    @cached_property
    def _database(self) -> Any:
        database = hyperscan.Database()
        numbers = list(range(len(self._patterns)))
        database.compile(expressions=self._patterns, ids=numbers, flags=self._flags)
        return database

    def lines(self, block: bytes) -> list[tuple[int, int, set[int]]]:
        """Where each marked line starts and ends, and the numbers of its patterns, in order."""
        if not hasattr(self._thread, "scratch"):
            self._thread.scratch = hyperscan.Scratch(self._database)
        hits: list[tuple[int, int]] = []
        self._database.scan(
            block,
            match_event_handler=lambda number, _, end, *__: hits.append((end, number)),
            scratch=self._thread.scratch,
        )
        lines: list[tuple[int, int, set[int]]] = []
        for end, number in sorted(hits):
            if not lines or end > lines[-1][1]:
                lines.append((*line_at(block, end - 1), set()))
            lines[-1][2].add(number)
        return lines
