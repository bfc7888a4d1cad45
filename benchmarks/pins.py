"""Plays seeded searches for a pin, and counts their runs and their wrong pull requests.

Usage: python -m benchmarks.pins [--searches 500] [--first-seed 0 ...]

Each search has 1 to 60 moved packages. In half of them the tip has moved since the nightly, so
that the base needs a run of its own. Noise also strikes the nights before the failure, of which a
new watch has seen just one. So many searches are played from each first seed, and pooled. It exits
with 1 if a target is missed.
"""

import argparse
import math
import random
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from bot.experiments.kinds import pin
from bot.experiments.records import Answer, Decision, Experiment, Fix, Sought, Trial
from bot.experiments.targets import are_too_few, comes_and_goes

NOW = datetime(2026, 3, 2, tzinfo=UTC)
MOST_PACKAGES = 60


@dataclass(frozen=True)
class World:
    guilty: int = 1  # how many packages must all be held back; with 0, no pin helps
    error: Literal["silent", "right", "wrong"] = "silent"  # which package the error points to
    noise: float = 0  # how often a run gives the opposite result
    flaky: float = 1  # the share of runs in which the failure shows; below 1 the search is told
    ignored: float = 0  # the share of packages whose pins the workflow ignores
    uninstallable: int = 0  # with the pin of so many innocent packages, the test does not run
    named: bool = False  # a person names the pins, so they are proven as a revert is
    max_runs: int = 12
    nights: int = 14  # for which the watch has seen the test, the first bad one included
    moved: bool | None = None  # whether the tip has moved since the nightly; None for half of them


POINTED = World(error="right", moved=False)
CLEAN = {
    "The error points to the package": POINTED,
    "The same, and the tip has moved": World(error="right", moved=True),
    "The error points to it in a new watch": replace(POINTED, nights=2),
    "It points to none": World(),
    "It points to an innocent one": World(error="wrong"),
    "A guilty pair": World(guilty=2),
    "A guilty pair, `max_runs: 24`": World(guilty=2, max_runs=24),
    "No pin helps": World(guilty=0),
    "One pin in five is ignored": World(ignored=0.2),
    "Every pin is ignored": World(ignored=1),
    "One old version cannot be installed": World(uninstallable=1),
}
NOISY = {
    "10% noise: the error points to the package": World(error="right", noise=0.1),
    "10% noise: it points to none": World(noise=0.1),
    "10% noise: it points to an innocent one": World(error="wrong", noise=0.1),
    "10% noise: the same in a new watch": World(error="wrong", noise=0.1, nights=2),
    "10% noise: a guilty pair": World(guilty=2, noise=0.1),
    "10% noise: a guilty pair, `max_runs: 24`": World(guilty=2, noise=0.1, max_runs=24),
    "10% noise: no pin helps": World(guilty=0, noise=0.1),
    "10% noise: no pin helps, in a new watch": World(guilty=0, noise=0.1, nights=2),
    "10% noise: a person names pins that do not help": World(guilty=0, noise=0.1, named=True),
}
FLAKY = {
    "Flaky in half the runs: the error points to the package": World(error="right", flaky=0.5),
    "Flaky in half the runs: it points to none, `max_runs: 24`": World(flaky=0.5, max_runs=24),
    "Flaky in half the runs: no pin helps": World(guilty=0, flaky=0.5),
}


def play(world: World, count: int, chance: random.Random) -> tuple[str, int]:
    """How a search among so many packages ends, and after how many runs."""
    others = range(1 if world.error == "wrong" else 0, count)
    guilty = {0} if world.error == "right" else set(chance.sample(others, world.guilty))
    ignored = {part for part in range(count) if chance.random() < world.ignored}
    blocking = set(chance.sample(sorted({*range(count)} - guilty), world.uninstallable))
    has_moved = chance.random() < 0.5 if world.moved is None else world.moved
    earlier = ("F" if chance.random() < world.noise else "P" for _ in range(world.nights - 2))
    marks = "".join((*earlier, "PF"))
    terms = Fix(
        "base",
        base_run=None if has_moved else 1,
        asked=("all",) * world.named,
        packages=tuple(map(str, range(count))),
        pointed=world.error != "silent",
    )
    experiment = Experiment(
        *("cli:1", NOW, Sought("test", ""), "", "", 1, count, 1, "branch", "pin"),
        fix=terms,
        max_runs=world.max_runs,
        flaky=world.flaky < 1,
        has_flaked=comes_and_goes(marks),
        has_little_history=are_too_few(marks),
        rate=world.flaky,
    )
    while (step := pin.decide(experiment)).state == "running":
        mended = bool(guilty) and guilty <= set(step.parts) - ignored
        passes = (mended or chance.random() >= world.flaky) != (chance.random() < world.noise)
        answer = Answer.GOOD if passes else Answer.BAD
        trial = Trial("", NOW, 0, 1, answer, step.parts, tuple(ignored.intersection(step.parts)))
        if blocking.intersection(step.parts):
            trial = Trial("", NOW, 0, 1, Answer.NO_ANSWER, step.parts)
        experiment = experiment.with_trials(*experiment.trials, trial)
    return _ending(step, guilty, ignored), experiment.runs


def _ending(end: Decision, guilty: set[int], ignored: set[int]) -> str:
    if end.state != "proven":
        return "none"
    if not guilty or not guilty <= set(end.parts) - ignored:
        return "wrong"
    return "right" if guilty == set(end.parts) else "too many"


@dataclass(frozen=True)
class Score:
    endings: Counter[str]
    runs: float
    most_runs: int
    beyond_halving: float  # the mean of runs - log2(packages)


def wrong_among_drafts(endings: Counter[str]) -> float:
    return endings["wrong"] / max(endings.total() - endings["none"], 1)


def measure(world: World, seeds: Sequence[int]) -> Score:
    fewest = max(1, world.guilty + world.uninstallable + (world.error == "wrong"))
    endings: Counter[str] = Counter()
    runs, halvings = [], 0.0
    for seed in seeds:
        chance = random.Random(seed)
        count = chance.randint(fewest, MOST_PACKAGES)
        ending, taken = play(world, count, chance)
        endings[ending] += 1
        runs.append(taken)
        halvings += math.log2(count)
    return Score(endings, sum(runs) / len(runs), max(runs), (sum(runs) - halvings) / len(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--searches", type=int, default=500)
    parser.add_argument("--first-seed", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    seeds = [first + n for first in options.first_seed for n in range(options.searches)]
    searches = len(seeds)
    print("| | Runs | Most | Right pins | Too many | Wrong pins | No draft | Wrong, of drafts |")
    print("|---" * 8 + "|")
    scores = {}
    for title, world in (CLEAN | NOISY | FLAKY).items():
        score = scores[world] = measure(world, seeds)
        endings = (score.endings[name] for name in ("right", "too many", "wrong", "none"))
        shares = " | ".join(f"{count / searches:.1%}" for count in endings)
        shares += f" | {wrong_among_drafts(score.endings):.1%}"
        print(f"| {title} | {score.runs:.2f} | {score.most_runs} | {shares} |")

    def wrong(worlds: dict[str, World]) -> float:
        return sum(scores[one].endings["wrong"] for one in worlds.values()) / len(worlds) / searches

    worst = max(scores[one].endings["wrong"] for one in NOISY.values()) / searches
    usual = (scores[one].endings for one in NOISY.values() if one.max_runs == World.max_runs)
    of_drafts = wrong_among_drafts(sum(usual, Counter[str]()))
    # Where no pin helps, any draft is wrong.
    of_a_row = max(wrong_among_drafts(one.endings) for world, one in scores.items() if world.guilty)
    beyond = scores[World()].beyond_halving
    targets = {
        "no wrong pull request with clean results": not wrong(CLEAN),
        f"at most 1% wrong at 10% noise, in the worst row ({worst:.1%})": worst <= 0.01,
        f"the same among the drafts that open, in all rows ({of_drafts:.2%})": of_drafts <= 0.01,
        f"the same in each row where a pin helps ({of_a_row:.1%})": of_a_row <= 0.01,
        f"at most 1% wrong for a flaky failure ({wrong(FLAKY):.1%})": wrong(FLAKY) <= 0.01,
        "at most two runs if the error is right": scores[POINTED].most_runs <= 2,
        "the same if the tip has moved": scores[replace(POINTED, moved=True)].most_runs <= 2,
        "the same in a new watch": scores[replace(POINTED, nights=2)].most_runs <= 2,
        f"otherwise about log2(n) + 2 runs (+ {beyond:.2f})": beyond <= 2.5,
        "`max_runs` holds": all(one.most_runs <= world.max_runs for world, one in scores.items()),
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
