"""Follows a matched line to the one that a maintainer would quote, and picks a step's best."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from bot.logs.diagnosis.exception_chains import deepest_reason, root_exception
from bot.logs.diagnosis.matches import MatchedLine, MatchGroup
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.rules import STRONG, Rating, Rule
from bot.logs.diagnosis.scanner import SURVIVED_PENALTY, StepScanner
from bot.logs.diagnosis.signature import gist
from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.patterns import regex
from bot.logs.records import MAX_WEIGHT

LAST_WORDS = 28  # the score of whatever a step printed last

_HOPS = 6
_COMMON = 3  # so many tests must share a reason for it to be preferred to the first test's
_WARNING = re.compile(rb"(?i)(?:\S+ )?warning:")
_CARRIES_ON = re.compile(rb"(?i)\b(?:continuing|falling back|proceeding without|be ignored)\b")
_LETTERS = re.compile(rb"[A-Za-z]{2}")


@dataclass(frozen=True)
class Candidate:
    """A line that may be the cause, and the way that led to it."""

    passage: Passage
    origin: int  # the place of the line that a rule matched
    index: int  # the place of the line that it led to
    score: float
    ratings: tuple[Rating, ...]  # of the lines on the way, the last one first

    @property
    def number(self) -> int:
        """The line's number in the log."""
        return self.passage.first_line + self.index

    @property
    def message(self) -> bytes:
        return self.passage.message(self.index)

    @property
    def is_wrapper(self) -> bool:
        """Whether the line only passes on the failure of something else."""
        rating = self.passage.rating(self.index)
        return bool(rating and rating.wrapper)

    def moved_to(self, index: int) -> "Candidate":
        """The same candidate, led on to another line."""
        if index == self.index or not (rating := self.passage.rating(index)):
            return replace(self, index=index)
        return replace(self, index=index, ratings=(rating, *self.ratings))


def best_candidate(scanner: StepScanner) -> Candidate | None:
    """The likeliest cause in a step that has ended."""
    groups = scanner.groups()
    best = _last_words(scanner)
    ceiling = _ceiling_on_tests(scanner, groups)
    for group in groups:
        score = group.score(scanner.end)
        if best and best.score >= score:
            break
        candidate = follow(
            scanner, group.representative, min(score, ceiling) if _is_recap(group) else score
        )
        if group.of_tests and not group.last.rating.rule.own:
            candidate = _commonest(scanner, group, score, candidate)
        if best is None or candidate.score > best.score:
            best = candidate
    return best


def follow(scanner: StepScanner, matched: MatchedLine, score: float) -> Candidate:
    """Goes from a heading to its message, and from an exception to the root of its chain."""
    passage, origin = scanner.passage(matched)
    candidate = _past_headings(Candidate(passage, origin, origin, score, (matched.rating,)))
    if matched.rating.rule.own:
        return candidate
    candidate = candidate.moved_to(
        deepest_reason(passage, root_exception(passage, candidate.index))
    )
    was_caught = passage.find(_CARRIES_ON, passage.below(candidate.index, 1)) is not None
    if was_caught and matched.rating.weight < STRONG:
        candidate = replace(candidate, score=candidate.score - SURVIVED_PENALTY)
    last = passage.rating(candidate.index)
    return replace(candidate, score=min(candidate.score, last.at_most)) if last else candidate


def _last_words(scanner: StepScanner) -> Candidate | None:
    """For a tool that no rule knows: the last thing it said before the runner's error."""
    if not (matched := scanner.last_error):
        return None
    passage, origin = scanner.passage(matched)
    warning = None
    for index in passage.above(origin, origin):
        rating = passage.rating(index)
        if _LETTERS.search(passage.message(index)) and (not rating or rating.at_most > STRONG):
            return Candidate(passage, index, index, LAST_WORDS, (rating,) if rating else ())
        if rating and _WARNING.match(passage.message(index)):
            warning = Candidate(passage, index, index, rating.at_most, (rating,))
    if warning:  # a tool that said nothing else takes its warnings for errors
        return warning
    return Candidate(passage, origin, origin, 0, (matched.rating,))


def _is_recap(group: MatchGroup) -> bool:
    """Whether the lines only sum up failed tests that were explained elsewhere."""
    rule = group.last.rating.rule
    return group.of_tests and rule.weight < 80 and not rule.own


def _ceiling_on_tests(scanner: StepScanner, groups: list[MatchGroup]) -> float:
    """Where every failed test's explanation is a wrapper, their summaries are worth no more."""
    reasons = [group for group in groups if group.last.rating.explains_a_test]
    if reasons and all(group.last.rating.wrapper for group in reasons):
        return max(group.score(scanner.end) for group in reasons) - 1
    return MAX_WEIGHT


def _commonest(
    scanner: StepScanner, group: MatchGroup, score: float, first: Candidate
) -> Candidate:
    """Of many failed tests the first counts, unless it is a stray and most share another reason."""
    if len(group.kept) <= _COMMON or _is_recap(group):
        return first
    candidates = [follow(scanner, matched, score) for matched in group.kept]
    gists = [gist(candidate.message.decode(errors="replace")) for candidate in candidates]
    counts = Counter(gists)
    # Tests that fail with `assert 1 == 2` look alike without sharing a reason.
    commonest = max(counts, key=lambda words: counts[words] * has_specific_words(words))
    count = counts[commonest]
    other = candidates[gists.index(commonest)]
    is_a_stray = counts[gists[0]] == 1 and not any(r.names_a_fault for r in first.ratings)
    outnumbered = count >= max(_COMMON, len(candidates) / 3)
    return other if is_a_stray and outnumbered and other.score >= first.score else first


def _past_headings(candidate: Candidate) -> Candidate:
    """Follows the rules' `before` and `after`, as from "CMake Error at" to its message."""
    best = replace(candidate, score=0)
    rating: Rating | None = candidate.ratings[0]
    for _ in range(_HOPS):
        redirect = rating.redirect if rating else None
        if not (rating and redirect) or rating.kind:  # a mere signpost is never the cause
            best = candidate
        index = _pointed_at(redirect, candidate.passage, candidate.index) if redirect else None
        if index is None:
            break
        candidate, rating = candidate.moved_to(index), candidate.passage.rating(index)
    return best


def _pointed_at(rule: Rule, passage: Passage, origin: int) -> int | None:
    sides = ((rule.before, passage.above), (rule.after, passage.below))
    found = (
        passage.find(regex(pattern), side(origin, rule.within))
        for pattern, side in sides
        if pattern
    )
    return next((index for index in found if index is not None), None)
