"""Text with holes for the parts that cannot be known, and whether two such texts can be equal.

A hole is a Unicode noncharacter, so such text is joined and formatted like any other.
"""

import re

ANY = "\ufdd0"  # any text, or none
_CHAR = "\ufdd1"
_HEX = "\ufdd2"
_DIGIT = "\ufdd3"
_MAYBE_DIGIT = "\ufdd4"
FRESH = "\ufdd5"  # an id that GitHub has yet to hand out

SOME = _CHAR + ANY
NUMBER = _DIGIT + _MAYBE_DIGIT * 8  # too short to be a commit
SHA = _HEX * 40

_HOLES = re.compile(f"[{ANY}-{FRESH}]+")
_DIGITS = "0123456789" + _DIGIT + _MAYBE_DIGIT
_FITS = {_DIGIT: _DIGITS, _MAYBE_DIGIT: _DIGITS, _HEX: _DIGITS + "abcdef" + _HEX}


def has_holes(text: str) -> bool:
    return bool(_HOLES.search(text))


def known_length(text: str) -> int:
    return len(_HOLES.sub("", text))


def show(text: str) -> str:
    return _HOLES.sub("*", text)


def can_equal(left: str, right: str) -> bool:
    """Whether the holes can be filled so that the two texts are the same.

    It walks both in step and visits each pair of positions once, so nothing backtracks.
    """
    if not has_holes(left + right):
        return left == right
    pending = [(0, 0)]
    seen = set(pending)
    while pending:
        i, j = pending.pop()
        a, b = left[i : i + 1], right[j : j + 1]
        if not a and not b:
            return True
        moves = set()
        if a in (ANY, _MAYBE_DIGIT):
            moves.add((i + 1, j))
        if b in (ANY, _MAYBE_DIGIT):
            moves.add((i, j + 1))
        if a and b and (_fits(a, b) or _fits(b, a)):
            moves.add((i + (a != ANY), j + (b != ANY)))
        pending += moves - seen
        seen |= moves
    return False


def _fits(hole: str, char: str) -> bool:
    return hole in (char, ANY, _CHAR) or char in _FITS.get(hole, "")
