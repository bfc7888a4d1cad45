"""Measures how often the cause line is right, and how fast `bot explain` finds it.

Usage: python -m benchmarks.diagnosis CORPUS [--old CHECKOUT]... [--set-aside] [--only PART]

CORPUS holds the folders `logs` and `cases`, each with a `labels.jsonl`. A line has `cause_any_of`,
and either `project` and `id`, for `ID.log.gz`, or `file`. A diagnosis is right if its cause line
contains any of those texts. `transient`, where a line has it, says whether a retry could help.
"""

import argparse
from pathlib import Path

from benchmarks.diagnosis.accuracy import score, score_green
from benchmarks.diagnosis.corpus import read_labels, split
from benchmarks.diagnosis.speed import speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--old", type=Path, action="append", default=[], help="an earlier checkout")
    parser.add_argument("--set-aside", action="store_true", help="also score the logs set aside")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--huge", action="store_true", help="also time a 2 GB log")
    parser.add_argument("--runs", type=int, default=3, help="of each timing; the median counts")
    options = parser.parse_args()
    try:
        logs, cases = (read_labels(options.corpus / name) for name in ("logs", "cases"))
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing")
    versions = {"this": Path(__file__).parents[2]} | {old.name: old for old in options.old}
    development, aside = split(logs)
    if options.only != "speed":
        score("development", development, versions, show_misses=True)
        score("cases", cases, versions, show_misses=True)
        score_green(development, versions)
    if options.set_aside:  # whoever sees their misses can no longer call them unseen
        score("set aside", aside, versions, show_misses=False)
    if options.only != "accuracy":
        speed(logs, options.runs, versions, huge=options.huge)


if __name__ == "__main__":
    main()
