"""Finds the failure that ended a step, where its program had caught an exception and gone on."""

import re
from dataclasses import replace

from bot.logs.diagnosis.candidates import Candidate, last_words
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.specific import has_specific_words

_TRACEBACK_LINES = 200
_LAST_LINES = 3
_LEAST_WEIGHT = 35  # words of failure
_SURVIVABLE = (None, "error", "dependency", "network", "config", "timeout")
_TRACEBACK = re.compile(rb"^Traceback \(most recent call last\)")
# An exception that nothing caught has come up through one of these.
_OUTERMOST = re.compile(rb'File ".*", line \d+, in (?!<module>|_run_module|_bootstrap|_wrap\b)')
_PLAYS_IT_DOWN = re.compile(
    rb"(?i)\bwarn(?:ing)?\b.*(?:fail|error|exception|could ?n|can(?:no|')t|unable|unavailable|:$)"
    rb"|^Exception ignored|^--- Logging error"
)
_LABEL = re.compile(rb"^.*?\b(?:ERROR|Error|error|FATAL|fatal|FAIL(?:ED|URE)?)\b\W*")
# A tally, a verdict with no reason, or a lack of results may well be the exception's doing.
_MAY_FOLLOW = re.compile(
    rb"(?i)fail|error|exception|crash|abort|exit|status|giv\w+ up|attempts|retries|timed? ?out"
    rb"|\d+ ?(?:/|of|out of) ?\d|\bno\b|missing|empty|not (?:found|exist|pass|complete|finish)"
    rb"|(?:could ?n.?.t|cannot|unable to)\b[^:]*$"
)


def past_a_caught_exception(scanner: StepScanner, best: Candidate) -> Candidate:
    """The step's last error, if `best` was caught and that one has a reason of its own."""
    if best.is_by_users_rule or any(one.kind not in _SURVIVABLE for one in best.ratings):
        return best
    start = _start_of_its_traceback(best.passage, best.index)
    last = _last_error(scanner) if start is not None else None
    if start is None or not last or last.number <= best.number:
        return best
    passage = best.passage
    between = passage.below(best.index, min(last.number - best.number - 1, _TRACEBACK_LINES))
    went_on = sum(_is_ordinary(passage, place) for place in between) >= 2
    was_caught = _OUTERMOST.match(passage.message(start + 1))
    if (was_caught and went_on) or passage.find(
        _PLAYS_IT_DOWN, passage.above(start, 1)
    ) is not None:
        return replace(last, score=best.score)
    return best


def _start_of_its_traceback(passage: Passage, index: int) -> int | None:
    is_below_frames = any(
        passage.message(at).startswith(b'File "') for at in passage.above(index, 4)
    )
    above = passage.above(index, _TRACEBACK_LINES)
    return passage.find(_TRACEBACK, above) if is_below_frames else None


def _last_error(scanner: StepScanner) -> Candidate | None:
    """An error among the step's last lines, if it says more than that something went wrong."""
    if not (last := last_words(scanner)):
        return None
    passage = last.passage
    for index in passage.above(last.index + 1, _LAST_LINES):
        rating = passage.rating(index)
        if rating and rating.weight >= _LEAST_WEIGHT and not rating.wrapper:
            reason = _LABEL.sub(b"", passage.message(index), 1)
            is_its_own = has_specific_words(reason.decode(errors="replace"))
            if is_its_own and not _MAY_FOLLOW.search(reason):
                return Candidate(passage, index, index, rating.weight, (rating,))
    return None


def _is_ordinary(passage: Passage, index: int) -> bool:
    return bool(passage.message(index)) and not passage.rating(index)
