"""Judges a step that no runner has marked as failed, as in a log that was cut or copied."""

import re

from bot.logs.diagnosis.candidates import LAST_WORDS, Candidate
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.steps import LogSteps

_CLEAR = 55  # a line that scores this much is not taken back by a mere "done"
_NOISE = 30  # the ceiling of progress, and of what tools say in any run
_LAST_LINES = 12
_SUCCESS = re.compile(rb"(?i)\b(?:passed|succe(?:ss|eded|ssful(?:ly)?))\b")
# Only a verdict on the work itself takes back a clear error.
_WORK = rb"(?:build|compil(?:e|ed|ation)|tests?|checks?|job|pipeline|all \w+)"
_WORK_SUCCEEDED = re.compile(
    rb"(?i)\b\d+ (?:\w+ )?pass(?:ed|ing)\b|^OK(?: \(|$)|^ok  \t|\b0 fail|^\W*fail 0$"
    rb"|^\W*(?:passed|success)\W*$|^\W*(?:\w+\W+){0,2}%b\W+(?:\w+ ){0,2}(?:passed|succe)"
    rb"|^\W*successfully (?:built|compiled)\b" % _WORK
)
# These go well after a failure too, so their success says nothing of the job.
_CHORE = re.compile(
    rb"(?i)(?:\b|_)(?:upload|artifact|report|cach(?:e|ing)|clean|tear.?down|archiv|notif|post[ _-]"
    rb"|sav(?:e|ing)|sent\b|stopp|remov|delet|shut|logg(?:ed|ing) out|logout|(?:is|ran) 0\b)"
)
_TESTS_PASSED = re.compile(rb"(?i)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|^ok  \t")
_NO_TESTS = re.compile(rb"(?i)(?:^|: )0 (?:tests|examples|runs|passed|passing)\b")
# A check's own verdict, which the success of another does not take back.
_VERDICT = re.compile(
    rb"(?i)^\W*(?:FAIL|ERROR)\b.*\bcoverage\b|\bcoverage\b.*\b(?:not met|not meet|below the)\b"
    rb"|^[1-9]\d* (?:examples?|tests?|runs?|specs?),.* [1-9]\d* (?:failures?|errors?)\b"
    rb"|^\W*fail [1-9]\d*$"
)
_FINISHED = re.compile(
    rb"(?i)(?:\[100%\] )?(?:ok|done|finished|built target)\b|.*\bDone (?:in|with) "
)
_FAILURE = re.compile(
    rb"(?i)(?<!\b0 )(?<!\bno )\b(?:fail(?:ed|ing|ures?)?|errors?)\b(?![:=] ?0| 0$)"
    rb"|(?:exit(?:ed)?|returned)(?: with)?(?: (?:exit )?(?:code|status))?:? -?[1-9]"
)


def shows_a_failure(steps: LogSteps, scanner: StepScanner, candidate: Candidate) -> bool:
    """Whether the candidate can be blamed.

    Whoever asks about a log thinks that it failed, so any error will do unless the work
    is said to have succeeded after it.
    """
    if steps.job_failed:  # then even its last words will, though in GitHub's logs they mislead
        return candidate.score > LAST_WORDS or not steps.is_githubs
    if scanner.failed_tests():
        return True
    end = scanner.last_lines()
    places = end.above(len(end.lines), _LAST_LINES)
    if any(_VERDICT.search(end.message(index)[:500]) for index in places):
        return True
    finished = False
    for index in places:
        message = end.message(index)
        is_reached = end.first_line + index <= candidate.number and candidate.score > LAST_WORDS
        if _FAILURE.search(message) and not _is_idle(end, index) and not (is_reached and finished):
            return True
        if is_reached:
            break
        if _is_beside_the_point(message):
            continue
        if _WORK_SUCCEEDED.search(message):
            return False
        finished |= bool(_FINISHED.match(message) or _SUCCESS.search(message))
    rating = candidate.passage.rating(candidate.index)
    if candidate.score <= LAST_WORDS or (rating and rating.at_most <= _NOISE):
        return False
    return candidate.score >= _CLEAR or not finished


def _is_beside_the_point(message: bytes) -> bool:
    """Whether a line is about a chore after the work, or about a run of no tests."""
    is_a_chore = _CHORE.search(message) and not _TESTS_PASSED.search(message)
    return bool(is_a_chore or _NO_TESTS.search(message))


def _is_idle(end: Passage, index: int) -> bool:
    """Whether a line with a word of failure is only a passing test's name or a warning."""
    rating = end.rating(index)
    if rating and rating.at_most <= LAST_WORDS:
        return not rating.at_most or b"warn" in end.message(index).lower()
    return not (rating and rating.weight)
