"""Plays seeded histories of a nightly, and scores what the bot says against what happened.

Faults go to standard error. It exits with 1 if a target is missed.
"""

import argparse
import sys
import time
from collections import Counter
from functools import partial
from textwrap import indent

from benchmarks.failures.history import Night
from benchmarks.failures.kinds import KINDS
from benchmarks.failures.mixing import draw
from benchmarks.failures.play import play
from benchmarks.failures.said import Said
from benchmarks.failures.score import COLUMNS, meets_the_targets
from benchmarks.failures.truth import Truth


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.failures", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=int, default=10, help="how many seeds to play, from 0 on")
    add("--seed", type=int, nargs="+", help="play these seeds instead")
    add("--nights", type=int, default=90, help="the length of each history")
    add("--kinds", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help=", ".join(KINDS))
    add("--comments", action="store_true", help="print each night's failures and comments")
    add("--listed", metavar="TEXT", help="print each night's JSON entries that hold this text")
    return parser.parse_args()


def show(options: argparse.Namespace, truth: Truth, said: Said) -> None:
    if options.comments or options.listed:
        usual = vars(Night(truth.night.number, truth.night.troubles))
        events = {name: value for name, value in vars(truth.night).items() if value != usual[name]}
        print(f"--- night {truth.night.number} {events or ''}")
    if options.comments:
        for spell in truth.spells:
            print(f"  [{spell.kind}] {spell}{', due' * spell.due}")
        for post in said.posts:
            print("  A new issue:" if post.opens_issue else "  A comment:")
            print(indent(post.text, "    > "))
    for entry in said.entries:
        if options.listed and options.listed in str(entry):
            print(f"  {entry}")


def print_row(label: str, tally: Counter[str]) -> None:
    print(f"| {label} | {' | '.join(str(tally[name]) for name in COLUMNS)} |", flush=True)


def main() -> None:
    options, total = parse_options(), Counter[str]()
    print(f"| seed | {' | '.join(COLUMNS)} |\n|---{'|---' * len(COLUMNS)}|")
    for seed in options.seed or range(options.seeds):
        history = draw(seed, options.nights, options.kinds)
        score = play(history, partial(show, options))
        for fault in score.faults:
            print(f"seed {seed}, {fault}", file=sys.stderr)
        print_row(f"{seed}, {history.style}", score.tally)
        total.update(score.tally)
    print_row("all", total)
    print(f"\n{time.process_time():.0f} s of CPU")
    sys.exit(not meets_the_targets(total))


if __name__ == "__main__":
    main()
