"""Cuts a failure's traceback out of its job's log, with the number of each line."""

import re
from collections.abc import Iterator
from itertools import islice
from mmap import mmap

from bot.briefs.records import Quote
from bot.core.redact import MASK
from bot.failures.records import Symptom
from bot.logs.lines import count_lines, plain_lines, safe_text, without_keys
from bot.logs.records import Cause, Diagnosis
from bot.logs.tests.names import last_title
from bot.logs.tests.outcomes import Outcomes
from bot.logs.tests.records import same_test
from bot.logs.tests.shell import without_secrets
from bot.logs.tests.spelling import spelled

WIDTH = 400  # characters of a line
HEAD, TAIL = 40, 80  # lines of a longer report
ABOVE, BELOW = 25, 15  # lines around an error that has no report of its own

_REACH = 256 * 1024  # bytes that are read at each end of a report
_BLOCK = 1024**2
_MOST_MENTIONS = 200
_STEP = "##[group]Run "

Log = bytes | mmap


def quote_of(symptom: Symptom, log: Log, diagnosis: Diagnosis, tests: Outcomes) -> Quote:
    """A test's own report, or else the lines around the failure's error."""
    if symptom.test:
        return _of_a_test(symptom.test, symptom.cause, log, tests)
    if not (cause := diagnosis.cause) or symptom.cause not in ("", cause.text):
        words = _first_words(symptom.cause, 8)
        return _near(log, log.find(words)) if words else Quote()
    return _near(log, _start_of_line(log, cause.line))


def _of_a_test(name: str, error: str, log: Log, tests: Outcomes) -> Quote:
    key = same_test(name)
    own = [
        (session.runner, start, end)
        for session in tests.stretches
        for test, start, end in session.reports
        if end > start and same_test(spelled(test)) == key
    ]
    for runner, start, end in own:
        if runner == "bun":  # its error stands before the line with which the report begins
            return _near(log, start, below=1)
        if log.find(_first_words(error, 1), start, end) >= 0:
            return Quote(_shortened(log, start, end), is_own=True)
    # Other runners print the error apart from the test's outcome too, but near its name.
    mentions = [start for _, start, _ in own] or list(_mentions(log, last_title(name).encode()))
    for words in (_first_words(error, count) for count in (8, 3, 1)):
        errors = [(abs(found - at), found) for at in mentions for found in _around(log, at, words)]
        if errors:
            return _near(log, min(errors)[1])
    return _near(log, mentions[0]) if mentions else Quote()


def _first_words(error: str, count: int) -> bytes:
    """An error may have been joined from several lines, so only its start can be sought."""
    return " ".join(error.partition(MASK)[0].split()[:count]).encode()


def _mentions(log: Log, title: bytes) -> Iterator[int]:
    found = re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(title), log)
    return (one.start() for one in islice(found, _MOST_MENTIONS))


def _around(log: Log, place: int, words: bytes) -> list[int]:
    around = log.rfind(words, max(place - 4096, 0), place), log.find(words, place, place + 16384)
    return [found for found in around if words and found >= 0]


def _near(log: Log, place: int, below: int = BELOW) -> Quote:
    if place < 0:
        return Quote()
    line = _number_at(log, place)
    lines = _numbered(log, max(place - _REACH, 0), place + _REACH)
    steps = [one.line for one in lines if one.text.startswith(_STEP) and one.line <= line]
    first = max([line - ABOVE, *steps])
    return Quote(tuple(one for one in lines if first <= one.line <= line + below))


def _shortened(log: Log, start: int, end: int) -> tuple[Cause, ...]:
    """A long report loses its middle."""
    head = _numbered(log, start, min(end, start + _REACH))[:HEAD]
    tail = _numbered(log, max(start, end - _REACH), end)[-TAIL:]
    return tuple(dict.fromkeys((*head, *tail)))


def _numbered(log: Log, start: int, end: int) -> list[Cause]:
    """The whole lines between two places, but for empty ones.

    A step's `env:` and `with:` are left out too, as any of their values may be secret.
    """
    start = log.rfind(b"\n", 0, start) + 1
    raw = log[start : log.rfind(b"\n", start, end) + 1]
    kept, in_echo, in_settings = [], False, False
    for number, line in enumerate(without_keys(plain_lines(raw)), _number_at(log, start)):
        in_echo = line.startswith(_STEP.encode()) or (in_echo and line != b"##[endgroup]")
        in_settings = in_echo and (in_settings or line in (b"env:", b"with:"))
        if line and not in_settings:
            text = safe_text(line, WIDTH)
            kept.append(Cause(number, without_secrets(text) if in_echo else text))
    return kept


def _number_at(log: Log, place: int) -> int:
    blocks = (log[at : min(at + _BLOCK, place)] for at in range(0, place, _BLOCK))
    return 1 + sum(map(count_lines, blocks))


def _start_of_line(log: Log, number: int) -> int:
    place, left = 0, number - 1
    while (count := count_lines(log[place : place + _BLOCK])) < left and place < len(log):
        place, left = place + _BLOCK, left - count
    for _ in range(left):
        place = log.find(b"\n", place) + 1
    return place
