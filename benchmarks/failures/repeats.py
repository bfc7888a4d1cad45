"""Counts how often a flake is taken for repeated breakages, and the other way round.

Both are one test with one error that comes and goes in 30 nights, each of which has commits. Only
the lengths of the bouts and the suspects tell them apart, so some of each are bound to be mistaken.
"""

import argparse
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.failures.account import account
from bot.failures.flakiness import RETURNS
from tests.failures.histories import in_hand, written

NIGHTS = 30
FLAKY_NIGHTS = 8
LONGEST_BREAKAGE = 5  # nights


@dataclass(frozen=True)
class Month:
    nights: str  # `A` fails and `.` passes
    suspects: frozenset[int]  # the nights whose commits hold a strong suspect, counted from 0


def flake(chance: random.Random) -> Month:
    failing = chance.sample(range(NIGHTS), FLAKY_NIGHTS)
    nights = "".join("A" if night in failing else "." for night in range(NIGHTS))
    return Month(nights, _by_chance(chance, chance.choice([0.1, 0.2, 0.3])))


def breakages(chance: random.Random) -> Month:
    """Three or four, whose culprits are no suspects."""
    count, nights = chance.choice([3, 4]), ""
    while len(_starts(nights)) != count:
        starts = chance.sample(range(1, NIGHTS - 1), count)
        bouts = [range(start, start + chance.randint(1, LONGEST_BREAKAGE)) for start in starts]
        nights = "".join("A" if any(n in bout for bout in bouts) else "." for n in range(NIGHTS))
    return Month(nights, _by_chance(chance, 0.1))


def breakages_with_suspects(chance: random.Random) -> Month:
    month = breakages(chance)
    return replace(month, suspects=month.suspects.union(_starts(month.nights)))


def called_broken(month: Month) -> list[bool]:
    """For each bout from the third on, whether it was called a breakage on one of its nights."""
    whole = in_hand(
        written(month.nights),
        has_suspect=lambda good, bad, *_: (
            not month.suspects.isdisjoint(range(good.number, bad.number))
        ),
    )

    def is_broken(night: int) -> bool:
        so_far = replace(whole, attempts=whole.attempts[: night + 1], deciding=night + 1)
        return account("nightly", so_far)[0].status != "flaky"

    bouts = list(re.finditer("A+", month.nights))[RETURNS:]
    return [any(map(is_broken, range(*bout.span()))) for bout in bouts]


def _starts(nights: str) -> list[int]:
    return [bout.start() for bout in re.finditer("A+", nights)]


def _by_chance(chance: random.Random, rate: float) -> frozenset[int]:
    return frozenset(night for night in range(NIGHTS) if chance.random() < rate)


KINDS: dict[str, Callable[[random.Random], Month]] = {
    f"A flake on {FLAKY_NIGHTS} nights": flake,
    "Breakages by suspect commits": breakages_with_suspects,
    "Breakages with no suspect": breakages,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.failures.repeats", description=__doc__)
    parser.add_argument("--months", type=int, default=1000)
    seeds = range(parser.parse_args().months)
    print("| | Later bouts | Called a breakage | Months with such a call |\n|---|---|---|---|")
    for title, make in KINDS.items():
        months = [called_broken(make(random.Random(seed))) for seed in seeds]
        bouts = [bout for month in months for bout in month]
        shares = f"{sum(bouts) / len(bouts):.1%} | {sum(map(any, months)) / len(months):.1%}"
        print(f"| {title} | {len(bouts):,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
