"""Follows a message that only begins on its line to the part that says what went wrong."""

import re

from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.specific import has_specific_words

_SIGHT = 8  # lines
_LEAST_WEIGHT = 35  # a line with a lower ceiling is source code, advice or a summary
_EXCEPTION_NAME = re.compile(rb"^[\w.$]*(?:Error|Exception)\b(?=:$)")
# Words that promise a reason, as in "failed due to:".
_PROMISE = re.compile(
    rb"(?i)\b(?:due to|because(?: of)?|caused by|reasons?|with|errors?|exception|problems?"
    rb"|message|details|follows)(?: \w+ed| were \w+)?:(?: \|-)?$"
)
_ONLY_ECHOES = re.compile(rb"(?i)(?:cmd(?:line)?|command|cwd|args?|stdout)\b.{0,12}:")
_ANOTHER_REPORT = re.compile(rb"Traceback \(most|Process completed with")
_BREAKS_OFF = re.compile(rb"(?:,|\b(?:to|of|for|in|on|at|by|with|from|the|an?|and|or|is|not))$")


def rest_of_message(passage: Passage, index: int) -> int:
    """Leads on from a line that ends in a colon and has not yet said why. Any other stays."""
    if not _only_introduces(passage.message(index)):
        return index
    for place in passage.below(index, _SIGHT):
        message, rating = passage.message(place), passage.rating(place)
        if _ANOTHER_REPORT.match(message):
            break
        if _ONLY_ECHOES.match(message) or (rating and rating.at_most < _LEAST_WEIGHT):
            continue
        if has_specific_words(message.decode(errors="replace")):
            return place
    return index


def goes_on(message: bytes) -> bool:
    """Whether a message ends in a colon, or was wrapped in the middle of a sentence."""
    return message.endswith(b":") or bool(_BREAKS_OFF.search(message[-20:]))


def _only_introduces(message: bytes) -> bool:
    if not message.endswith((b":", b": |-")):
        return False
    words = _EXCEPTION_NAME.sub(b"", message).decode(errors="replace")
    return bool(_PROMISE.search(message[-100:])) or not has_specific_words(words)
