"""Scores texts by the words that they share with a query, with Okapi BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

_K1 = 1.2  # how soon a repeated word stops counting; this is the usual value


class Bm25:
    """An index of texts, each given as its words under a key.

    A text is not marked down for its length, since a larger commit has more ways to break things.
    """

    def __init__(self, texts: Mapping[str, list[str]]) -> None:
        self._count = len(texts)
        self._weights: dict[str, dict[str, float]] = defaultdict(dict)  # by word, and then by key
        for key, words in texts.items():
            for word, times in Counter(words).items():
                self._weights[word][key] = times * (_K1 + 1) / (times + _K1)

    def rarity(self, texts: int) -> float:
        """What something is worth that only so many of the texts have."""
        return math.log(1 + (self._count - texts + 0.5) / (texts + 0.5))

    def matches(self, query: Iterable[str]) -> dict[str, dict[str, float]]:
        """For each text that has words of the query, what each of them adds to its score."""
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for word in dict.fromkeys(query):
            having = self._weights.get(word, {})
            rarity = self.rarity(len(having))
            for key, weight in having.items():
                found[key][word] = rarity * weight
        return found
