"""Compares the numbers in two errors that have the same words."""

import math
import re

TOLERANCE = 0.02  # by which two measurements of one thing may differ

# The group holds a number that tells what went wrong. The rest are those that tell when and where.
_NUMBER = re.compile(
    r"""
      [^\s'"`(\[=,]* (?: \\ | [^\d\s]/ | /[^\d\s] ) [^\s'"`)\],]*        # a path or a URL
    | \b(?:\d{1,3}\.){3}\d{1,3}\b | :\d[\d:.,]* | \.[a-z]+\([\d,]+\)     # an address, or a line
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | (?: \b(?:\d{4}[-/])?\d\d[-/]\d\d[T\ ] | \b[a-z]{3}\ +\d\d?\  )? \d+:\d\d[\d:.,]*
    | \b\d{4}-\d\d-\d\d                                                  # a time, or a day
    | \[[\d\s%/]+\](?=[:\ ]\ ?[a-z]) | ==\d+== | ^\#\d+\ [\d.]+ | ^\d+/\d+  # a line's label
    | (?<![a-z]) (?: rank|pid|tid|process|thread|port|device|gpu|node|worker|line|column|seed|id
                   | job|attempt|seqnum|timeout(?:\(\w+\))? ) s?
      [\s=:\#(\['"]{0,3} \d[\d.]*(?:,\ ?\d+)*                            # a number that names
    | ['"], \ \d{4,5}\)                                                  # a host with its port
    | \d[\d.]* \ ? (?:[KMGT]i?B|bytes|[mnu]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|[hm])(?![a-z])
    | \b(?:0x[0-9a-f]+ | (?=\d*[a-f])[0-9a-f]{7,} | \d{10,})\b           # a pointer, a hash, an id
    | [a-z_] (?:\w|-(?=\w))*                                             # a name
    | ( -?\d+ (?:\.\d+)* (?:e[-+]?\d+)? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OF_A_TIME = re.compile(r"(?i)elapsed|duration|latency|\btook\b|(?<![a-z])time(?![a-z])|perf_count")
_PINNED = re.compile(r"(?i)\w[=<>~]=\d|version")


def same_values(ours: str, theirs: str, statement: str = "") -> bool:
    """Whether the numbers agree, but for times, sizes, ranks, addresses and the like.

    `statement` is the code that failed, which may show that a bare number is a time.
    """
    one, other = ([n for n in _NUMBER.findall(error) if n] for error in (ours, theirs))
    if any(error.endswith(("...", "…")) for error in (ours, theirs)):
        shared = max(min(len(one), len(other)) - 1, 0)  # the last may have lost digits
        one, other = one[:shared], other[:shared]
    tolerance = 0 if _PINNED.search(ours) else TOLERANCE
    if _OF_A_TIME.search(f"{ours} {statement}"):
        tolerance = math.inf
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(_is_close(a, b, tolerance) for a, b in pairs)


def _is_close(one: str, other: str, tolerance: float) -> bool:
    """Only numbers with a fraction are measurements."""
    if one == other or not tolerance or one.count(".") != 1 or other.count(".") != 1:
        return one == other
    return math.isclose(float(one), float(other), rel_tol=tolerance)
