"""Finds a second fault in a step whose tests failed: after them, before them, or in its end."""

import re
from collections.abc import Callable, Iterator

from bot.logs.diagnosis.candidates import Candidate, follow
from bot.logs.diagnosis.caught import reached_the_top, was_caught, was_outlived
from bot.logs.diagnosis.matches import MatchedLine
from bot.logs.diagnosis.other_processes import OF_A_RANK
from bot.logs.diagnosis.ranks import among_ranks, of_all_ranks
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.transient import with_network_fault
from bot.logs.tests import step_ends
from bot.logs.tests.outcomes import Outcomes

MOST_BEFORE = 8  # faults that are kept from before the tests

_CLEAR = 60  # the least weight of such a fault
# A bare error may be a script's way to say that the tests failed, and a hang may be their doing.
_MAY_BE_OF_THE_TESTS = (None, "error", "test", "unknown", "timeout")
# An exception is a fault if it has a message. After tests, that must tell of no test and no exit.
_EXCEPTION = re.compile(rb"[\w.]*(?:\wError|Exception|\wExpired): \S")
_PASSES_A_RESULT_ON = re.compile(rb"(?i)test|assert|fail|exit|return|status|\b(?:rc|code)\b")
# What git, pip and the shell say when they give up. Scripts often let git fail in these two ways.
_OF_A_TOOL = re.compile(
    rb"fatal: (?!not a git repo|.*already exists)|ERROR: Could not find a version"
    rb"|.*line \d+: \S+ command not found"
)
_BUILD_FAILED = re.compile(rb"(?i)\*\*\* .{0,500}Error \d+$|\bbuild (?:failed|stopped)")
_LINES_TO_A_VERDICT = 3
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
    if not failed:
        return None
    own = (
        one
        for one in _faults(scanner, lambda place: place >= failed.end)
        if _is_specific(one) or (_is_exception(one) and not _PASSES_A_RESULT_ON.search(one.message))
    )
    return next(own, None)


def faults_before_tests(scanner: StepScanner) -> list[Candidate]:
    """The lines that name a fault before the step's failed tests. They may be mere noise."""
    sessions = scanner.tests.stretches
    failed = next((one for one in sessions if one.failed), None)
    if not failed:
        return []
    is_marked = all(one.runner in _MARK_THEIR_START for one in sessions)

    def counts(fault: Candidate) -> bool:
        if any(one.transient or one.kind == "network" for one in with_network_fault(fault).ratings):
            return False
        says_what = _is_specific(fault) or _is_exception(fault)
        return (is_marked and says_what) or _no_test_prints(fault) or _stopped_a_tool(fault)

    found = _faults(scanner, lambda place: 0 <= place < failed.start)
    return list({one.number: one for one in found if counts(one)}.values())[:MOST_BEFORE]


def faults_of_ranks(scanner: StepScanner, fault: Candidate) -> list[Candidate]:
    """What ended each rank of the launch that this fault is of, or that hung until this exit."""
    if _KILLED.match(fault.line):
        faults = _faults(scanner, lambda _: True)
        raised = (one for one in faults if OF_A_RANK.search(one.line) or reached_the_top(one))
        fault = next(raised, fault)
    return of_all_ranks(scanner, fault)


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

    def is_there(line: MatchedLine | Candidate) -> bool:
        place = scanner.place_of(line.number)
        return wanted(place) and not scanner.tests.around(place)

    for group in scanner.groups():
        if group.weight < _CLEAR or group.of_tests:
            continue
        within = {_message(scanner, one) for one in group.kept if not is_there(one)}
        others = (one for one in group.kept if one is not group.representative)
        for matched in filter(is_there, (group.representative, *others)):
            fault = among_ranks(scanner, follow(scanner, matched, group.weight))
            if (
                is_there(fault)
                and _names_a_fault(fault)
                and _message(scanner, matched) not in within
            ):
                yield fault


def _message(scanner: StepScanner, matched: MatchedLine) -> bytes:
    """A script may print a failed test's output again, so the words are compared."""
    passage, index = scanner.passage(matched)
    return passage.message(index)


def _names_a_fault(candidate: Candidate) -> bool:
    is_its_own = not candidate.is_wrapper and not _REPORTS.match(candidate.line)
    if candidate.score < _CLEAR or not is_its_own:
        return False
    is_noise = was_outlived(candidate) or (_is_exception(candidate) and was_caught(candidate))
    return _no_test_prints(candidate) or not is_noise


def _is_specific(candidate: Candidate) -> bool:
    return any(rating.kind not in _MAY_BE_OF_THE_TESTS for rating in candidate.ratings)


def _is_exception(candidate: Candidate) -> bool:
    return bool(_EXCEPTION.match(candidate.message))


def _no_test_prints(candidate: Candidate) -> bool:
    return any(rating.kind in _NO_TEST_PRINTS for rating in candidate.ratings)


def _stopped_a_tool(candidate: Candidate) -> bool:
    """Whether a tool gave up with this line, or a build is said to have failed just after it."""
    passage = candidate.passage
    verdict = passage.find(_BUILD_FAILED, passage.below(candidate.index, _LINES_TO_A_VERDICT))
    return verdict is not None or bool(_OF_A_TOOL.match(candidate.line))
