"""Tells which of the exceptions of a launch's ranks are faults of their own."""

import re
from collections.abc import Sequence

from bot.logs.fault_words import OF_ANOTHER_PROCESS

FOLLOWS = 2  # the remoteness of an error that only tells of another process

_MOST_FAULTS = 4
_FOLLOWS = re.compile(OF_ANOTHER_PROCESS)
# What a rank raises when another has died, when its launcher stops it, or around a worker's error.
_MAY_FOLLOW = re.compile(
    r"[NR]CCL|nccl\w+Error|EOFError|Interrupt|ChildProcess|Caught \w+ in |in a subprocess"
    r"|(?i:gloo|socket|connection|barrier|timed? ?out|cancell?ed|worker (?:\(pid|died))"
)
# A device that is full or has faulted fails whichever call each rank makes next.
_OF_A_DEVICE = re.compile(r"\b(?:CUDA|HIP)\b")
_VALUE = re.compile(r"['\"(\[]")
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z]+(?=[:,]?(?:\s|$))")
_WORDS_COMPARED = 2


def remoteness(error: str) -> int:
    """0 for an error of the process itself, 1 if it may follow from another's, or `FOLLOWS`."""
    return FOLLOWS if _FOLLOWS.search(error) else int(bool(_MAY_FOLLOW.search(error)))


def separate_faults(errors: Sequence[str]) -> list[int]:
    """The position of the first error, and of each later one that is another fault."""
    first: dict[tuple[str, ...], int] = {}
    for position, error in enumerate(errors):
        if not position or not remoteness(error):
            first.setdefault(_fault(error), position)
    return list(first.values())[:_MOST_FAULTS]


def _fault(error: str) -> tuple[str, ...]:
    """Its class and first plain words. Each rank has layers, files and values of its own."""
    if _OF_A_DEVICE.search(error):
        return ()
    name, _, message = error.partition(":")
    return name, *_PLAIN_WORD.findall(_VALUE.split(message)[0])[:_WORDS_COMPARED]
