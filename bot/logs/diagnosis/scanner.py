"""Gathers the lines of one step that could be its cause, in memory that does not grow with it."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from bot.logs.diagnosis.harmless import HarmlessErrors
from bot.logs.diagnosis.matches import MatchedLine, MatchGroup, lines_before
from bot.logs.diagnosis.passage import NEIGHBOURS, Passage
from bot.logs.diagnosis.places import Places
from bot.logs.diagnosis.rules import STRONG, Rating, Rule, Rules
from bot.logs.lines import ERROR, clipped, count_lines, line_at, plain, safe_text, uncoloured
from bot.logs.patterns import regex
from bot.logs.prefixes import Prefixes
from bot.logs.records import MAX_WEIGHT
from bot.logs.tests.outcomes import NO_TESTS


class _Bars(NamedTuple):
    """The least weights to look for, and after how many lines each gives way to the next."""

    weights: tuple[int, ...]
    share: int


MAX_TESTS = 100_000
HELD_BYTES = 16 * 1024 * 1024  # a step that passes with less output than this is never searched

_GRAVE = 86  # from this weight on: time limits, full disks, crashes and GPU faults
_BACKLOG_BYTES = 2 * 1024 * 1024  # searched at a time
_NEAR_BYTES = 256 * 1024  # this much of a step's end is always searched for every rule,
_NEAR_LINES = 2000  # or so many lines if they are less

# Further back, the least weight that is looked for rises each time that a share of lines was read.
_NEAR = _Bars((1,), 1)
_LAST_BACKLOG = _Bars((1, 60, STRONG, _GRAVE, MAX_WEIGHT), 2000)
_FAR = _Bars((60, STRONG, _GRAVE, MAX_WEIGHT), 400)
# A flood is a step in which so many lines were read that the search must hurry.
_FLOOD_LINES = 1500
_LAST_BACKLOG_OF_A_FLOOD = _Bars((60, STRONG, _GRAVE, MAX_WEIGHT), 200)
_FAR_IN_A_FLOOD = _Bars((STRONG, _GRAVE, MAX_WEIGHT), 20)
_ENOUGH_STRONG_LINES = 500  # after these, only graver ones are news
_FAR_AFTER_ENOUGH = _Bars((_GRAVE, MAX_WEIGHT), 30)

_MAX_REASONS = 2000
_MAX_GROUPS = 16
_EXPECTED = 25  # the most that a line of a passing test weighs
_SURVIVABLE = range(35, 66)  # the weights of errors that a step often carries on after
SURVIVED_PENALTY = 26
_ECHO_END = re.compile(rb"##\[endgroup\]\r?\n")


class StepScanner:
    """Takes a step's output, and keeps the lines that the rules match, in groups.

    Most steps pass, so output is held back and searched only if it is asked for or piles up.
    """

    def __init__(self, rules: Rules, first_line: int, place: int, *, echoed: bool) -> None:
        """`place` is how many bytes of the log came before the step.

        `echoed` says that the output begins with the runner's echo of the step's script.
        """
        self.start_place = self.end_place = place
        self.tests = NO_TESTS  # what became of the step's tests; set it before asking for `groups`
        self.hosts: tuple[str, ...] = ()  # the names of the job's runner and machine
        self._places = Places(_BACKLOG_BYTES + _NEAR_BYTES)
        self.last_error: MatchedLine | None = None  # the runner's last `##[error]`
        self.end = first_line  # the first line that has not been read
        self.reasons: set[bytes] = set()  # why tests failed
        self.held = 0  # bytes of output that wait to be searched
        self.following = first_line  # the first line that has not been added
        self._waiting: deque[tuple[bytes, int]] = deque()  # output, and the line that follows it
        self._backlog_end = first_line  # the line that follows the backlog
        self._is_huge = False
        self._rules = rules
        self._echoed = echoed
        self._prefixes = Prefixes()
        self._groups: dict[tuple[Rule, int], MatchGroup] = {}
        self._tests: dict[bytes, None] = {}
        self._survived: set[bytes] = set()  # errors that the step has carried on after
        self._skimmed = 0  # the last line of a flood that was not read in full
        self._far_lines = 0  # how many were read far from the end
        self._strong_lines = 0
        self._backlog: list[bytes] = []
        self._size = 0
        self._done = 0  # this much of the backlog has been read, and stays as context

    def add(self, lines: bytes) -> None:
        """Takes more of the step's output, in whole lines."""
        self._places.add(self.following, self.end_place, lines)
        self.end_place += len(lines)
        self.following += count_lines(lines)
        self._waiting.append((lines, self.following))
        self.held += len(lines)
        self._is_huge |= self.held > HELD_BYTES
        if self._is_huge:
            self.catch_up()

    def catch_up(self, limit: int = 0) -> None:
        """Searches the oldest output until no more than `limit` bytes wait."""
        while self.held > limit:
            lines, self._backlog_end = self._waiting.popleft()
            self.held -= len(lines)
            self._advance(lines)

    def _advance(self, lines: bytes) -> None:
        self._backlog.append(lines := uncoloured(lines))
        self._size += len(lines)
        if self._size > _BACKLOG_BYTES:
            data, near = self._take_backlog()
            self._far_lines += self._scan(data, self._done, near, self._far_bars(), None)
            self._keep_from(data, near)

    def _far_bars(self) -> _Bars:
        if self._far_lines < _FLOOD_LINES:
            return _FAR
        return _FAR_IN_A_FLOOD if self._strong_lines < _ENOUGH_STRONG_LINES else _FAR_AFTER_ENOUGH

    def groups(self) -> list[MatchGroup]:
        """The groups of matched lines, the likeliest first. Call it once the step is over."""
        self.catch_up()
        if self._size:
            data, near = self._take_backlog()
            if len(ends := data[near:].rsplit(b"\n", _NEAR_LINES + 1)) > _NEAR_LINES + 1:
                near += len(ends[0]) + 1
            harmless = HarmlessErrors(data, self.tests)
            bars = _LAST_BACKLOG if self._far_lines < _FLOOD_LINES else _LAST_BACKLOG_OF_A_FLOOD
            self._scan(data, self._done, near, bars, harmless)
            self._scan(data, near, len(data), _NEAR, harmless)
            self._keep_from(data, len(data))
        return list(self._groups.values())

    def failed_tests(self) -> tuple[str, ...]:
        """Those that the tests' readers found, and those that rules name for other runners."""
        named = (safe_text(name, 300).strip() for name in self._tests)
        return tuple(dict.fromkeys(filter(None, (*self.tests.failed, *named))))[:MAX_TESTS]

    def place_of(self, number: int) -> int:
        """Where in the log a line starts, or -1 if it is far from the step's end."""
        return self._places.of(number)

    def passage(self, matched: MatchedLine) -> tuple[Passage, int]:
        """The lines around a matched line, and its place among them."""
        index = matched.data.count(b"\n", 0, matched.start)
        return Passage(matched.data, matched.number - index, self._rules, self._prefixes), index

    def last_lines(self) -> Passage:
        """The end of the step's output. Call `groups` first."""
        data = b"".join(self._backlog)
        return Passage(data, self.end - count_lines(data), self._rules, self._prefixes)

    def _take_backlog(self) -> tuple[bytes, int]:
        """The output that was held back, and where its last _NEAR_BYTES start."""
        data = b"".join(self._backlog)
        if self._echoed and (echo := _ECHO_END.search(data)):
            self.end += data.count(b"\n", 0, echo.end())
            data = data[echo.end() :]
        self._echoed = False
        return data, max(self._done, data.rfind(b"\n", 0, max(0, len(data) - _NEAR_BYTES)) + 1)

    def _keep_from(self, data: bytes, end: int) -> None:
        """Drops the output before `end`, but for the context of the best matches."""
        ranked = sorted(self._groups.items(), key=lambda item: -item[1].score(self.end))
        self._groups = dict(ranked[:_MAX_GROUPS])
        kept = (matched for group in self._groups.values() for matched in group.kept)
        for matched in (*kept, self.last_error):
            if matched and matched.data is data:
                matched.trim()
        context = lines_before(data, end)
        self._backlog, self._done = [context, data[end:]], len(context)
        self._size = len(data) - end

    def _scan(
        self,
        data: bytes,
        position: int,
        end: int,
        bars: _Bars,
        harmless: HarmlessErrors | None,
    ) -> int:
        """Notes the matches from `position` to `end`, and returns how many lines it had to read.

        A line that names a new failed test is not counted, so a flood of them loses none.
        """
        read, bar = 0, bars.weights[0]
        while position < end and (hit := self._rules.prefilter(bar).search(data, position, end)):
            start, following = line_at(data, min(hit.start(), end - 1))
            self.end += count_lines(data[position:start])
            line = plain(data[start:following])
            forms = self._prefixes.forms(line, _neighbours(data, start, following))
            named = len(self._tests)
            if rating := self._rules.rate(*forms):
                self._note(MatchedLine(self.end, rating, data, start), forms, harmless)
            read += named == len(self._tests)
            bar = bars.weights[min(read // bars.share, len(bars.weights) - 1)]
            self.end += 1
            position = following
        self.end = self._backlog_end - count_lines(data[end:])
        if bar >= STRONG:
            self._skimmed = self.end
        return read

    def _note(
        self, matched: MatchedLine, forms: tuple[bytes, ...], harmless: HarmlessErrors | None
    ) -> None:
        rating, weight = matched.rating, matched.rating.weight
        if forms[0].startswith(ERROR):
            self.last_error = matched
        elif harmless and not rating.rule.own:
            if _can_be_expected(rating, forms[-1]) and harmless.passed(
                matched.start, self.place_of(matched.number), forms[-1]
            ):
                self._add_to_group(matched, min(weight, _EXPECTED))
                return
            if _is_survivable(rating, forms[-1]) and (
                forms[-1] in self._survived or harmless.went_on(matched.start)
            ):
                self._survived.add(forms[-1])
                weight -= SURVIVED_PENALTY
            elif rating.kind == "network" and harmless.was_retried(matched.start):
                weight -= SURVIVED_PENALTY
        if rating.test_rule:
            self._name_test(rating.test_rule, forms)
        if rating.explains_a_test and len(self.reasons) < _MAX_REASONS:
            self.reasons.add(forms[-1][:200])
        self._add_to_group(matched, weight)

    def _add_to_group(self, matched: MatchedLine, weight: int) -> None:
        if not weight:
            return
        self._strong_lines += weight >= STRONG
        key = (matched.rating.rule, weight)
        group = self._groups.get(key)
        gap = 2000 if weight >= STRONG else 40
        if group and matched.number - max(group.last.number, self._skimmed) <= gap:
            group.extend(matched)
        else:
            self._groups[key] = MatchGroup(weight, matched, matched)

    def _name_test(self, rule: Rule, forms: tuple[bytes, ...]) -> None:
        matches = (regex(pattern).search(form) for pattern in rule.tests for form in forms[::-1])
        if len(self._tests) < MAX_TESTS and (match := next(filter(None, matches), None)):
            self._tests[clipped(match[b"test"] or b"", 400)] = None


def _can_be_expected(rating: Rating, line: bytes) -> bool:
    """Whether passing tests may print this. A sanitizer or too little coverage fails the job."""
    if rating.kind == "crash":
        return rating.weight < _GRAVE
    is_of_coverage = rating.kind == "test" and b"overage" in line
    return bool(rating.weight or rating.test_rule) and not is_of_coverage


def _is_survivable(rating: Rating, line: bytes) -> bool:
    """Whether further work shows this error to be harmless. After a failed check it does not."""
    is_a_verdict = rating.kind in ("test", "lint") or b"FAIL" in line
    return (rating.weight in _SURVIVABLE or rating.kind == "network") and not is_a_verdict


def _neighbours(data: bytes, start: int, end: int) -> Iterator[bytes]:
    """The plain lines on both sides of the one from `start` to `end`."""
    for _ in range(NEIGHBOURS):
        if start:
            above = line_at(data, start - 1)[0]
            yield plain(data[above:start])
            start = above
        below = line_at(data, end)[1]
        yield plain(data[end:below])
        end = below
