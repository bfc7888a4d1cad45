"""The script of a nightly: its tests, and which test or job fails on which night."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

# A leg keeps its key here when its job is renamed. The two shards of OPS are one leg.
UNIT, OPS, MI300, MI355 = "unit", "ops", "gpu (MI300)", "gpu (MI355)"
BUILD, DOCS, LINUX, WINDOWS = "build", "docs", "wheel (linux)", "wheel (windows)"
SUITES = {"unit": (UNIT,), "ops": (OPS,), "gpu": (MI300, MI355)}
STYLES = ("quiet", "verbose", "junit")  # What names the passed tests: nothing, log, report.

EXCEPTIONS = ("KeyError", "TypeError", "ValueError", "NotImplementedError", "AssertionError")
ADJECTIVES = ("stale", "empty", "ragged", "frozen", "sparse", "packed", "nested", "shared", "lazy")
NOUNS = ("cache", "layout", "stride", "bucket", "kernel", "router", "buffer", "graph", "mask")


@dataclass(frozen=True)
class Trouble:
    """One night's failure of a test or a job."""

    error: str
    kind: str
    real: bool = True  # A flake is not real.
    undone_by: Literal["retry", "rerun"] | None = None


@dataclass(frozen=True)
class Test:
    function: str  # It is unique, and so identifies the test under any path or parameter.
    suite: str
    volatile: str | None = None  # A pattern for a parameter that changes from night to night.
    retries: bool = False


@dataclass
class Night:
    number: int
    # By subject and leg. A subject is a test's function or, for a job's own cause, its family.
    troubles: dict[tuple[str, str], Trouble] = field(default_factory=dict)
    wheels: tuple[str, ...] = (LINUX, WINDOWS)
    dead_leg: str | None = None
    stops_early: bool = False  # The shards run with -x.
    reshuffled: bool = False  # Tests move between the shards.
    renamed: str | None = None  # The suite whose job gets a new name.
    moved: str | None = None  # The suite whose files move.
    late_reports: bool = False
    database_lost: bool = False


class History:
    def __init__(self, seed: int, nights: int) -> None:
        self.seed, self.length = seed, nights
        self.style = STYLES[seed % len(STYLES)]
        self.dice = random.Random(seed)
        self.first_start = 1  # The first night on which the bot runs.
        self.tests: list[Test] = []
        self._nights: dict[int, Night] = {}
        self._taken: dict[str, set[int]] = defaultdict(set)
        self._phrases = list(map(" ".join, product(ADJECTIVES, ADJECTIVES, NOUNS, NOUNS)))
        self.dice.shuffle(self._phrases)
        for suite in SUITES:
            for _ in range(12):
                self.new_test(suite)

    def night(self, number: int) -> Night:
        return self._nights.setdefault(number, Night(number))

    def until(self, last: int) -> list[Night]:
        return [self.night(number) for number in range(1, last + 1)]

    def new_test(self, suite: str, volatile: str | None = None, *, retries: bool = False) -> str:
        """Adds a test that has always passed, and returns its function."""
        self.tests.append(Test(f"test_case_{len(self.tests):03}", suite, volatile, retries))
        return self.tests[-1].function

    def new_error(self, prefix: str | None = None) -> str:
        """An error whose words no other has."""
        return f"{prefix or self.dice.choice(EXCEPTIONS)}: the {self._phrases.pop()} is wrong"

    def fail(self, subject: str, leg: str, nights: Iterable[int], trouble: Trouble) -> None:
        for number in nights:
            self.night(number).troubles[subject, leg] = trouble

    def reserve(self, what: str, nights: range) -> bool:
        """Takes something for these nights and one on each side, unless it is taken already."""
        if self._taken[what].intersection(nights):
            return False
        self._taken[what].update(range(nights.start - 1, nights.stop + 1))
        return True


def family(leg: str) -> str:
    """A job's name without its matrix values."""
    return leg.partition(" (")[0]


def is_test(subject: str) -> bool:
    return subject.startswith("test_")


def message(error: str) -> str:
    """The end of an error, by which it is recognized in what the bot writes."""
    return error.rpartition(": ")[2]
