"""Gathers the lines of one step that could be its cause, in memory that does not grow with it."""

import math
import re
from dataclasses import dataclass, field
from itertools import count

from bot.diagnosis.lines import (
    ERROR,
    LINE_BYTES,
    bare,
    clipped,
    count_lines,
    line_at,
    plain,
    shown,
    uncoloured,
    without_keys,
)
from bot.diagnosis.rules import STRONG, Reading, Rule, Rules, regex

MAX_TESTS = 50_000

_BACKLOG_BYTES = 2 * 1024 * 1024
_NEAR_BYTES = 256 * 1024
# Further from a step's end than that, lighter lines are not looked for. In a flood of errors the
# bar rises each time that so many lines of a backlog have been read.
_FAR_WEIGHTS = (60, STRONG, 86, 100)
_FLOOD = 400
_MAX_REASONS = 2000
_CONTEXT_BYTES = 32 * 1024
_MAX_TRAILS = 16
_MAX_BETWEEN = 20
_ECHO_END = re.compile(rb"##\[endgroup\]\r?\n")


@dataclass
class Clue:
    """A line, with some of the output around it."""

    number: int
    reading: Reading
    data: bytes
    start: int

    def trim(self) -> None:
        """Lets go of the output that is far from the line."""
        end = line_at(self.data, self.start)[1]
        before = _last_lines(self.data, self.start)
        line = clipped(self.data[self.start : end], 2 * LINE_BYTES)
        after = self.data[end : self.data.rfind(b"\n", 0, end + _CONTEXT_BYTES) + 1]
        self.data, self.start = before + line + after, len(before)

    def context(self) -> tuple[list[bytes], int]:
        """The plain lines around it, and its place among them."""
        lines = [plain(line) for line in self.data.split(b"\n")[:-1]]
        return without_keys(lines), self.data.count(b"\n", 0, self.start)


@dataclass
class Trail:
    """The latest run of lines that read alike, such as one compiler's errors."""

    first: Clue
    last: Clue
    between: list[Clue] = field(default_factory=list)  # some failed tests that a retry may not mend

    @property
    def clues(self) -> tuple[Clue, ...]:
        return (self.first, *self.between, self.last)

    def extend(self, clue: Clue) -> None:
        reading = self.last.reading
        doubtful = (
            reading.rule.kind == "test" and reading.weight >= STRONG and not reading.transient
        )
        if doubtful and len(self.between) < _MAX_BETWEEN:
            self.between.append(self.last)
        self.last = clue

    @property
    def pick(self) -> Clue:
        return self.last if self.last.reading.rule.last else self.first

    def score(self, end: int) -> float:
        """The more that the step went on to print, the less likely that this stopped it."""
        reading = self.last.reading
        if reading.rule.own:
            return reading.weight + 1
        return reading.weight - min(20, 3 * math.log2(1 + (end - self.last.number) / 25))


class Clues:
    """Most steps pass, so output is held back and read only if it is asked for or piles up."""

    def __init__(self, rules: Rules, first_line: int, *, echoed: bool) -> None:
        self.last_error: Clue | None = None
        self.end = first_line  # the first line that has not been read
        self.reasons: set[bytes] = set()  # why tests failed
        self._skimmed = 0  # the last line of a flood
        self._rules = rules
        self._echoed = echoed
        self._trails: dict[tuple[Rule, int], Trail] = {}
        self._tests: dict[str, None] = {}
        self._mentioned: dict[str, None] = {}  # by rules with no weight
        self._backlog: list[bytes] = []
        self._size = 0
        self._done = 0  # this much of the backlog has been read, and stays as context

    def add(self, lines: bytes) -> None:
        self._backlog.append(lines)
        self._size += len(lines)
        if self._size > _BACKLOG_BYTES:
            self._catch_up(spare=_NEAR_BYTES, weights=_FAR_WEIGHTS)

    def trails(self) -> list[Trail]:
        """The likeliest first. Call it once the step is over."""
        self._catch_up(spare=0, weights=(1,))
        return list(self._trails.values())

    def failed_tests(self) -> tuple[str, ...]:
        return tuple(self._tests or self._mentioned)

    def _catch_up(self, spare: int, weights: tuple[int, ...]) -> None:
        data = b"".join(self._backlog)
        if self._echoed and (echo := _ECHO_END.search(data)):
            self.end += data.count(b"\n", 0, echo.end())
            data = data[echo.end() :]
        self._echoed = False
        data = data[: self._done] + uncoloured(data[self._done :])
        end = max(self._done, data.rfind(b"\n", 0, max(0, len(data) - spare)) + 1)
        self._scan(data, self._done, end, weights)
        self._prune(data)
        context = _last_lines(data, end)
        self._backlog, self._done = [context, data[end:]], len(context)
        self._size = len(data) - end

    def _scan(self, data: bytes, position: int, end: int, weights: tuple[int, ...]) -> None:
        for read in count():
            bar = weights[min(read // _FLOOD, len(weights) - 1)]
            if position >= end or not (hit := self._rules.sieve(bar).search(data, position, end)):
                break
            start, following = line_at(data, min(hit.start(), end - 1))
            self.end += count_lines(data[position:start])
            line = plain(data[start:following])
            if reading := self._rules.read(line):
                self._note(Clue(self.end, reading, data, start), line)
            self.end += 1
            position = following
        self.end += count_lines(data[position:end])
        if bar > weights[0]:
            self._skimmed = self.end

    def _note(self, clue: Clue, line: bytes) -> None:
        reading = clue.reading
        if line.startswith(ERROR):
            self.last_error = clue
        if reading.namer:
            self._name_test(reading.namer, line)
        if reading.reason and len(self.reasons) < _MAX_REASONS:
            self.reasons.add(bare(line)[:200])
        if not reading.weight:
            return
        key = (reading.rule, reading.weight)
        trail = self._trails.get(key)
        gap = 2000 if reading.weight >= STRONG else 40
        if trail and clue.number - max(trail.last.number, self._skimmed) <= gap:
            trail.extend(clue)
        else:
            self._trails[key] = Trail(clue, clue)

    def _name_test(self, rule: Rule, line: bytes) -> None:
        names = self._tests if rule.weight else self._mentioned
        for pattern in map(regex, rule.tests) if len(names) < MAX_TESTS else ():
            if match := pattern.search(bare(line)) or pattern.search(line):
                if name := shown(match[b"test"] or b"", 300).strip():
                    names[name] = None
                return

    def _prune(self, data: bytes) -> None:
        ranked = sorted(self._trails.items(), key=lambda item: -item[1].score(self.end))
        self._trails = dict(ranked[:_MAX_TRAILS])
        kept = (clue for trail in self._trails.values() for clue in trail.clues)
        for clue in (*kept, self.last_error):
            if clue and clue.data is data:
                clue.trim()


def _last_lines(data: bytes, end: int) -> bytes:
    """The whole lines that make up the context before a line that starts at `end`."""
    if end <= _CONTEXT_BYTES:
        return data[:end]
    return data[data.find(b"\n", end - _CONTEXT_BYTES - 1) + 1 : end]
