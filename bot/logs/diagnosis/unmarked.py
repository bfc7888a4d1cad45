"""Judges a step that no runner has marked as failed, as in a log that was cut or copied."""

import re

from bot.logs.diagnosis.candidates import LAST_WORDS, Candidate
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.steps import LogSteps

_CLEAR = 55  # a line that scores this much is not taken back by a mere "done"
_LAST_LINES = 12
_SUCCESS = re.compile(
    rb"(?i)\b(?:passed|\d+ passing|succe(?:ss|eded|ssful(?:ly)?))\b|^OK(?: \(|$)|^ok  \t|\b0 fail"
)
_FINISHED = re.compile(rb"(?i)(?:\[100%\] )?(?:ok|done|finished|built target)\b")
_FAILURE = re.compile(
    rb"(?i)(?<!\b0 )(?<!\bno )\b(?:fail(?:ed|ing|ures?)?|errors?)\b(?![:=] ?0)"
    rb"|(?:exit(?:ed)?|returned)(?: with)?(?: (?:exit )?(?:code|status))?:? -?[1-9]"
)


def shows_a_failure(steps: LogSteps, scanner: StepScanner, candidate: Candidate) -> bool:
    """Whether the candidate can be blamed.

    Whoever asks about a log thinks that it failed, so any error will do unless success follows it.
    """
    if steps.job_failed:  # then even its last words will, though in GitHub's logs they mislead
        return candidate.score > LAST_WORDS or not steps.is_githubs
    if scanner.failed_tests():
        return True
    end = scanner.last_lines()
    finished = False
    for index in end.above(len(end.lines), _LAST_LINES):
        message = end.message(index)
        if _FAILURE.search(message) and not _is_idle(end, index):
            return True
        if end.first_line + index <= candidate.number and candidate.score > LAST_WORDS:
            break
        if _SUCCESS.search(message):
            return False
        finished |= bool(_FINISHED.match(message))
    if candidate.score > LAST_WORDS:
        return candidate.score >= _CLEAR or not finished
    return False


def _is_idle(end: Passage, index: int) -> bool:
    """Whether a line with a word of failure is only a passing test's name or a warning."""
    rating = end.rating(index)
    if rating and rating.at_most <= LAST_WORDS:
        return not rating.at_most or b"warn" in end.message(index).lower()
    return not (rating and rating.weight)
