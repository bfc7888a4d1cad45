"""Narrows a long list by words, and splits it into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Paging:
    number: int  # of the page that is shown, from 1
    size: int
    total: int

    @property
    def skipped(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.skipped + self.size, self.total)

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.skipped : self.end]


def paging(asked: str, size: int, total: int) -> Paging:
    """The page that a URL asks for, or the nearest that exists: a list may have shrunk since."""
    number = int(asked[:9]) if asked.isdecimal() else 1
    return Paging(max(1, min(number, ceil(total / size))), size, total)


def has_words(text: str, words: str) -> bool:
    """Whether the text has each of the words, in any order and letter case."""
    folded = text.casefold()
    return all(word in folded for word in words.casefold().split())
