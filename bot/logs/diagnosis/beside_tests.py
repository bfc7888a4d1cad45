"""Finds a second fault in a step whose tests failed: after them, before them, or in its end."""

import re
from collections.abc import Callable, Iterator

from bot.logs.diagnosis.candidates import Candidate, follow
from bot.logs.diagnosis.matches import MatchedLine
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.tests import step_ends
from bot.logs.tests.outcomes import Outcomes

MOST_BEFORE = 8  # faults that are kept from before the tests

_CLEAR = 60  # the least weight of such a fault
# A bare error may be a script's way to say that the tests failed, and a hang may be their doing.
_MAY_BE_OF_THE_TESTS = (None, "error", "test", "unknown", "timeout")
# An exception is a fault if it has a message. After tests, that must tell of no test and no exit.
_EXCEPTION = re.compile(rb"[\w.]*(?:\wError|Exception|\wExpired): \S")
_PASSES_A_RESULT_ON = re.compile(rb"(?i)test|assert|fail|exit|return|status|\b(?:rc|code)\b")
# Python goes on after these, and prints many of them as a test session shuts down.
_SURVIVED = re.compile(rb"Exception (?:ignored|in (?:thread|callback))|atexit|--- Logging error")
_TRACEBACK_LINES = 100
# GitHub's report of the step's end, and the annotations in which a runner repeats its failures.
_REPORTS = re.compile("|".join((*step_ends.ENDS, "::error")).encode())
# The other runners do not mark where they begin, so what precedes them may be a test's output.
_MARK_THEIR_START = ("pytest", "googletest", "cargo", "nextest", "ctest", "lit", "maven")
_NO_TEST_PRINTS = ("compile", "link", "lint", "crash")
# `timeout`, a signal, or a crash on Windows. A test runner's own code is none of these.
_KILLED = re.compile(rb"##\[error\]Process completed with exit code (124|1[3-5]\d|-?\d{4,})\b")


def fault_after_tests(scanner: StepScanner, tests: Outcomes) -> Candidate | None:
    """The likeliest line that names a fault, comes after failed tests, and is of no test."""
    failed = next((one for one in tests.stretches if one.failed), None)
    found = _faults(scanner, lambda place: place >= failed.end) if failed else ()
    own = (one for one in found if _is_specific(one) or not _PASSES_A_RESULT_ON.search(one.message))
    return next(own, None)


def faults_before_tests(scanner: StepScanner) -> list[Candidate]:
    """The lines that name a fault before the step's failed tests. They may be mere noise."""
    sessions = scanner.tests.stretches
    failed = next((one for one in sessions if one.failed), None)
    if not failed:
        return []
    is_marked = all(one.runner in _MARK_THEIR_START for one in sessions)

    def counts(fault: Candidate) -> bool:
        kinds = {rating.kind for rating in fault.ratings}
        return "network" not in kinds and (is_marked or not kinds.isdisjoint(_NO_TEST_PRINTS))

    found = _faults(scanner, lambda place: 0 <= place < failed.start)
    return list({one.number: one for one in found if counts(one)}.values())[:MOST_BEFORE]


def deadly_exit(scanner: StepScanner) -> Candidate | None:
    """The step's exit code, if that tells of a timeout, a kill, or a crash outside its tests."""
    if not (matched := scanner.last_error):
        return None
    passage, index = scanner.passage(matched)
    code = _KILLED.match(passage.lines[index])
    if not code or int(code[1]) == len(scanner.tests.failed):  # Mocha exits with that number
        return None
    in_a_test = scanner.tests.around(scanner.place_of(matched.number))
    if in_a_test and step_ends.crash_in(code[0]):
        return None
    return Candidate(passage, index, index, matched.rating.weight, (matched.rating,))


def _faults(scanner: StepScanner, wanted: Callable[[int], bool]) -> Iterator[Candidate]:
    """The lines that name a fault, at a wanted place outside the tests, the likeliest first."""

    def is_there(matched: MatchedLine) -> bool:
        place = scanner.place_of(matched.number)
        return wanted(place) and not scanner.tests.around(place)

    for group in scanner.groups():
        if group.weight < _CLEAR or group.of_tests:
            continue
        within = {_message(scanner, one) for one in group.kept if not is_there(one)}
        others = (one for one in group.kept if one is not group.representative)
        for matched in filter(is_there, (group.representative, *others)):
            fault = follow(scanner, matched, group.weight)
            if _names_a_fault(fault) and _message(scanner, matched) not in within:
                yield fault


def _message(scanner: StepScanner, matched: MatchedLine) -> bytes:
    """A script may print a failed test's output again, so the words are compared."""
    passage, index = scanner.passage(matched)
    return passage.message(index)


def _names_a_fault(candidate: Candidate) -> bool:
    is_its_own = not candidate.is_wrapper and not _REPORTS.match(candidate.line)
    says_what = _is_specific(candidate) or _ends_a_program(candidate)
    return candidate.score >= _CLEAR and is_its_own and says_what


def _is_specific(candidate: Candidate) -> bool:
    return any(rating.kind not in _MAY_BE_OF_THE_TESTS for rating in candidate.ratings)


def _ends_a_program(candidate: Candidate) -> bool:
    """Whether the line is an exception that stopped a program."""
    words, passage = candidate.message, candidate.passage
    if not _EXCEPTION.match(words):
        return False
    return passage.find(_SURVIVED, passage.above(candidate.index, _TRACEBACK_LINES)) is None
