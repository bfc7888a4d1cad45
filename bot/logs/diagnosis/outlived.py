"""Tells from the words around an error that its program went on after it."""

import re
from itertools import islice

from bot.logs.diagnosis.candidates import Candidate
from bot.logs.diagnosis.passage import Passage

_TRACEBACK_LINES = 100
_TRACEBACK = re.compile(rb"Traceback \(most recent call last\)")
_REST_OF_A_TRACEBACK = re.compile(rb'^(?:$|\s|Traceback |During handling|The above exc)|File "')
# Python goes on after these, and prints many of them as a test session shuts down.
_SURVIVED = re.compile(rb"Exception (?:ignored|in (?:thread|callback))|atexit|--- Logging error")
_IS_A_WARNING = re.compile(rb"\bWARN(?:ING)?\b|\b[Ww]arning:")
# A warning that tells of no trouble is just the last thing that an earlier command said.
_WARNS_OF_TROUBLE = re.compile(
    rb"(?i)warn(?:ing)?\b.*(?:fail|error|exception|could ?n|can(?:no|')t|unable|unavailable"
    rb"|not (?:available|found|installed)|:$)"
)
_GOES_ON = re.compile(
    rb"(?i)\b(?:retrying|will retry|retry (?:in|scheduled|\d)|(?:trying|downloading) again"
    rb"|falling back|continuing)\b"
)
_LINES_BELOW = 2  # after the error's own


def was_outlived(error: Candidate) -> bool:
    """Whether it is only a warning, or a retry or another way is announced after it."""
    passage, index = error.passage, error.index
    after = (n for n in passage.below(index, _TRACEBACK_LINES) if _is_of_its_own(passage, n))
    return bool(_IS_A_WARNING.search(error.line)) or any(
        _GOES_ON.search(passage.lines[n]) for n in islice(after, _LINES_BELOW)
    )


def was_caught(exception: Candidate) -> bool:
    """Whether what precedes its traceback shows that Python went on."""
    passage = exception.passage
    above = passage.above(exception.index, _TRACEBACK_LINES)
    if passage.find(_SURVIVED, above) is not None:
        return True
    start = passage.find(_TRACEBACK, above)
    return bool(start and _WARNS_OF_TROUBLE.search(passage.lines[start - 1]))


def _is_of_its_own(passage: Passage, index: int) -> bool:
    """Whether a line says something else than more of the same error."""
    line, rating = passage.lines[index], passage.rating(index)
    is_more = _REST_OF_A_TRACEBACK.search(line) or (rating and rating.kind)
    return not is_more or bool(_GOES_ON.search(line))
