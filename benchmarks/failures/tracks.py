"""What an observer can conclude from the results of one test, or one job, in one leg.

Where the rules leave room, there are two questions: what it may conclude, and what it must.
"""

from dataclasses import dataclass, field
from itertools import groupby, takewhile

from benchmarks.failures.history import Trouble

WINDOW, CHANCE, ALWAYS_A_BREAKAGE = 30, 0.01, 7


@dataclass(frozen=True)
class Result:
    night: int
    trouble: Trouble | None = None
    plain: bool = True  # False if an observer may overlook it, as in a green job's log.

    @property
    def error(self) -> str | None:
        """The error that stood when the night was over."""
        return self.trouble.error if self.trouble and not self.trouble.undone_by else None


@dataclass
class Track:
    results: list[Result] = field(default_factory=list)  # A night that hid it has none.
    renamed_on: int = 0  # The last night on which it took a new name with no failure to link them.

    @property
    def error(self) -> str | None:
        return self.results[-1].error if self.results else None

    @property
    def streak(self) -> list[Result]:
        """The unbroken failures with the present error, oldest first."""
        same = takewhile(lambda result: result.error == self.error, reversed(self.results))
        return list(same)[::-1] if self.error else []

    def recent(self, night: int) -> list[Result]:
        return [result for result in self.results if result.night > night - WINDOW]

    def plainly_recent(self, night: int) -> list[Result]:
        return [r for r in self.recent(night) if r.plain and r.night >= self.renamed_on]

    def may_be_flaky(self, error: str, night: int) -> bool:
        """Evidence counts here if it was recent as the streak began."""
        results = self.recent(min([night, *(result.night for result in self.streak)]) - 1)
        return _flakes(results, error) or self.may_vary(night)

    def must_be_flaky(self, error: str, night: int) -> bool:
        """Tonight's re-run is no evidence, since the bot looks before it too."""
        results = [r for r in self.plainly_recent(night) if r.night < night or r.error]
        return _flakes(results, error) or _varies([r for r in results if r.night < night])

    def may_vary(self, night: int) -> bool:
        """A failure that began tonight may yet be gone by the next run, and so counts."""
        return _varies([*self.recent(night - 1), Result(night + 1)])

    def may_be_broken(self, night: int) -> bool:
        """Whether the streak is too long for a flake, by the boldest reading of the rule."""
        length, (failed, runs) = len(self.streak), self._before_the_streak()
        if self.may_vary(night) and length > 1:
            return True
        return length >= ALWAYS_A_BREAKAGE or (
            length > 1 and (failed / (runs + 1)) ** length < CHANCE
        )

    def must_be_broken(self, night: int, flaky_tests: int) -> bool:
        """The same by the most careful reading: a higher rate, and the first failure is free."""
        length, (failed, runs) = len(self.streak), self._before_the_streak()
        if not _flakes(self.recent(self.streak[0].night - 1), self.error):
            return length > 1 or not self.may_vary(night)
        chance = ((failed + 1) / (runs + 2)) ** (length - 1)
        return length >= ALWAYS_A_BREAKAGE or chance < CHANCE / max(1, flaky_tests)

    def _before_the_streak(self) -> tuple[int, int]:
        """In how many of the runs just before the streak it had trouble, and how many there are."""
        start = self.streak[0].night if self.streak else 0
        before = [result for result in self.recent(start - 1) if result.night < start]
        return sum(bool(result.trouble) for result in before), len(before)


def _flakes(results: list[Result], error: str | None) -> bool:
    """It passed on a second try, or it came back twice."""
    undone = any(r.trouble and r.trouble.undone_by and r.trouble.error == error for r in results)
    return undone or [found for found, _ in groupby(r.error for r in results)].count(error) >= 3


def _varies(results: list[Result]) -> bool:
    """It failed with three different errors, each gone by the next run."""
    streaks = [(error, len(list(same))) for error, same in groupby(r.error for r in results)]
    return len({error for error, length in streaks[:-1] if error and length == 1}) >= 3
