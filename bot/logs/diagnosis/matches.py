"""Holds the lines that a rule matched, and groups those that one rule matched in a row."""

import math
from dataclasses import dataclass, field

from bot.logs.diagnosis.rules import STRONG, Rating
from bot.logs.lines import LINE_BYTES, clipped, line_at

CONTEXT_BYTES = 32 * 1024
_MAX_BETWEEN = 20
_MAX_DISTANCE_PENALTY = 20


@dataclass
class MatchedLine:
    """A line that a rule matched, with some of the output around it."""

    number: int  # in the log, counted from 1
    rating: Rating
    data: bytes
    start: int  # where the line starts in `data`

    def trim(self) -> None:
        """Lets go of the output that is far from the line."""
        end = line_at(self.data, self.start)[1]
        before = lines_before(self.data, self.start)
        line = clipped(self.data[self.start : end], 2 * LINE_BYTES)
        after = self.data[end : self.data.rfind(b"\n", 0, end + CONTEXT_BYTES) + 1]
        self.data, self.start = before + line + after, len(before)


@dataclass
class MatchGroup:
    """The latest run of lines that read alike, such as one compiler's errors."""

    weight: int
    first: MatchedLine
    last: MatchedLine
    between: list[MatchedLine] = field(default_factory=list)  # some of the failed tests in the run

    @property
    def kept(self) -> tuple[MatchedLine, ...]:
        """The lines that were kept, in the order of the log."""
        return (self.first,) if self.first is self.last else (self.first, *self.between, self.last)

    @property
    def of_tests(self) -> bool:
        """Whether the lines are a test runner's reports of failed tests."""
        return self.last.rating.rule.kind == "test"

    @property
    def representative(self) -> MatchedLine:
        """The line that stands for the group."""
        return self.last if self.last.rating.rule.last else self.first

    def extend(self, matched: MatchedLine) -> None:
        """Adds a line. Of those in the middle, it keeps failed tests that a retry may not mend."""
        lasting = self.of_tests and self.weight >= STRONG and not self.last.rating.transient
        if lasting and self.last is not self.first and len(self.between) < _MAX_BETWEEN:
            self.between.append(self.last)
        self.last = matched

    def score(self, end: int) -> float:
        """The weight, less a penalty that grows with what the step printed up to line `end`."""
        if self.last.rating.rule.own:
            return self.weight + 1
        penalty = 3 * math.log2(1 + (end - self.last.number) / 25)
        return self.weight - min(_MAX_DISTANCE_PENALTY, penalty)


def lines_before(data: bytes, end: int) -> bytes:
    """The whole lines that make up the context before a line that starts at `end`."""
    if end <= CONTEXT_BYTES:
        return data[:end]
    return data[data.find(b"\n", end - CONTEXT_BYTES - 1) + 1 : end]
