"""Measures how well and how cheaply shifts are found.

    python -m benchmarks.shifts [FOLDER] [--months 3] [--watches 10]

FOLDER holds `series.jsonl`: a series a line, with `set`, `better`, `values`, and the positions of
its `changes` and of those that are `maybe` changes. The detector was tuned on every other series
of each set, so the scores are given for that half, for the half set aside, and for both.
`FOLDER/formats` holds tools' outputs, and their values in `expected.json`.
"""

import argparse
import io
import json
import random
import time
from math import isclose
from pathlib import Path
from statistics import fmean, median

from pydantic import TypeAdapter

from bot.config.metrics import MetricSource
from bot.numbers.chance import worth_telling
from bot.numbers.detector import Criteria, DetectorState
from bot.numbers.readers import read_file
from bot.numbers.shifts import accept, advance, judge

NEAR = 5  # points between a label and a shift that finds it
UNSCORED = 10  # points at the start of a series
HIGHER = Criteria("higher")
ANY = MetricSource(artifact="*")


def is_read(wanted, values):
    """Names are ours to choose, and a time is as right as the rate that it is the inverse of."""
    return any(
        (isclose(value.value, wanted["value"], rel_tol=1e-6) and value.better == wanted["better"])
        or (wanted["unit"] == "iter/sec" and isclose(value.value * wanted["value"], 1))
        for value in values
    )


def check_formats(folder):
    files = json.loads((folder / "expected.json").read_text())
    right = 0
    for name, expected in files.items():
        with (folder / name).open("rb") as file:
            values = read_file(file, name, ANY).values
        missed = [one["name"] for one in expected["values"] if not is_read(one, values)]
        right += not missed
        if missed:
            print(f"  {name}: missed {missed}")
    print(f"every expected value and its direction is read in {right} of {len(files)} files")


def score(all_series):
    right = wrong = labels = points = 0
    delays = []
    for series in all_series:
        unfound = [change for change in series["changes"] if change >= UNSCORED]
        labels += len(unfound)
        points += len(series["values"]) - UNSCORED
        for shift in judge(enumerate(series["values"]), Criteria(series["better"])).shifts:
            label = min(unfound, key=lambda change: abs(change - shift.since), default=None)
            if label is not None and abs(label - shift.since) <= NEAR:
                unfound.remove(label)
                right += 1
                delays.append(shift.noticed - label)
            elif shift.since >= UNSCORED:
                wrong += all(abs(maybe - shift.since) > NEAR for maybe in series["maybe"])
    return (
        f"F1 {2 * right / (right + wrong + labels):.3f}, {right} of {labels} found, "
        f"{100 * wrong / points:.2f} false alarms in 100 points, median delay {median(delays):g}"
    )


def report_scores(corpus):
    for name in sorted({series["set"] for series in corpus}):
        chosen = [series for series in corpus if series["set"] == name]
        for half, part in (("tuned on", chosen[::2]), ("set aside", chosen[1::2]), ("all", chosen)):
            print(f"{name}, {half}: {score(part)}")


def normal(chance):
    sigma = chance.uniform(0.2, 5)
    return lambda: chance.gauss(100, sigma)


def with_odd_nights(chance):
    usual = normal(chance)
    return lambda: usual() * (chance.uniform(0.6, 0.95) if chance.random() < 0.02 else 1)


def two_levels(chance):
    low, share = chance.uniform(70, 95), chance.uniform(0.1, 0.9)
    return lambda: chance.gauss(low if chance.random() < share else 100, 0.5)


def resampled(corpus):
    """Draws nights at random from real series that have no change."""
    quiet = [one for one in corpus if not one["changes"] and not one["maybe"]]

    def real_noise(chance):
        one = chance.choice(quiet)
        values = [
            value if one["better"] == "higher" else 1 / value for value in one["values"] if value
        ]
        return lambda: chance.choice(values)

    return real_noise


def false_issues(kind, months, seed, count=900):
    """Counts the nights on which a quiet watch turns regressed: in its first month, and after it.

    Each false issue is accepted at once, so that one which stays open cannot hide the next.
    """
    chance = random.Random(seed)
    draws = {str(number): kind(chance) for number in range(count)}
    states, issues = dict.fromkeys(draws, DetectorState()), [0, 0]
    for night in range(30 * (months + 1)):
        for name, draw in draws.items():
            states[name], _ = advance(states[name], night, draw(), HIGHER)
        told = worth_telling(states)
        issues[night >= 30] += bool(told)
        states |= {name: accept(states[name]) for name in told}
    return issues


def report_false_issues(kind, months, watches):
    first, later = zip(*(false_issues(kind, months, seed) for seed in range(watches)), strict=True)
    print(
        f"900 quiet series, {kind.__name__}: {fmean(first):.2f} false issues in the first month"
        f" (at most {max(first)}), then {fmean(later) / (months or 1):.2f} a month"
    )


def cost():
    chance = random.Random(2)
    draws = [normal(chance) for _ in range(1000)]
    series = [[(night, draw()) for night in range(180)] for draw in draws]
    began = time.process_time()
    states = [judge(points, HIGHER).state for points in series]
    print(f"1,000 series of 180 nights, from nothing: {time.process_time() - began:.2f} s of CPU")
    adapter = TypeAdapter(DetectorState)
    stored = [adapter.dump_json(state) for state in states]
    for times in (1, 10):
        began = time.process_time()
        for text, draw in zip(stored * times, draws * times, strict=True):
            adapter.dump_json(advance(adapter.validate_json(text), 180, draw(), HIGHER)[0])
        spent = time.process_time() - began
        print(f"one more run of {1000 * times:,} values, from and to JSON: {spent:.2f} s of CPU")
    print(f"a detector's state is {median(map(len, stored)):.0f} bytes of JSON")


def reading_cost():
    for count in (1000, 10_000):
        rows = [{"name": f"gemm {n} latency", "value": n / 7, "unit": "ms"} for n in range(count)]
        file, began = io.BytesIO(json.dumps(rows).encode()), time.process_time()
        read = len(read_file(file, "results.json", ANY).values)
        print(f"reading {read:,} values from JSON: {time.process_time() - began:.2f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--months", type=int, default=3)
    parser.add_argument("--watches", type=int, default=10)
    options = parser.parse_args()
    kinds = [normal, with_odd_nights, two_levels]
    if options.folder:
        lines = (options.folder / "series.jsonl").read_text().splitlines()
        corpus = [json.loads(line) for line in lines]
        check_formats(options.folder / "formats")
        report_scores(corpus)
        kinds.append(resampled(corpus))
    for kind in kinds:
        report_false_issues(kind, options.months, options.watches)
    cost()
    reading_cost()


if __name__ == "__main__":
    main()
