"""Splits names, paths and prose into words that can be compared, and tells kinds of file apart."""

import re
from functools import lru_cache
from itertools import pairwise

_NAME = re.compile(r"[^\W_]+(?:[-_]+[^\W_]+)*")
# A number stays with a short prefix, as in `fp8` and `gfx942`.
_PART = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+)\d*")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ers?|ed|ies|es|(?<!s)s|[ey])$")
_TEST_WORDS = frozenset({"test", "tests", "unittest", "unittests", "spec", "bench", "benchmark"})
# English, and what any failure, commit or source tree says.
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
# Words of any program. A small range may have one only once, but that does not make it rare.
_PLAIN_WORDS = """
    arg args argument base basic block build case check class command config const context create
    current data default define directory element enable entry enum function handle index info init
    input instance int internal invalid item key level library line list load local match member
    message method mode model module name namespace number object op open operation option output
    package parameter path point python range read reference set shared simple single size source
    start state status string struct system target time tool type unit util valid version work write
"""
_COMMON = _TEST_WORDS | frozenset(_COMMON_WORDS.split())

_DOCUMENT = re.compile(
    r"\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg|pdf)$|^(?:docs?|documentation)/"
    r"|(?:^|/)(?:LICENSE|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|README|(?:CODE)?OWNERS)(?:\.txt)?$"
    r"|(?:^|/)\.(?:gitignore|mailmap)$"
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:unit|_*)tests?_*/|test_)|(?:[_.-](?:unit)?tests?|[_.]spec|Tests?)\.\w+$"
)
_SHARED_BY_TESTS = re.compile(r"(?i)conftest|util|helper|common|fixture|runner|CMakeLists|BUILD")


def terms(text: str) -> dict[str, str]:
    """The telling words of a text, each under the form in which it is compared.

    Neighbours in one name also count joined, so `all_reduce` meets `allreduce` and `AllReduce`.
    """
    return dict(term for name in _NAME.findall(text) for term in _terms_of_name(name))


def phrases(text: str) -> dict[str, str]:
    """Neighbouring words of prose, joined so that "ring buffer" meets `RingBuffer`."""
    return {
        _stem((first + second).lower()): f"{first} {second}"
        for first, second in pairwise(_PART.findall(text))
        if first.lower() not in _COMMON and second.lower() not in _COMMON
    }


def is_plain(term: str) -> bool:
    """Whether a term is so short, or so usual in programs, that sharing it says little."""
    return term in _PLAIN or len(term) < 3


@lru_cache(20_000)
def topic(name: str) -> str:
    """What a file, class or test is about: `test_ring_buffer` and `RingBuffer` give the same."""
    parts = [part for part in map(str.lower, _PART.findall(name)) if part not in _TEST_WORDS]
    return "" if _COMMON.issuperset(parts) else _stem("".join(parts))


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


def is_test(path: str) -> bool:
    """Whether a file holds tests of its own, as opposed to code that many tests run."""
    return bool(_TEST_FILE.search(path)) and not _SHARED_BY_TESTS.search(path.rpartition("/")[2])


@lru_cache(20_000)
def _terms_of_name(name: str) -> tuple[tuple[str, str], ...]:
    parts = [part.lower() for part in _PART.findall(name)]
    words = [*parts, *(part.rstrip("0123456789") for part in parts)]
    words += [word[3:] for word in words if word.startswith("lib") and word[:6] != "librar"]
    found = {_stem(word): word for word in words if len(word) > 1 and word not in _COMMON}
    for first, second in pairwise(_PART.finditer(name)):
        pair = first[0].lower(), second[0].lower()
        if _TEST_WORDS.isdisjoint(pair) and not _COMMON.issuperset(pair):
            found.setdefault(_stem("".join(pair)), name[first.start() : second.end()])
    return tuple(found.items())


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


_PLAIN = frozenset(map(_stem, _PLAIN_WORDS.split()))
