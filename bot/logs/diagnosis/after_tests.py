"""Finds a second fault in a step that went on after some tests had failed."""

import re

from bot.logs.diagnosis.candidates import Candidate, follow
from bot.logs.diagnosis.matches import MatchedLine
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.tests import step_ends
from bot.logs.tests.outcomes import Outcomes

_CLEAR = 60  # the least weight of such a fault
# A bare error may be a script's way to say that the tests failed, and a hang may be their doing.
_MAY_BE_OF_THE_TESTS = (None, "error", "test", "unknown", "timeout")
# An exception is a fault of its own if it has a message, and that tells of no test and no exit.
_EXCEPTION = re.compile(rb"[\w.]*\w(?:Error|Exception|Expired): \S")
_PASSES_A_RESULT_ON = re.compile(rb"(?i)test|assert|fail|exit|return|status|\b(?:rc|code)\b")
# Python goes on after these, and prints many of them as a test session shuts down.
_SURVIVED = re.compile(rb"Exception (?:ignored|in (?:thread|callback))|atexit|--- Logging error")
_TRACEBACK_LINES = 100
# GitHub's report of the step's end, and the annotations in which a runner repeats its failures.
_REPORTS = re.compile("|".join((*step_ends.ENDS, "::error")).encode())


def fault_after_tests(scanner: StepScanner, tests: Outcomes) -> Candidate | None:
    """The likeliest line that names a fault, comes after failed tests, and is of no test."""
    failed = next((one for one in tests.stretches if one.failed), None)
    if not failed:
        return None

    def is_after(matched: MatchedLine) -> bool:
        place = scanner.place_of(matched.number)
        return place >= failed.end and not scanner.tests.around(place)

    for group in scanner.groups():
        if group.weight < _CLEAR or group.of_tests:
            continue
        within = {_message(scanner, one) for one in group.kept if not is_after(one)}
        for matched in filter(is_after, (group.representative, *group.kept)):
            fault = follow(scanner, matched, group.weight)
            if _names_a_fault(fault) and _message(scanner, matched) not in within:
                return fault
    return None


def _message(scanner: StepScanner, matched: MatchedLine) -> bytes:
    """A script may print a failed test's output again, so the words are compared."""
    passage, index = scanner.passage(matched)
    return passage.message(index)


def _names_a_fault(candidate: Candidate) -> bool:
    is_its_own = not candidate.is_wrapper and not _REPORTS.match(candidate.line)
    is_specific = any(rating.kind not in _MAY_BE_OF_THE_TESTS for rating in candidate.ratings)
    return candidate.score >= _CLEAR and is_its_own and (is_specific or _ends_other_work(candidate))


def _ends_other_work(candidate: Candidate) -> bool:
    """Whether the line is an exception that stopped a program, and not the tests' result."""
    words, passage = candidate.message, candidate.passage
    if not _EXCEPTION.match(words) or _PASSES_A_RESULT_ON.search(words):
        return False
    return passage.find(_SURVIVED, passage.above(candidate.index, _TRACEBACK_LINES)) is None
