"""Boils a pattern down to the fixed text that it requires, to find lines worth reading fast.

Searching a log for all the patterns at once builds an automaton too large to keep, which makes
RE2 crawl. A prefilter may let too many lines through; it must never hold back one that matches.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from bot.logs.patterns import either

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
_KEEPS_ITS_GROUP = re.compile(rb"\(\?[a-zA-Z-]+\)|\\Q")  # a flag or a quote reaches past a `|`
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


def any_of(patterns: Iterable[bytes]) -> bytes:
    """One prefilter for all the patterns.

    RE2 joins neighbouring alternatives that begin alike, and then builds its automaton several
    times as quickly. So the alternatives are taken out of their groups and sorted.
    """
    anchored, others = [], []
    for one in sorted({one for each in patterns for one in _branches(either([prefilter(each)]))}):
        if one.startswith(_START) and not _REPEAT.match(one, len(_START)):
            anchored.append(one.removeprefix(_START))
        else:
            others.append(one)
    return either([*others, b"%b(?:%b)" % (_START, either(anchored))] if anchored else others)


def _branches(pattern: bytes) -> list[bytes]:
    """The alternatives in a pattern that is one plain group, or else the pattern."""
    tokens = TOKEN.findall(pattern) if pattern.startswith(b"(?:") else []
    if not tokens or tokens.count(b")") > _MAX_GROUPS or _KEEPS_ITS_GROUP.search(pattern):
        return [pattern]
    branches, depth = [b""], 1
    for token in tokens[1:]:
        if not depth:
            return [pattern]
        depth += token.startswith(b"(") - (token == b")")
        if depth == 1 and token == b"|":
            branches.append(b"")
        elif depth:
            branches[-1] += token
    return [one for branch in branches for one in _branches(branch)]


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
