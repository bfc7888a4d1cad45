"""Splits names, paths and prose into words that can be compared."""

import re
from functools import lru_cache
from itertools import pairwise

_NAME = re.compile(r"[^\W_]+(?:[-_]+[^\W_]+)*")
# A number stays with its prefix, as in `fp8` and `gfx942`.
_PART = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+)\d*")
_TEST_WORDS = frozenset({"test", "tests", "unittest", "unittests", "spec", "bench", "benchmark"})
# English, and what any failure, commit or source tree says. A short range may have such a word
# only once, but that does not make it rare.
_COMMON_WORDS = """
    a about after all also an and any are as at be been before but by can cannot could did do does
    for from get got had has have if in into is it its may more must new no not now of on one only
    or other out same should so some such than that the then there this to too two under up use
    used uses using via was we were when where which while will with without you your
    actual add added adds assert assertion bug call change code error errors exception exit
    expected fail failed failure false file files fix fixed fixes found last line main make merge
    most none note please process pull recent remove request result return self support traceback
    true update value warning completed
    cc cpp csrc cu cxx hpp include lib py src ci job nightly run
"""
_COMMON = _TEST_WORDS | frozenset(_COMMON_WORDS.split())


def words(text: str) -> list[str]:
    """The words of a text in lower case, without the common ones. Names are split into parts.

    Neighbours in one name also count joined, so `all_reduce` meets `allreduce` and `AllReduce`.
    """
    return [word for name in _NAME.findall(text) for word in _words_of_name(name)]


@lru_cache(20_000)
def topic(name: str) -> str:
    """What a file, class or test is about: `test_ring_buffer` and `RingBuffer` give the same."""
    parts = _parts(name)
    return "" if _COMMON.issuperset(parts) else "".join(parts)


@lru_cache(20_000)
def _words_of_name(name: str) -> tuple[str, ...]:
    parts = _parts(name)
    joined = ("".join(pair) for pair in pairwise(parts) if not _COMMON.issuperset(pair))
    return (*(part for part in parts if len(part) > 1 and part not in _COMMON), *joined)


def _parts(name: str) -> list[str]:
    return [part for part in map(str.lower, _PART.findall(name)) if part not in _TEST_WORDS]
