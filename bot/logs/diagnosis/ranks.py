"""Chooses among the exceptions of a launch's ranks, whichever of them was printed last."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.logs import fault_words
from bot.logs.diagnosis.candidates import Candidate, follow_from
from bot.logs.diagnosis.caught import is_played_down
from bot.logs.diagnosis.exception_chains import last_exception
from bot.logs.diagnosis.other_processes import CHATTER, EXCEPTION, OF_A_RANK, WAITED_FOR_A_RANK
from bot.logs.diagnosis.passage import Passage
from bot.logs.diagnosis.scanner import StepScanner
from bot.logs.diagnosis.signature import steady_words
from bot.logs.rank_errors import FOLLOWS, remoteness, separate_faults

_SIGHT = 2000  # lines
_MOST_BETWEEN = 8  # lines of other output between two ranks that have no labels
_MOST_FOLLOWED = 16  # different exceptions
_OUTSIDE = re.compile(
    rb"ChildFailedError|\b(?:PASSED|FAILED)\b|^(?:___|===)|^srun: error|^mpirun detected"
    rb"|exits with return code|%b|%b" % (WAITED_FOR_A_RANK.pattern, fault_words.GOES_ON.encode())
)
_TRACEBACK = b"Traceback (most recent call last)"
_FRAME = re.compile(rb'File "(.+)", line \d+, in (.+)')
_NO_OUTPUT = re.compile(rb'^\s|File "|^[^A-Za-z]*$')


def among_ranks(scanner: StepScanner, found: Candidate) -> Candidate:
    """The gravest exception that ended a rank of the same launch, or the first in the alphabet."""
    return replace(min(_of_the_launch(scanner, found), key=_order), score=found.score)


def of_all_ranks(scanner: StepScanner, found: Candidate) -> list[Candidate]:
    """One exception for each fault of the same launch, without those that follow from another."""
    ranks = [one for one in _of_the_launch(scanner, found) if not one.is_wrapper]
    ranks = sorted((one for one in ranks if remoteness(_text(one)) < FOLLOWS), key=_order)
    return [ranks[position] for position in separate_faults([*map(_text, ranks)])]


def _of_the_launch(scanner: StepScanner, found: Candidate) -> list[Candidate]:
    passage = found.passage
    own = next((n for n in (found.index, found.origin) if _is_exception(passage, n)), None)
    if own is None or found.is_by_users_rule or WAITED_FOR_A_RANK.search(passage.lines[own]):
        return [found]
    if any(rating.kind == "test" for rating in found.ratings):
        return [found]
    own = last_exception(passage, own)
    sides = (passage.above(own, _SIGHT), passage.below(own, _SIGHT))
    places = {_words(passage, n): n for side in sides for n in _other_ranks(passage, own, side)}
    others = (
        follow_from(scanner, Candidate(passage, place, place, found.score, (rating,)))
        for _, place in sorted(places.items())[:_MOST_FOLLOWED]
        if (rating := passage.rating(place))
    )
    return [found, *others]


def _other_ranks(passage: Passage, own: int, side: range) -> Iterator[int]:
    """Exceptions with a rank's label, or of the same program with little output between."""
    lines, between = passage.lines, 0
    is_labelled = OF_A_RANK.search(lines[own])
    program = None if is_labelled else _program(passage, own)
    for place in side if is_labelled or program else ():
        if _OUTSIDE.search(lines[place]) or (between > _MOST_BETWEEN and not is_labelled):
            return
        if not _is_exception(passage, place):
            is_quiet = _NO_OUTPUT.search(lines[place]) or CHATTER.search(lines[place])
            between += not (is_quiet or _FRAME.search(lines[place - 1]))
        elif OF_A_RANK.search(lines[place]) if is_labelled else _program(passage, place) == program:
            between = 0
            yield place


def _program(passage: Passage, index: int) -> tuple[bytes, ...] | None:
    """The file and the function in which an exception's traceback begins, unless it was excused."""
    start = next((n for n in passage.above(index, _SIGHT) if _TRACEBACK in passage.lines[n]), None)
    if start is None or is_played_down(passage, start):
        return None
    frame = _FRAME.search(passage.lines[start + 1])
    return frame.groups() if frame else None


def _is_exception(passage: Passage, index: int) -> bool:
    line = passage.lines[index]
    return (b"Error" in line or b"Exception" in line) and bool(
        EXCEPTION.match(passage.message(index))
    )


def _words(passage: Passage, index: int) -> str:
    return steady_words(passage.message(index)[:500].decode(errors="replace"))


def _text(one: Candidate) -> str:
    return one.message[:1000].decode(errors="replace")


def _order(one: Candidate) -> tuple[int, int, str]:
    rating = one.passage.rating(one.index)
    weight = min(rating.weight, rating.at_most) if rating else 0
    return remoteness(_text(one)), -weight, _words(one.passage, one.index)
