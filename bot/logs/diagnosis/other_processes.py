"""Leads from a line that only shows that another process failed to what that process said."""

import re
from collections.abc import Iterable
from itertools import takewhile

from bot.logs.diagnosis.exception_chains import TRACEBACK
from bot.logs.diagnosis.passage import Passage
from bot.logs.fault_words import LOST_A_PEER, RANK_LABEL, WAITED_FOR_A_PEER
from bot.logs.tests.records import EXPECTS_A_CLEAN_EXIT

_CLEAR = 60  # the least weight of a line that calls itself an error
_SIGHT = 400  # lines
_NEAR = 3

_ASSERTION = re.compile(rb"AssertionError\b|assert ")
_STATEMENT = re.compile(rb"^(?:> +)?(?:assert |self\.assert)")
_STATEMENT_LINES = 8
_HEADING = re.compile(rb"^(?:_{3,} .* _{3,}$|={3,}|Ran \d+ tests? in )")
_OF_THE_ASSERTION = re.compile(rb"^(?:assert |\+ +(?:where|and) |\S+:\d+: AssertionError$)")
_FAILED_MARK = re.compile(rb"^(?:F[.sx]*|FAIL|FAILED)(?: +\[ *\d+%\])?$")

WAITED_FOR_A_RANK = re.compile(WAITED_FOR_A_PEER.encode())
_LOST_A_RANK = re.compile(rf"{RANK_LABEL} .*{LOST_A_PEER}".encode())
EXCEPTION = re.compile(rb"[\w.]*(?:\wError|Exception)(?::|$)")
# PyTorch puts the rank before an exception only if nothing caught it.
OF_A_RANK = re.compile(f"{RANK_LABEL} ".encode())
_ENDS_A_LAUNCH = re.compile(rb"ChildFailedError|^Root Cause \(|\b(?:PASSED|FAILED)\b|^(?:___|===)")
CHATTER = re.compile(rb"(?i)^\s*$|[NR]CCL|warn")


def childs_error(passage: Passage, index: int, *, is_alone: bool) -> int:
    """The place of the child's error, if the line asserts that it exited well. Any other stays.

    Output that no runner captured is used only if `is_alone`: no other test has failed.
    """
    if not _ASSERTION.match(passage.message(index)):
        return index
    statement = passage.find(_STATEMENT, passage.above(index, _STATEMENT_LINES))
    code = b" ".join(passage.lines[statement:index] if statement is not None else ())
    if not EXPECTS_A_CLEAN_EXIT.search(code.decode(errors="replace")):
        return index
    report = takewhile(lambda at: not passage.matches(_HEADING, at), passage.below(index, _SIGHT))
    found = _gravest(passage, report)
    if found is None and is_alone:
        found = _gravest(passage, _before_the_failure(passage, index))
    return index if found is None else found


def _before_the_failure(passage: Passage, index: int) -> Iterable[int]:
    """The last lines before a runner marked the test as failed, or a script's traceback began."""
    above = passage.above(index, _SIGHT)
    mark = passage.find(_FAILED_MARK, above)
    if mark is None and passage.find(_HEADING, above) is None:
        mark = passage.find(TRACEBACK, above)
    return reversed(passage.above(mark or 0, _NEAR))


def _gravest(passage: Passage, places: Iterable[int]) -> int | None:
    """The weightiest error among these lines, or the last such if its rule prefers that."""
    best, weight = None, _CLEAR - 1
    for place in places:
        rating = passage.rating(place)
        if not rating or rating.wrapper or passage.matches(TRACEBACK, place):
            continue
        is_graver = rating.weight > weight or (rating.weight == weight and rating.rule.last)
        if is_graver and not _OF_THE_ASSERTION.match(passage.message(place)):
            best, weight = place, rating.weight
    return best


def failed_rank(passage: Passage, index: int) -> int:
    """The place of the exception that kept a rank from a collective, if the line waited for it."""
    if not any(words.search(passage.lines[index]) for words in (WAITED_FOR_A_RANK, _LOST_A_RANK)):
        return index
    lines, found, quiet = passage.lines, index, 0

    def in_the_launch(place: int) -> bool:
        return not _ENDS_A_LAUNCH.search(lines[place])

    for place in takewhile(in_the_launch, passage.above(index, _SIGHT)):
        if WAITED_FOR_A_RANK.search(lines[place]):
            found, quiet = index, 0  # what came after the first timeout follows from it
        elif EXCEPTION.match(passage.message(place)) and not _LOST_A_RANK.search(lines[place]):
            # With no rank before it, only the silence that follows shows that work stopped there.
            if OF_A_RANK.search(lines[place]) or (found == index and quiet < _NEAR):
                found = place
        else:
            quiet += not CHATTER.search(lines[place])
    return found
