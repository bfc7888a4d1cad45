"""Picks the line or two that complete a cause, such as the values that an assertion compared."""

import re
from collections.abc import Iterator
from itertools import islice

from bot.logs.diagnosis.candidates import Candidate
from bot.logs.diagnosis.excerpt import EXCERPT_WIDTH
from bot.logs.diagnosis.messages import goes_on
from bot.logs.diagnosis.passage import Passage
from bot.logs.lines import ERROR, safe_text, without_labels
from bot.logs.patterns import regex

USUAL_LINES = 2
MAX_LINES = 4  # GoogleTest needs four to show two expressions and their values

_ONLY_A_PLACE = re.compile(rb": Failure$")
_NEXT_REPORT = re.compile(rb"Traceback \(most|\[  FAILED  \]|\[(?:PASS|FAIL)\]|Start +\d+: ")
_TEXT = re.compile(rb"\w")


def context_lines(candidate: Candidate) -> tuple[str, ...]:
    """The lines that complete the cause, as they are shown."""
    lines = (candidate.passage.lines[place] for place in context_places(candidate))
    return tuple(safe_text(without_labels(x.removeprefix(ERROR)), EXCERPT_WIDTH) for x in lines)


def context_places(candidate: Candidate) -> list[int]:
    """In the order of the log. The rules' `context` comes first in the choice."""
    passage, index = candidate.passage, candidate.index
    if _ONLY_A_PLACE.search(candidate.message):
        places = list(islice(_continuation(passage, index, is_heading=True), MAX_LINES + 1))
        places = places[-MAX_LINES:] if places and _is_heading(passage, places[0]) else places
        places = places[:MAX_LINES]
    else:
        is_unfinished = _is_heading(passage, index) or _is_wrapped(candidate)
        places = list(_named_by_rules(candidate)) or [
            *islice(_continuation(passage, index, is_heading=is_unfinished), 2)
        ]
        origin = passage.rating(candidate.origin)
        if origin and origin.kind and b"Traceback (most" not in passage.lines[candidate.origin]:
            places.append(candidate.origin)
        places = [place for place in dict.fromkeys(places) if place != index][:USUAL_LINES]
    return sorted(places)


def _named_by_rules(candidate: Candidate) -> Iterator[int]:
    """The nearest line for each `context` pattern of the rules that led to the cause."""
    passage = candidate.passage
    for rule in (rule for rating in candidate.ratings for rule in rating.context_rules):
        near = passage.around(candidate.index, rule.within, rule.within)
        found = (passage.find(regex(pattern), near) for pattern in rule.context)
        yield from (place for place in found if place is not None)


def _is_heading(passage: Passage, index: int) -> bool:
    return goes_on(passage.message(index))


def _is_wrapped(candidate: Candidate) -> bool:
    """Whether the line begins a paragraph that is indented under its heading, as CMake's are."""
    passage, index, heading = candidate.passage, candidate.index, candidate.origin
    if not (heading < index < len(passage.lines) - 1 and passage.message(heading).endswith(b":")):
        return False
    is_aligned = passage.column(heading) < passage.column(index) == passage.column(index + 1)
    is_traceback = b"Traceback (most" in passage.lines[heading]
    return is_aligned and not is_traceback and not candidate.message.endswith((b".", b"!", b"?"))


def _continuation(passage: Passage, index: int, *, is_heading: bool) -> Iterator[int]:
    """The lines that carry a message on: those under a heading, or indented further than it."""
    least_column = passage.column(index) + (not is_heading)
    begun = False
    for place in passage.below(index, 2 * MAX_LINES):
        if not passage.message(place):
            if begun or not is_heading:
                return
            continue
        if _NEXT_REPORT.match(passage.message(place)):
            return
        rating = passage.rating(place)
        is_noise = rating and rating.at_most < 30  # a stack frame, source code or a summary
        if passage.column(place) < least_column or (is_noise and _has_words(passage, place)):
            return
        if _TEXT.search(passage.message(place)):
            begun = True
            yield place


def _has_words(passage: Passage, index: int) -> bool:
    return bool(re.search(rb"[A-Za-z]", passage.message(index)))
