"""Finds a passing fault of the network behind a cause, and says whether a retry could help."""

import re
from dataclasses import replace

from bot.logs.diagnosis.candidates import LAST_WORDS, Candidate, follow
from bot.logs.diagnosis.mocks import is_mocked
from bot.logs.diagnosis.rules import STRONG
from bot.logs.diagnosis.scanner import StepScanner

# What a tool says when something that it was to fetch did not arrive, or not whole.
_NOT_FETCHED = re.compile(
    rb"""(?ix) download | fetch | clon(?:e|ing) | \bpull | retriev | transfer | resolv | install
    | connect | request | upload | registry | repository | metadata
    | locate\ package | find\ a\ version | matching\ distribution | no\ such\ file
    | checksum | \bhash | archive | \b(?:tar|gzip|unzip|zip|xz)\b | end\ of\ file | \bEOF\b"""
)
_LINES_ABOVE = 25
_LINES_BELOW = 120  # CMake puts all of curl's log between its error and the server's answer
_LASTING_KINDS = ("compile", "link", "lint", "test")


def with_network_fault(candidate: Candidate) -> Candidate:
    """Leads a candidate that only says what could not be fetched on to the line that says why."""
    if not _may_follow_from_a_fault(candidate):
        return candidate
    passage = candidate.passage
    for index in passage.around(candidate.index, _LINES_ABOVE, _LINES_BELOW):
        rating = passage.rating(index)
        # A low ceiling marks a warning or an attempt that was tried again.
        if rating and rating.transient and rating.at_most > LAST_WORDS:
            if rating.weight:
                return candidate.moved_to(index)
            return replace(candidate, ratings=(rating, *candidate.ratings))
    return candidate


def _may_follow_from_a_fault(candidate: Candidate) -> bool:
    if any(r.rule.own or r.rule.kind == "test" or r.rule.tests for r in candidate.ratings):
        return False  # a test's output is full of faults that it provoked or outlived
    if any(r.names_a_fault and r.kind != "dependency" for r in candidate.ratings):
        return False
    return bool(_NOT_FETCHED.search(candidate.message))


def worth_a_retry(candidate: Candidate, scanner: StepScanner) -> bool:
    """Whether a transient fault is what stopped the step.

    It is not if a mock raised it, if the step went on for long, or if a compile error or a failed
    test stands beside it.
    """
    if candidate.is_by_users_rule:
        return True
    if is_mocked(candidate):
        return False
    if candidate.score < min(60, min(rating.weight for rating in candidate.ratings) - 2):
        return False
    strong = (group for group in scanner.groups() if group.weight >= STRONG)
    others = (follow(scanner, matched, 0) for group in strong for matched in group.kept)
    return not any(_is_lasting(with_network_fault(other)) for other in others)


def _is_lasting(candidate: Candidate) -> bool:
    """Whether this is a fault of its own, which would come back in a retry."""
    ratings = candidate.ratings
    if any(rating.transient for rating in ratings):
        return is_mocked(candidate)
    if candidate.is_wrapper or ratings[0].at_most <= LAST_WORDS:
        return False
    return any(rating.kind in _LASTING_KINDS for rating in ratings)
