"""A stretch of a log around a matched line, in which the search can look up and down."""

import re
from collections.abc import Iterable
from typing import Any

from bot.logs.diagnosis.rules import Rating, Rules
from bot.logs.lines import plain_lines, without_keys
from bot.logs.prefixes import Prefixes

NEIGHBOURS = 3  # on each side of a line

_PYTEST_MARK = re.compile(rb"E(?: +|$)")


class Passage:
    """Plain lines with private keys masked. Each is read by the rules when it is first needed."""

    def __init__(self, data: bytes, first_line: int, rules: Rules, prefixes: Prefixes) -> None:
        self.lines = without_keys(plain_lines(data))
        self.first_line = first_line  # the number in the log of lines[0]
        self._rules = rules
        self._prefixes = prefixes
        self._forms: dict[int, tuple[bytes, ...]] = {}

    def forms(self, index: int) -> tuple[bytes, ...]:
        """The line with and without its prefixes."""
        if index not in self._forms:
            near = self.lines[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]
            self._forms[index] = self._prefixes.forms(self.lines[index], near)
        return self._forms[index]

    def message(self, index: int) -> bytes:
        """The line without its prefixes, its indentation and pytest's `E`."""
        text = self.forms(index)[-1]
        return text[mark.end() :] if (mark := _PYTEST_MARK.match(text)) else text

    def column(self, index: int) -> int:
        """Where in its line the message starts."""
        return len(self.lines[index]) - len(self.message(index))

    def rating(self, index: int) -> Rating | None:
        return self._rules.rate(*self.forms(index))

    def above(self, index: int, count: int) -> range:
        """The places of up to `count` lines before this one, the nearest first."""
        return range(index - 1, max(-1, index - 1 - count), -1)

    def below(self, index: int, count: int) -> range:
        """The places of up to `count` lines after this one, the nearest first."""
        return range(index + 1, min(len(self.lines), index + 1 + count))

    def around(self, index: int, above: int, below: int) -> list[int]:
        """The places on both sides, the nearest first."""
        places = (*self.above(index, above), *self.below(index, below))
        return sorted(places, key=lambda place: abs(place - index))

    def matches(self, pattern: Any, index: int) -> bool:
        """Whether a compiled pattern matches any form of a line that is more than a prefix."""
        forms = self.forms(index)
        return bool(forms[-1]) and any(pattern.search(form) for form in forms)

    def find(self, pattern: Any, places: Iterable[int]) -> int | None:
        """The first of these places whose line matches."""
        return next((index for index in places if self.matches(pattern, index)), None)
