"""Measures how often the commit that broke something is among the suspects, and at what cost.

Usage: python -m benchmarks.suspects CORPUS [--verbose] [--no-speed]

CORPUS holds `cases.jsonl`. A line has `id`, `repo`, `failure` (`tests` and `error`), `commits`
(each with `sha`, `subject` and `files`) and the sha of the `culprit`.
"""

import argparse
import json
import math
import re
import time
from collections import Counter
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


def plain_bm25(case: Case) -> list[str]:
    """The baseline: the textbook's BM25 over subjects and paths, split at changes of case."""

    def words(*texts: str) -> list[str]:
        spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", " ".join(texts))
        return re.findall(r"[a-z\d]{2,}", spaced.lower())

    texts = {one.sha: Counter(words(one.subject, *one.files or ())) for one in case.commits}
    usual = sum(text.total() for text in texts.values()) / len(texts)
    scores = dict.fromkeys(texts, 0.0)
    for word in dict.fromkeys(words(*case.symptoms.tests, case.symptoms.error)):
        having = {sha: text for sha, text in texts.items() if word in text}
        rarity = math.log((len(texts) + 1) / (len(having) + 0.5))
        for sha, text in having.items():
            length = 0.25 + 0.75 * text.total() / usual
            scores[sha] += rarity * text[word] * 2.2 / (text[word] + 1.2 * length)
    return sorted(scores, key=lambda sha: (scores[sha], sha), reverse=True)


def accuracy(cases: list[Case], *, verbose: bool) -> None:
    found = [CommitIndex(case.commits, case.repo).suspects(case.symptoms) for case in cases]
    rankings = {
        "the bot": [[one.sha for one in suspects] for suspects in found],
        "plain BM25": list(map(plain_bm25, cases)),
    }
    for name, ranked in rankings.items():
        first, three = (
            sum(case.culprit in shas[:most] for case, shas in zip(cases, ranked, strict=True))
            for most in (1, 3)
        )
        print(f"{name}: of {len(cases)} culprits, {first} are first and {three} among the three")
    right: dict[bool, list[bool]] = {True: [], False: []}
    for case, suspects in zip(cases, found, strict=True):
        for place, one in enumerate(suspects):
            if one.strong or place == 0:
                right[one.strong].append(one.sha == case.culprit)
            if verbose:
                mark = "*" if one.sha == case.culprit else " "
                print(f"{case.id} {mark} {one.score:5.1f} {one.subject[:60]}: {one.why}")
    print(f"strong suspects: {sum(right[True])} of {len(right[True])} are right")
    print(f"weak suspects in first place: {sum(right[False])} of {len(right[False])} are right")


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
