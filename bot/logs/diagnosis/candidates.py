"""Follows a matched line to the one that a maintainer would quote."""

import re
from dataclasses import dataclass, replace

from bot.logs.diagnosis.exception_chains import deepest_reason, root_exception
from bot.logs.diagnosis.matches import MatchedLine
from bot.logs.diagnosis.messages import rest_of_message
from bot.logs.diagnosis.other_processes import childs_error, failed_rank
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.rules import STRONG, Rating, Rule
from bot.logs.diagnosis.scanner import SURVIVED_PENALTY, StepScanner
from bot.logs.patterns import regex

LAST_WORDS = 28  # the score of whatever a step printed last

_HOPS = 6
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
    def line(self) -> bytes:
        return self.passage.lines[self.index]

    @property
    def message(self) -> bytes:
        return self.passage.message(self.index)

    @property
    def is_wrapper(self) -> bool:
        """Whether the line only passes on the failure of something else."""
        rating = self.passage.rating(self.index)
        return bool(rating and rating.wrapper)

    @property
    def is_by_users_rule(self) -> bool:
        return any(rating.rule.own for rating in self.ratings)

    def moved_to(self, index: int) -> "Candidate":
        """The same candidate, led on to another line."""
        if index == self.index or not (rating := self.passage.rating(index)):
            return replace(self, index=index)
        return replace(self, index=index, ratings=(rating, *self.ratings))


def follow(scanner: StepScanner, matched: MatchedLine, score: float) -> Candidate:
    """Goes from a heading to its message, and from an exception to the root of its chain."""
    passage, origin = scanner.passage(matched)
    return follow_from(scanner, Candidate(passage, origin, origin, score, (matched.rating,)))


def follow_from(scanner: StepScanner, start: Candidate) -> Candidate:
    """The same, from any line that has a rating."""
    passage, rating, candidate = start.passage, start.ratings[0], _past_headings(start)
    if rating.rule.own:
        return candidate
    is_alone = len(scanner.tests.failed) <= 1
    candidate = candidate.moved_to(childs_error(passage, candidate.index, is_alone=is_alone))
    if (raised := failed_rank(passage, candidate.index)) != candidate.index:
        of_tests = tuple(one for one in candidate.ratings if one.kind == "test")
        candidate = replace(candidate, ratings=of_tests).moved_to(raised)  # it is no GPU fault
    for step in (root_exception, rest_of_message, deepest_reason):
        candidate = candidate.moved_to(step(passage, candidate.index))
    was_caught = passage.find(_CARRIES_ON, passage.below(candidate.index, 1)) is not None
    if was_caught and rating.weight < STRONG:
        candidate = replace(candidate, score=candidate.score - SURVIVED_PENALTY)
    last = passage.rating(candidate.index)
    return replace(candidate, score=min(candidate.score, last.at_most)) if last else candidate


def last_words(scanner: StepScanner) -> Candidate | None:
    """For a tool that no rule knows: the last thing it said before the runner's error."""
    if matched := scanner.last_error:
        passage, origin = scanner.passage(matched)
    else:
        passage = scanner.last_lines()
        origin = len(passage.lines)
    warning = None
    for index in passage.above(origin, origin):
        rating = passage.rating(index)
        if _LETTERS.search(passage.message(index)) and (not rating or rating.at_most > STRONG):
            return Candidate(passage, index, index, LAST_WORDS, (rating,) if rating else ())
        if rating and _WARNING.match(passage.message(index)):
            warning = Candidate(passage, index, index, rating.at_most, (rating,))
    if warning or not matched:  # a tool that said nothing else takes its warnings for errors
        return warning
    return Candidate(passage, origin, origin, 0, (matched.rating,))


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
