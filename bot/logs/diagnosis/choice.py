"""Chooses among a step's candidates: the likeliest, and those that came close."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.logs.diagnosis.candidates import LAST_WORDS, Candidate, follow, last_words
from bot.logs.diagnosis.caught import past_a_caught_exception
from bot.logs.diagnosis.context import context_places
from bot.logs.diagnosis.matches import MatchGroup
from bot.logs.diagnosis.ranks import among_ranks
from bot.logs.diagnosis.rules import EXPLAINS, STRONG
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.signature import gist, steady_words
from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.lines import ERROR
from bot.logs.records import MAX_WEIGHT

MAX_OTHERS = 2

_COMMON = 3  # so many tests must share a reason for it to be preferred to the first test's
_CLOSE = 32  # a line that scores within this much of the cause is offered too
_CLEAR = 58  # from this weight on, a line calls itself an error
_OTHER_END = 5  # the last of a run of like lines scores this much less than the first
_REPETITIVE = ("compile", "link", "lint")  # a tool's later findings are no other cause
_EXIT_REPORT = 45  # the ceiling of a wrapper that gives no more than a child's exit
_LEAST_OF_A_CHILD = 30
_BARE_EXIT = ERROR + b"Process completed with exit code"
_OWN_ERROR_LINES = 30  # how far before its exit a script may say why
_CLEAN_UP = re.compile(
    rb"(?i)^\W*(?:clean(?:ing)?[ -]?up|tear(?:ing)?[ -]?down|shutting down)\b"
    rb"|^(?:rm|rmdir|umount|kill): |\b(?:failed|unable) to (?:delete|remove|stop|destroy)\b"
)
_SUMMARY = re.compile(r"^(?:FAILED|ERROR) \S.*? - ")


def best_candidate(scanner: StepScanner) -> Candidate | None:
    """The likeliest cause in a step that has ended."""
    scored = list(_scored(scanner))
    best = last_words(scanner)
    for group, score in scored:
        if best and best.score >= group.score(scanner.end):
            break
        candidate = _candidate(scanner, group, score)
        if best is None or candidate.score > best.score:
            best = candidate
    if not best:
        return None
    best = among_ranks(scanner, _what_the_child_said(scanner, best))
    last = past_a_caught_exception(scanner, best)
    return best if _cleans_up(last, best) else last


def close_candidates(scanner: StepScanner, cause: Candidate) -> list[Candidate]:
    """The step's other candidates that were nearly chosen, the likeliest first."""
    if cause.is_by_users_rule:  # that leaves no doubt
        return []
    least = max(cause.score - _CLOSE, LAST_WORDS)
    found = []
    for group, score in _scored(scanner):
        if score < least or (_is_recap(group) and cause.score >= STRONG):
            continue
        found.append(follow(scanner, group.representative, score))
        if group.weight >= _CLEAR and group.last.rating.kind not in _REPETITIVE:
            ends = (one for one in (group.first, group.last) if one is not group.representative)
            found += [follow(scanner, matched, score - _OTHER_END) for matched in ends]
    if cause.score < _CLEAR and (last := last_words(scanner)):
        found.append(last)
    close = (one for one in found if one.score >= least and _is_an_error(one))
    return sorted((one for one in close if not _cleans_up(one, cause)), key=lambda one: -one.score)


def _cleans_up(other: Candidate, cause: Candidate) -> bool:
    """Whether a line comes after the cause, and is of clean-up or just under its announcement."""
    passage, index = other.passage, other.index
    places = (index, *passage.above(index, min(2, other.number - cause.number - 1)))
    return other.number > cause.number and passage.find(_CLEAN_UP, places) is not None


def _is_an_error(candidate: Candidate) -> bool:
    """Whether a line says something itself, unlike a wrapper, a summary or a line of source."""
    passage, index = candidate.passage, candidate.index
    rating = passage.rating(index)
    is_source = (
        index > 0
        and passage.message(index - 1).startswith(b'File "')
        and not (rating and rating.weight >= _CLEAR)
    )
    return not is_source and not (rating and (rating.wrapper or rating.at_most <= _EXIT_REPORT))


def different_errors(cause: Candidate, others: Iterable[Candidate]) -> list[Candidate]:
    """The first few of these that each say something that the cause and the others do not."""
    chosen, said = [], [_words(cause)]
    shown = {cause.passage.first_line + place for place in (cause.index, *context_places(cause))}
    for other in others:
        words = _words(other)
        is_new = not any(words <= earlier or earlier <= words for earlier in said if earlier)
        if is_new and other.number not in shown and has_specific_words(" ".join(words)):
            chosen.append(other)
            said.append(words)
    return chosen[:MAX_OTHERS]


def _words(candidate: Candidate) -> set[str]:
    message = _SUMMARY.sub("", candidate.message[:2000].decode(errors="replace"))
    return set(steady_words(message).split())


def _scored(scanner: StepScanner) -> Iterator[tuple[MatchGroup, float]]:
    groups = scanner.groups()
    ceiling = _ceiling_on_tests(scanner, groups)
    for group in groups:
        score = group.score(scanner.end)
        yield group, min(score, ceiling) if _is_recap(group) else score


def _candidate(scanner: StepScanner, group: MatchGroup, score: float) -> Candidate:
    first = follow(scanner, group.representative, score)
    if group.of_tests and not group.last.rating.rule.own:
        return _commonest(scanner, group, score, first)
    return first


def _what_the_child_said(scanner: StepScanner, best: Candidate) -> Candidate:
    """A line that only reports an exit gives way to an error that was printed before it."""
    passage = best.passage
    if best.line.startswith(_BARE_EXIT):
        for index in passage.above(best.index, _OWN_ERROR_LINES):
            rating = passage.rating(index)
            if passage.lines[index].startswith(ERROR) and rating and rating.weight > LAST_WORDS:
                return best.moved_to(index)
    rating = passage.rating(best.index)
    if not (rating and rating.wrapper and rating.at_most <= _EXIT_REPORT):
        return best
    for group, score in _scored(scanner):
        if score >= _LEAST_OF_A_CHILD and group.representative.number < best.number:
            child = follow(scanner, group.representative, score)
            if child.score >= _LEAST_OF_A_CHILD and not child.is_wrapper:
                return replace(child, score=best.score)
    return best


def _is_recap(group: MatchGroup) -> bool:
    """Whether the lines only sum up failed tests that were explained elsewhere."""
    rule = group.last.rating.rule
    return group.of_tests and rule.weight < EXPLAINS and not rule.own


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
