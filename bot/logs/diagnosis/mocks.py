"""Tells an error that a test's mock raised, which no retry will mend, from a real one."""

import re

from bot.logs.diagnosis.candidates import Candidate
from bot.logs.diagnosis.passage import Passage

_FRAME_OF_A_MOCK = re.compile(
    rb"""\b (?: (?:unittest|mock)[/\\]mock | responses[/\\]__init__
              | (?:respx|requests_mock|pytest_httpx|aioresponses)[/\\]\w+ ) \.py
        (?: ",\ line\ \d+ | :\d+:\ in\  | :\d+:\ (?P<raised>[\w.]+) )""",
    re.VERBOSE,
)
_LINES_OF_LOCALS = 40  # which pytest may print between an error and its place


def is_mocked(candidate: Candidate) -> bool:
    """Whether the line has the words of an exception whose last frame is in a mocking library."""
    passage = candidate.passage
    frames = (at for at, line in enumerate(passage.lines) if _FRAME_OF_A_MOCK.search(line))
    errors = (passage.message(at) for frame in frames for at in _raised_by(passage, frame))
    return any((error.partition(b": ")[2] or error) in candidate.line for error in errors)


def _raised_by(passage: Passage, frame: int) -> list[int]:
    """The place of the transient error that this frame raised, if it raised one."""
    found = _FRAME_OF_A_MOCK.search(passage.lines[frame])
    if found and (name := found["raised"]):  # pytest's long form names the place after the error
        above = passage.above(frame, _LINES_OF_LOCALS)
        places = [at for at in above if passage.message(at).partition(b":")[0].endswith(name)][:1]
    else:  # the frame's code comes first, and may be underlined
        places = [at for at in passage.below(frame, 3) if passage.message(at).strip(b"^~ ")][:2]
        places = places[1:] if places and passage.message(places[0]).startswith(b"raise ") else []
    return [at for at in places if (rating := passage.rating(at)) and rating.transient]
