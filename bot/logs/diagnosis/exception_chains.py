"""Finds the exception to quote in a chain of them, as Python, Cargo and uv print one."""

import re

from bot.logs.diagnosis.passage import Passage
from bot.logs.fault_words import RANK_LABEL

TRACEBACK = re.compile(rb"^Traceback \(most recent call last\)")

_DIRECT_CAUSE = b"The above exception was the direct cause"
_WHILE_HANDLING = b"During handling of the above exception"
_EXCEPTION = re.compile(
    rb"(?:[\w.]*(?:Error|Exception|Exit|Interrupt|Iteration)(?::|$)|(?:\w+\.)+\w+:(?= |$)) *"
)
# Programs catch these in the ordinary course of things, to raise one that says more.
_ROUTINE = re.compile(rb"(?:Key|Index|Attribute|Lookup)Error|Stop(?:Async)?Iteration")
_SLIP = re.compile(rb"(?:Name|UnboundLocal|Attribute|Type)Error: ")
_RAISE = re.compile(rb"raise\b")
_FRAME = re.compile(rb'File "(.+)", line \d+, in (.+)')
_RANK = re.compile(RANK_LABEL.encode())
_NEXT_REPORT = re.compile(rb"___|===|--- ")
_MAY_END_A_TRACEBACK = re.compile(
    rb"Error|Exception|Exit|Interrupt|Iteration|\w:(?: |$)|___|===|--- "
)
_MESSAGE_LINES = 40
_TRACEBACK_LINES = 400

_CAUSED_BY = re.compile("^(?:Caused by:|├─▶|╰─▶)".encode())
_NUMBERED = re.compile(rb"\s+\d{1,2}: ")  # Rust's anyhow lists several reasons under one heading
_REASON_LINES = 3


def root_exception(passage: Passage, index: int) -> int:
    """The place of the exception to quote, in the Python chain that has one at `index`.

    It starts from the exception that nothing caught, and moves to an earlier one unless that says
    less: it has no message, is routine, or the later one names a fault such as a full disk.
    """
    if not _EXCEPTION.match(passage.message(index)):
        return index
    links = _links(passage, index)
    best = index = _last_of(links, index)
    while index in links:
        index = links[index]
        if _says_more(passage, index, best):
            best = index
    return best


def last_exception(passage: Passage, index: int) -> int:
    """The place of the exception that ends the chain which has one at `index`."""
    return _last_of(_links(passage, index), index)


def _last_of(links: dict[int, int], index: int) -> int:
    outer_of = {inner: outer for outer, inner in links.items()}
    while index in outer_of:
        index = outer_of[index]
    return index


def _links(passage: Passage, index: int) -> dict[int, int]:
    """For each chained exception, the one before it."""
    in_pytest = passage.forms(index)[-1].startswith(b"E ")

    def exception_among(places: range, rank: bytes) -> int | None:
        own = (at for at in places if rank in passage.lines[at])  # ranks print at the same time
        for place in filter(lambda at: _MAY_END_A_TRACEBACK.search(passage.lines[at]), own):
            text = passage.forms(place)[-1]
            if _NEXT_REPORT.match(text):
                break
            if text.startswith(b"E ") == in_pytest and _EXCEPTION.match(passage.message(place)):
                return place
        return None

    links = {}
    for at, line in enumerate(passage.lines):
        if _DIRECT_CAUSE in line or _WHILE_HANDLING in line:
            rank = label[0] if (label := _RANK.search(line)) else b""
            inner = exception_among(passage.above(at, _MESSAGE_LINES), rank)
            outer = exception_among(passage.below(at, _TRACEBACK_LINES), rank)
            if inner is not None and outer is not None:
                links[outer] = inner
    return links


def _says_more(passage: Passage, inner: int, outer: int) -> bool:
    """Whether the earlier of two chained exceptions is the better one to quote."""
    text = passage.message(inner)
    message = _EXCEPTION.sub(b"", text, 1)
    earlier, later = passage.rating(inner), passage.rating(outer)
    if not message or message in passage.message(outer) or (earlier and earlier.wrapper):
        return False
    if later and later.wrapper:
        return True
    if later and later.names_a_fault:
        return bool(earlier and earlier.names_a_fault and earlier.kind in ("disk", "memory"))
    # A library that handles one error of the system by another call, as `mkdir -p` does.
    both_of_the_system = b"[Errno " in text and b"[Errno " in passage.message(outer)
    if (earlier and earlier.names_a_fault) or _slipped_in_handler(passage, inner, outer):
        return True
    return not (_ROUTINE.match(text) or both_of_the_system)


def _slipped_in_handler(passage: Passage, inner: int, outer: int) -> bool:
    """Whether the later exception is a mistake in the very `except` block that caught the first."""
    lines = [passage.message(place) for place in range(inner + 1, outer)]
    if not _SLIP.match(passage.message(outer)) or any(_RAISE.match(line) for line in lines[-4:]):
        return False
    frames = [frame.groups() for line in lines if (frame := _FRAME.match(line))]
    for place in passage.above(inner, _TRACEBACK_LINES):
        if passage.message(place).startswith(b"Traceback "):  # its first frame caught it
            first = _FRAME.match(passage.message(place + 1))
            return first is not None and [first.groups()] == frames[-1:]
    return False


def deepest_reason(passage: Passage, index: int) -> int:
    """The last of the reasons listed under a line with "Caused by:" or arrows, else the line."""
    best = index
    while (at := passage.find(_CAUSED_BY, passage.below(index, _REASON_LINES))) is not None:
        if any(passage.message(between) for between in range(index + 1, at)):
            break
        # Cargo puts the reason on the line after the words.
        index = at + (passage.lines[at].endswith(b"Caused by:") and at + 1 < len(passage.lines))
        while index + 1 < len(passage.lines) and _NUMBERED.match(passage.lines[index + 1]):
            index += 1
        rating, so_far = passage.rating(index), passage.rating(best)
        says_little = rating and (rating.wrapper or rating.at_most < rating.rule.weight)
        if not says_little and not (so_far and so_far.names_a_fault):
            best = index
    return best
