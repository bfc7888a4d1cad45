"""Simulates eight runners, and counts how often a bad one is found and a good one is blamed.

Usage: python -m benchmarks.runners [--fleets 500] [--no-speed]

A fleet runs 14 nights of 4 watches with 3 jobs each. Two of the jobs fail one time in five
wherever they run, and the others 3 times in 100.
"""

import argparse
import random
import time
from dataclasses import dataclass
from itertools import product

from bot.fleet.records import RunnerJob, RunnerTotals
from bot.fleet.runners.totals import runner_records

RUNNERS = [f"node-{number}" for number in range(8)]
BAD, LABELS = RUNNERS[0], ("self-hosted", "gpu")
NIGHTS, WATCHES, JOBS, DAY = 14, 4, 3, 86_400


@dataclass(frozen=True)
class World:
    bad_fails: float = 0  # the share of its jobs that the bad runner breaks
    regression: bool = False  # every job fails on four nights in a row
    sticky: bool = False  # a run has one runner, and four times in five that of the night before


WORLDS = {
    "The bad one breaks every job": World(1),
    "It breaks one in two": World(0.5),
    "It breaks one in four": World(0.25),
    "It breaks one in two, and a regression breaks all": World(0.5, regression=True),
    "It breaks one in two, and runs stay on their runners": World(0.5, sticky=True),
    "No bad runner": World(),
    "No bad runner, and a regression": World(regression=True),
    "The same, and runs stay on their runners": World(regression=True, sticky=True),
}


def simulate(
    world: World, chance: random.Random, nights: int = NIGHTS, watches: int = WATCHES
) -> list[RunnerJob]:
    start = chance.randrange(nights - 3)
    results = []
    for watch in range(watches):
        runner = chance.choice(RUNNERS)
        for night, job in product(range(nights), range(JOBS)):
            if not world.sticky or (job == 0 and chance.random() < 0.2):
                runner = chance.choice(RUNNERS)
            failed = (
                chance.random() < (0.2 if job == 0 and watch % 2 else 0.03)
                or (runner == BAD and chance.random() < world.bad_fails)
                or (world.regression and start <= night < start + 4)
            )
            where = f"watch-{watch}", f"job-{job}", runner, LABELS
            results.append(RunnerJob(*where, failed, night, f"c{night}", 60, night * DAY))
    return results


def accuracy(fleets: int) -> None:
    print("| | The bad runner is found | A good one is blamed |\n|---|---|---|")
    for title, world in WORLDS.items():
        bad = {BAD} if world.bad_fails else set()
        found = blamed = 0
        for seed in range(fleets):
            records = runner_records(simulate(world, random.Random(seed)))
            suspects = {record.name for record in records if record.suspect}
            found += bool(suspects & bad)
            blamed += bool(suspects - bad)
        print(f"| {title} | {f'{found / fleets:.1%}' if bad else ''} | {blamed / fleets:.1%} |")


def speed() -> None:
    results = simulate(World(0.5), random.Random(0), nights=180, watches=1000)
    timed("180 days of 1,000 watches", results, [])
    recent = [result for result in results if result.run >= 150]
    older = runner_records(result for result in results if result.run < 150)
    totals = [
        RunnerTotals(one.name, LABELS, one.jobs, one.failed, 60 * one.jobs, 60) for one in older
    ]
    timed("The same, with all but 30 days as totals", recent, totals)
    throwaways = [result._replace(runner=f"pod-{n}") for n, result in enumerate(recent)]
    timed("30 days on runners that take one job each", throwaways, [])


def timed(title: str, results: list[RunnerJob], earlier: list[RunnerTotals]) -> None:
    start = time.process_time()
    runner_records(results, earlier)
    print(f"{title}, {len(results):,} jobs: {time.process_time() - start:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fleets", type=int, default=500)
    parser.add_argument("--no-speed", action="store_true", help="measure accuracy only")
    options = parser.parse_args()
    accuracy(options.fleets)
    if not options.no_speed:
        speed()


if __name__ == "__main__":
    main()
