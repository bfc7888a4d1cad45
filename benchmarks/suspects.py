"""Measures how often the commit that broke something is among the suspects, and at what cost.

Usage: python -m benchmarks.suspects CORPUS [--verbose] [--no-speed]

CORPUS holds `cases.jsonl`. A line has `id`, `repo`, `failure` (`tests` and `error`), `commits`
(each with `sha`, `subject` and `files`) and the sha of the `culprit`.
"""

import argparse
import json
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

from bot.changes.records import Symptoms
from bot.changes.suspects import CommitIndex
from bot.core.repos import Commit

DATE = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    id: str
    repo: str
    symptoms: Symptoms
    commits: tuple[Commit, ...]
    culprit: str


def read_cases(corpus: Path) -> list[Case]:
    file = (corpus / "suspects" if (corpus / "suspects").is_dir() else corpus) / "cases.jsonl"
    if not file.is_file():
        raise SystemExit(f"{corpus} has no cases.jsonl")
    cases = []
    for case in map(json.loads, file.read_bytes().splitlines()):
        symptoms = Symptoms(tuple(case["failure"]["tests"]), error=case["failure"]["error"])
        commits = tuple(
            Commit(each["sha"], each["subject"], "", DATE, files=tuple(each["files"]))
            for each in case["commits"]
        )
        cases.append(Case(case["id"], case["repo"], symptoms, commits, case["culprit"]))
    return cases


def accuracy(cases: list[Case], *, verbose: bool) -> None:
    first = among_three = 0
    for case in cases:
        suspects = CommitIndex(case.commits, case.repo).suspects(case.symptoms)
        named = [suspect.sha for suspect in suspects]
        first += case.culprit in named[:1]
        among_three += case.culprit in named
        if verbose:
            print(case.id)
            for each in suspects:
                mark = "*" if each.sha == case.culprit else " "
                print(f"  {mark} {each.score:5.1f} {each.subject[:60]}: {each.why}")
    print(f"of {len(cases)} culprits, {first} are first and {among_three} among the three")


def speed(cases: list[Case], commits: int, failures: int) -> None:
    real = cycle(commit for case in cases for commit in case.commits)
    range_ = [replace(commit, sha=str(n)) for n, commit in enumerate(islice(real, commits))]
    start = time.process_time()
    index = CommitIndex(range_)
    indexed = time.process_time()
    for number, case in enumerate(islice(cycle(cases), failures)):
        index.suspects(replace(case.symptoms, jobs=(f"shard{number}",)))
    print(
        f"{commits} commits: {indexed - start:.2f} s of CPU to index,"
        f" {time.process_time() - indexed:.2f} s for {failures} failures"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list each case's suspects")
    parser.add_argument("--no-speed", action="store_true", help="measure accuracy only")
    options = parser.parse_args()
    cases = read_cases(options.corpus)
    accuracy(cases, verbose=options.verbose)
    if not options.no_speed:
        speed(cases, 100, 5000)
        speed(cases, 1000, 5000)


if __name__ == "__main__":
    main()
