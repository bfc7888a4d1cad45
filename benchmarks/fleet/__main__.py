"""Runs a fleet, prints each target, and exits 1 if one is missed."""

import argparse
import sys

from benchmarks import table
from benchmarks.fleet.targets import plain_poller, rows
from benchmarks.fleet.trial import Trial, run_trial


def at_least(least: int):
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fleet", description=__doc__)
    for name, default, meaning in (
        ("--watches", 1000, "in the fleet, ten to a repository"),
        ("--scale", 10, "run one in so many, at the fleet's pace and on that share of its quota"),
        ("--past", 3, "nights that each watch has behind it"),
        ("--days", 1, "to measure, after the history is loaded"),
    ):
        parser.add_argument(
            name, type=at_least(1), default=default, help=f"{meaning} (default: {default})"
        )
    options = parser.parse_args(arguments)
    if sys.platform != "linux":
        parser.error("memory is read from /proc, so this needs Linux")
    if options.watches % options.scale:
        parser.error("--watches must be a multiple of --scale")
    sample = options.watches // options.scale
    return report(run_trial(sample, options.scale, options.past, options.days, plain_minutes=60))


def report(trial: Trial) -> int:
    print(f"{trial.watches:,} watches, as an App that took {trial.tokens} tokens.")
    if trial.scale > 1:
        print(f"They stand for {trial.scale} times as many, so their quota is multiplied by that.")
    print()
    code = table.report(rows(trial))
    print(f"\n{plain_poller(trial)}")
    return code


if __name__ == "__main__":
    sys.exit(main())
