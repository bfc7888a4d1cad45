"""Plays seeded bisects, and counts their runs and their wrong results.

Usage: python -m benchmarks.searches [CORPUS] [--searches 1000]

A search gets no suspects and, but for two rows, is told nothing about the noise. With CORPUS, the
folder that `benchmarks.suspects` takes, real ranges are also searched with suspects and without.
It exits with 1 if a target is missed.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.suspects import read_cases
from bot.changes.suspects import CommitIndex
from bot.experiments.kinds.bisect import Search, advance
from bot.experiments.records import Answer, Decision, ExperimentState

GOOD = "good"


@dataclass(frozen=True)
class World:
    good_fails: float = 0  # how often a run of a good commit fails
    bad_passes: float = 0
    environment: bool = False  # every commit is bad today, the last good one too
    untestable: int = 0  # so many commits in a row give no answer
    known_flaky: bool = False  # the search is told that the failure comes and goes
    has_flaked: bool = False  # or that it has done so before
    commits: int = 32


CLEAN, NOISY, MOVED = World(), World(good_fails=0.1), World(environment=True)
WORLDS = {
    "Clean results": CLEAN,
    "Clean results, six commits": World(commits=6),
    "One good run in ten fails": NOISY,
    "The environment changed": MOVED,
    "One bad run in ten passes": World(bad_passes=0.1),
    "The same, and the test has flaked before": World(bad_passes=0.1, has_flaked=True),
    "Three bad runs in ten pass": World(bad_passes=0.3),
    "The same, and known to be flaky": World(bad_passes=0.3, known_flaky=True),
    "Four commits in a row cannot be tested": World(untestable=4),
}


def play(
    world: World,
    commits: Sequence[str],
    culprit: str,
    chance: random.Random,
    weights: Mapping[str, float] | None = None,
) -> tuple[Decision, int]:
    """How the search ends, and after how many runs."""
    bad = {GOOD, *commits} if world.environment else set(commits[commits.index(culprit) :])
    start = chance.randrange(len(commits) - world.untestable)
    silent = commits[start : start + world.untestable]
    trials: list[tuple[str, Answer]] = []
    known = {"flaky": world.known_flaky, "has_flaked": world.has_flaked}
    search = Search(GOOD, tuple(commits), dict(weights or {}), failed_at=commits[-1], **known)
    while commit := (progress := advance(search, trials)).commit:
        fails = chance.random() < (1 - world.bad_passes if commit in bad else world.good_fails)
        answer = Answer.BAD if fails else Answer.GOOD
        trials.append((commit, Answer.NO_ANSWER if commit in silent else answer))
    return progress, len(trials)


def measure(world: World, searches: int) -> tuple[Counter[str], float]:
    """How the searches ended, and their mean number of runs."""
    endings: Counter[str] = Counter()
    runs, commits = [], [f"c{number}" for number in range(world.commits)]
    for seed in range(searches):
        chance = random.Random(seed)
        culprit = chance.choice(commits)
        end, taken = play(world, commits, culprit, chance)
        runs.append(taken)
        if end.state is ExperimentState.FOUND:
            endings["right" if end.culprit == culprit and not world.environment else "wrong"] += 1
        elif end.state is ExperimentState.ENVIRONMENT:
            endings["right" if world.environment else "environment"] += 1
        else:
            endings["inconclusive"] += 1
    return endings, fmean(runs)


def what_suspects_save(corpus: Path) -> None:
    runs: dict[bool, list[int]] = {False: [], True: []}
    right: Counter[bool] = Counter()
    for case in read_cases(corpus):
        suspects = CommitIndex(case.commits, case.repo).suspects(case.symptoms)
        weights = {suspect.sha: suspect.score for suspect in suspects}
        commits = [commit.sha for commit in case.commits]
        for seed in range(10):  # shuffled, so that the culprit's position in the file is no help
            chance = random.Random(seed)
            chance.shuffle(commits)
            for helped in runs:
                end, taken = play(CLEAN, commits, case.culprit, chance, weights if helped else None)
                runs[helped].append(taken)
                right[helped] += end.culprit == case.culprit
    for helped, counts in runs.items():
        print(
            f"Real ranges {'with' if helped else 'without'} suspects: {fmean(counts):.2f} runs,"
            f" {right[helped]} of {len(counts)} right"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--searches", type=int, default=1000)
    options = parser.parse_args()
    results = {world: measure(world, options.searches) for world in WORLDS.values()}
    print("| | Runs | Right | Wrong commit | Wrongly `environment` | Inconclusive |")
    print("|---" * 6 + "|")
    for title, world in WORLDS.items():
        endings, runs = results[world]
        kinds = ("right", "wrong", "environment", "inconclusive")
        shares = " | ".join(f"{endings[kind] / options.searches:.1%}" for kind in kinds)
        print(f"| {title} | {runs:.2f} | {shares} |")
    if options.corpus:
        what_suspects_save(options.corpus)
    targets = {
        "always right with clean results": results[CLEAN][0]["right"] == options.searches,
        "at most 7.5 runs with clean results": results[CLEAN][1] <= 7.5,
        "at most 4% wrong with noise": results[NOISY][0]["wrong"] <= 0.04 * options.searches,
        "no commit blamed for the environment": not results[MOVED][0]["wrong"],
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
