"""Rewrites and reads thousands of lines in one call, with PCRE2.

Its compiled patterns take a quarter of the time of Python's `re` for each line, and are written
the same way. Only `sub` stays inside the library from the first line to the last.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pcre2


def for_sub(pattern: bytes) -> Any:
    """Compiles a pattern to call `sub` on. `^` and `$` match at each line."""
    return pcre2.compile(b"(*LF)(?m)" + pattern)


class Rows:
    """A pattern for the start of a line.

    Its groups must not hold a line's end. It must take linear time, or PCRE2 gives up with an
    error on a very long line.
    """

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def findall(self, text: str) -> Iterator[tuple[str, ...]]:
        """The groups of each line that matches, as `re.findall` gives them."""
        pattern, width = self._compiled
        template = "".join(f"${{{group}}}\n" for group in range(1, width + 1))
        cells = iter(pattern.sub(template, "\n" + text).split("\n"))
        return filter(any, zip(*[cells] * width, strict=False))

    @cached_property
    def _compiled(self) -> tuple[Any, int]:
        pattern = pcre2.compile(rf"(*LF)(?m)\n(?:{self._pattern})?+.*+")
        return pattern, pattern.groups
