"""Finds the failing tests that people's issues name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from bot.decisions.records import Offer
from bot.logs.tests.names import last_title
from bot.logs.tests.records import same_test

_TELLING_LENGTH = 8  # a shorter title, like `works`, names a test only beside its file or suite
_WORD = re.compile(r"\w+")


def offers_from(tests: Mapping[str, str], issues: Iterable[tuple[int, str]]) -> list[Offer]:
    """An offer for each issue that is the first to name some of these tests, given by id."""
    by_word: dict[str, dict[str, str]] = defaultdict(dict)
    for failure_id, test in tests.items():
        by_word[max(_WORD.findall(last_title(test)), key=len, default="")][failure_id] = test
    offers = []
    for number, text in issues:
        words = by_word.keys() & set(_WORD.findall(text))
        named = [(w, id_) for w in words for id_, test in by_word[w].items() if names(text, test)]
        for word, failure_id in named:
            del by_word[word][failure_id]
        offers += [Offer(number, tuple(sorted(id_ for _, id_ in named)))] if named else []
    return offers


def names(text: str, test: str) -> bool:
    """Whether the text names the test, and not just a namesake in another file or suite."""
    title, whole = last_title(test), same_test(test)
    for found in re.finditer(rf"(?<!\w){re.escape(title)}(?!\w)", text):
        before = text[max(found.start() - 200, 0) : found.start()]
        place = re.search(r"[\w/:.-]*\w(?:::|\.)$", before)
        if place and _last_part(place[0]) in _WORD.findall(whole):
            return True
        if not place and len(title) >= _TELLING_LENGTH:
            return True
    return test in text


def _last_part(place: str) -> str:
    """The file or suite just before a title: `test_ring` of `tests/test_ring.py::`."""
    return str(_WORD.findall(same_test(f"{place}x"))[-2:][0])
