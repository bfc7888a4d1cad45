"""Boils a pattern down to the fixed text that it requires, to find lines worth reading fast.

Searching a log for all the patterns at once builds an automaton too large to keep, which makes
RE2 crawl. A prefilter may let too many lines through; it must never hold back one that matches.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

TOKEN = re.compile(
    rb"""\\Q.*?(?:\\E|$) | \\[pPx]\{\^?\w+\} | \\x\w\w | \\[pP]\w | \\[0-7]{1,3} | \\.
    | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]
    | \(\?P?<\w+> | \(\?[a-zA-Z-]*[:)]
    | (?:[*+?]|\{\d+(?:,\d*)?\})\??
    | [\w :=,-]+ (?![*+?{])      # plain text, but for a last character that is repeated
    | .""",
    re.VERBOSE | re.DOTALL,
)
_REPEAT = re.compile(rb"[*+?]|\{\d")
_OPTIONAL = re.compile(rb"[*?]|\{0")
_LETTER = re.compile(rb"[^.]|\\\W")
_TEXT = re.compile(rb"[\w :=,-]+")
_CASELESS = re.compile(rb"\(\?[a-zA-Z]*i")
_NARROW = (b" ", rb"\d", rb"\s")  # repeats of these keep the automaton small
_ENOUGH = 3  # fewer fixed characters than this are on too many lines
_MAX_GROUPS = 100  # with more, they might nest too deep to recurse into
# A raw line has a time and labels before its start, and may have spaces after its end.
_START, _END = rb"(?:^|[\s\]:>)\x82\xbf])", rb"(?:\s*$)"
_ANCHORS = {b"^": _START, rb"\A": _START, b"$": _END, rb"\z": _END}


class _Part(NamedTuple):
    """Text that one piece of a pattern requires."""

    pattern: bytes = b""
    letters: int = 0  # fixed characters, in its shortest alternative
    whole: bool = False  # the piece matches no more than this, so its neighbours touch it


@cache
def prefilter(pattern: bytes) -> bytes:
    """A simpler pattern that matches each raw line whose plain form `pattern` matches."""
    tokens = TOKEN.findall(pattern)
    simple = tokens.count(b")") < _MAX_GROUPS and rb"\Q" not in pattern
    required = _group(iter(tokens)) if simple else _Part()
    if required.letters < _ENOUGH:
        return b"".join(_ANCHORS.get(token, token) for token in tokens)
    return b"(?i:%b)" % required.pattern if _CASELESS.search(pattern) else required.pattern


def _group(tokens: Iterator[bytes]) -> _Part:
    branches: list[list[_Part]] = [[]]
    for token in tokens:
        parts = branches[-1]
        if token == b")":
            break
        if token == b"|":
            branches.append([])
        elif not _REPEAT.match(token):
            parts.append(_atom(token, tokens))
        elif parts:
            parts += _repeated(parts.pop(), token)
    best = [_longest_run(parts) for parts in branches]
    return _Part(
        pattern=b"(?:%b)" % b"|".join(part.pattern for part in best),
        letters=min(part.letters for part in best),
        whole=all(part.whole for parts in branches for part in parts),
    )


def _atom(token: bytes, tokens: Iterator[bytes]) -> _Part:
    if token in _ANCHORS:
        return _Part(_ANCHORS[token], whole=True)
    if token in (rb"\b", rb"\B"):
        return _Part(whole=True)
    if token.startswith(b"("):
        return _Part() if token.endswith(b")") else _group(tokens)
    letters = len(token) if _TEXT.fullmatch(token) else int(bool(_LETTER.fullmatch(token)))
    return _Part(token, letters, whole=True)


def _repeated(part: _Part, times: bytes) -> list[_Part]:
    optional = _OPTIONAL.match(times)
    if part.whole and (times == b"?" or part.pattern in _NARROW):
        return [_Part(b"(?:%b)%b" % (part.pattern, times), 0 if optional else part.letters, True)]
    # Once at the end of what comes before, and once at the start of what follows.
    return [_Part()] if optional else [part, _Part(), part]


def _longest_run(parts: list[_Part]) -> _Part:
    runs: list[_Part] = []
    for whole, group in groupby(parts, key=lambda part: part.whole):
        run = list(group)
        joined = _Part(b"".join(part.pattern for part in run), sum(part.letters for part in run))
        runs += [joined] if whole else run
    return max(runs, key=lambda run: run.letters, default=_Part())
