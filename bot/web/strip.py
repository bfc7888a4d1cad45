"""Draws recent runs as a row of small marks, oldest on the left."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from bot.core.runs import RECENT_RUNS
from bot.failures.records import Mark
from bot.health.records import State
from bot.health.status import RunSummary

# Paths from the foot of a 7 by 20 cell. Height and outline tell them apart without colour.
_TALL_FRAME = "m.5-.5v-19h4v19z"
SHAPES = {
    "passing": "v-9h5v9z",
    "flaky": "v-9h5v9zm0-12v-4h5v4z",
    "failing": "v-20h5v20z",
    "stuck": _TALL_FRAME,
    "hollow": _TALL_FRAME,
    "live": "m.5-.5v-8h4v8z",
    "undecided": "v-4h5v4z",
    "none": "v-1h5v1z",
}
_OF_A_FAILURE: dict[str, str] = {
    Mark.FAILED: "failing",
    Mark.RETRIED: "flaky",
    Mark.PASSED: "passing",
    Mark.ABSENT: "none",
}


def mark(run: RunSummary) -> str:
    if run.is_stuck:
        return "stuck"
    if run.result == State.PASSING and run.flaky:
        return "flaky"
    return str(run.result) if run.result in SHAPES else "undecided"


def strip(marks: Sequence[str]) -> dict[str, str]:
    """An SVG path for each kind of mark, which is far lighter than an element for each run."""
    paths: defaultdict[str, str] = defaultdict(str)
    for position, kind in enumerate(["none"] * (RECENT_RUNS - len(marks)) + list(marks)):
        paths[kind] += f"M{7 * position} 20{SHAPES[kind]}"
    return dict(paths)


def failure_strip(letters: str) -> dict[str, str]:
    """Draws the marks of one failure, as `strip` does those of runs."""
    return strip([_OF_A_FAILURE.get(letter, "undecided") for letter in letters])


def marked_runs(
    letters: str, runs: Sequence[RunSummary], newest: int
) -> list[tuple[RunSummary, str]]:
    """Pairs a failure's marks with their runs, newest first. `newest` has the last mark.

    An older run that is still live may or may not have a mark, so the pairs end there.
    """
    marked = (run for run in runs if run.number <= newest)
    certain = takewhile(lambda run: run.result != "live" or run.number == newest, marked)
    kinds = (_OF_A_FAILURE.get(letter, "none") for letter in reversed(letters))
    return [
        (run, kind.replace("none", "undecided")) for run, kind in zip(certain, kinds, strict=False)
    ]
