"""Tells that a program went on after an error, and finds the failure that then ended its step."""

import re
from dataclasses import replace
from itertools import islice

from bot.logs import fault_words
from bot.logs.diagnosis.candidates import Candidate, last_words
from bot.logs.diagnosis.exception_chains import TRACEBACK, last_exception
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.specific import has_specific_words

_TRACEBACK_LINES = 200
_FRAME_LINES = 4
_LAST_LINES = 3
_LINES_BELOW = 2  # an error, in which a retry is announced
_SIGHT = 100  # lines
_REASON_BYTES = 500
_LEAST_WEIGHT = 35  # words of failure
_SURVIVABLE = (None, "error", "dependency", "network", "config", "timeout")
_FRAME = re.compile(rb'^File "')
_CATCHING_FRAME = re.compile(rb'File ".*", line \d+, in (?!%b)' % fault_words.OUTERMOST.encode())
# A warning that tells of no trouble is just the last thing that an earlier command said.
_PLAYS_IT_DOWN = re.compile(
    rb"(?i)^(?>.*?warn(?:ing)?\b).*(?:fail|error|exception|could ?n|can(?:no|')t|unable"
    rb"|unavailable|not (?:available|found|installed)|:$)"
)
_REST_OF_A_TRACEBACK = re.compile(rb'^(?:$|\s|Traceback |During handling|The above exc)|File "')
_SURVIVED = re.compile(fault_words.SURVIVED.encode())
_IS_A_WARNING = re.compile(fault_words.WARNING.encode())
_GOES_ON = re.compile(fault_words.GOES_ON.encode())
_LABEL = re.compile(rb"^.*?\b(?:ERROR|Error|error|FATAL|fatal|FAIL(?:ED|URE)?)\b\W*")
# A tally, a verdict with no reason, or a lack of results may well be the exception's doing.
_MAY_FOLLOW = re.compile(
    rb"(?i)fail|error|exception|crash|abort|exit|status|giv\w+ up|attempts|retries|timed? ?out"
    rb"|\d+ ?(?:/|of|out of) ?\d|\bno\b|missing|empty|not (?:found|exist|pass|complete|finish)"
    rb"|(?:un|not |n.t )succe|\bbroken?\b|\bdied\b|went wrong|\babove\s*\W*$|\bsee\b.*\blogs?\b"
    rb"|(?:could ?n.?.t|cannot|unable to)\b[^:]*$"
)


def past_a_caught_exception(scanner: StepScanner, best: Candidate) -> Candidate:
    """The step's last error, if `best` was caught and that one has a reason of its own."""
    if best.is_by_users_rule or any(one.kind not in _SURVIVABLE for one in best.ratings):
        return best
    passage, start = best.passage, _start_of_its_traceback(best.passage, best.index)
    if start is None or not (last := _last_error(scanner)) or _repeats(last, best):
        return best
    end = last_exception(passage, best.index)
    between = passage.below(end, last.number - passage.first_line - end - 1)
    went_on = sum(_is_ordinary(passage, place) for place in between[:_TRACEBACK_LINES]) >= 2
    first_frame = passage.message((_start_of_its_traceback(passage, end) or start) + 1)
    is_harmless = is_played_down(passage, start) or (went_on and _CATCHING_FRAME.match(first_frame))
    return replace(last, score=best.score) if is_harmless and last.number > best.number else best


def was_outlived(error: Candidate) -> bool:
    """Whether it is only a warning, or a retry or another way is announced after it."""
    passage, index = error.passage, error.index
    after = (n for n in passage.below(index, _SIGHT) if _is_of_its_own(passage, n))
    return bool(_IS_A_WARNING.search(error.line)) or any(
        _GOES_ON.search(passage.lines[n]) for n in islice(after, _LINES_BELOW)
    )


def was_caught(exception: Candidate) -> bool:
    """Whether what precedes its traceback shows that Python went on."""
    passage, index = exception.passage, exception.index
    if passage.find(_SURVIVED, passage.above(index, _SIGHT)) is not None:
        return True
    start = passage.find(TRACEBACK, passage.above(index, _SIGHT))
    return start is not None and is_played_down(passage, start)


def reached_the_top(exception: Candidate) -> bool:
    """Whether its traceback begins at a program's outermost frame, as an uncaught one's does."""
    start = _start_of_its_traceback(exception.passage, exception.index)
    return start is not None and not _CATCHING_FRAME.match(exception.passage.message(start + 1))


def is_played_down(passage: Passage, traceback: int) -> bool:
    """Whether the line before a traceback says that its program goes on."""
    before = passage.above(traceback, 1)
    return any(passage.find(words, before) is not None for words in (_PLAYS_IT_DOWN, _SURVIVED))


def _start_of_its_traceback(passage: Passage, index: int) -> int | None:
    if passage.find(_FRAME, passage.above(index, _FRAME_LINES)) is None:
        return None
    return passage.find(TRACEBACK, passage.above(index, _TRACEBACK_LINES))


def _repeats(last: Candidate, exception: Candidate) -> bool:
    return exception.message.split(b": ", 1)[-1][:40] in last.message


def _last_error(scanner: StepScanner) -> Candidate | None:
    """An error among the step's last lines, if it says more than that something went wrong."""
    if not (last := last_words(scanner)):
        return None
    passage = last.passage
    for index in passage.above(last.index + 1, _LAST_LINES):
        rating = passage.rating(index)
        if rating and rating.weight >= _LEAST_WEIGHT and not rating.wrapper:
            reason = _LABEL.sub(b"", passage.message(index)[:_REASON_BYTES], 1)
            is_its_own = has_specific_words(reason.decode(errors="replace"))
            if is_its_own and not _MAY_FOLLOW.search(reason) and not TRACEBACK.match(reason):
                return Candidate(passage, index, index, rating.weight, (rating,))
    return None


def _is_ordinary(passage: Passage, index: int) -> bool:
    return bool(passage.message(index)) and not passage.rating(index)


def _is_of_its_own(passage: Passage, index: int) -> bool:
    """Whether a line says something else than more of the same error."""
    line, rating = passage.lines[index], passage.rating(index)
    is_more = _REST_OF_A_TRACEBACK.search(line) or (rating and rating.kind)
    return not is_more or bool(_GOES_ON.search(line))
