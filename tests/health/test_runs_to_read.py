"""Whose jobs a pass reads. Each run costs a request."""

from dataclasses import replace

import pytest

from bot.core.runs import RECENT_RUNS
from bot.health.runs_to_read import runs_that_decide, runs_to_show
from bot.health.snapshot import Reported
from bot.health.verdict import assess
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    failed,
    job,
    nights,
    red,
    rerun,
    run,
    running,
    skipped,
    snapshot,
    superseded,
    watch,
)

OPEN = {"reported": Reported(is_open=True)}
SKIPS = [job("lint"), skipped()]


def numbers_read(runs, choose=runs_that_decide, **differs):
    """Reads the runs that are asked for until none is, as a pass does."""
    read = set()
    while True:
        known = [one if one.number in read else replace(one, jobs=None) for one in runs]
        seen = snapshot(*known, **differs)
        if not (wanted := choose(seen, assess(seen))):
            return sorted(read)
        read.update(one.number for one in wanted)


# The runs, what differs in the snapshot, and the numbers of those that are read.
READ = {
    "plainly green": (nights("RGG"), {}, []),
    "red": (nights("GRR"), {}, [3]),
    "green just after red": (nights("GRG"), {}, [3]),
    "green on a second attempt": ([run(1), rerun(red(2))], {}, [2]),
    "green with an issue open": (nights("GGG"), OPEN, [3]),
    "green with chosen jobs": (nights("GGG"), {"watch": watch(jobs="test")}, [3]),
    "green with ignored jobs": (nights("GGG"), {"watch": watch(ignore_jobs="docs")}, [3]),
    "green with two schedules": (nights("GGG"), {"file": workflows.TWO_SCHEDULES}, [3]),
    "green with jobs that must run": (nights("GGG"), {"watch": watch(must_run="test")}, [3]),
    "as many as `open_after`": (nights("RRRR"), {"watch": watch(open_after=3)}, [2, 3, 4]),
    "as many as `close_after`": (nights("GGG"), OPEN | {"watch": watch(close_after=2)}, [2, 3]),
    "under a live run": ([red(1), run(2, running())], {}, [1]),
    "a cancelled run, and the one before": ([*nights("GG"), run(3, superseded())], {}, [2, 3]),
    "green runs that skip what had failed": (
        [run(1), run(2, failed()), run(3, *SKIPS), run(4, *SKIPS)],
        OPEN,
        [2, 3, 4],
    ),
}


@pytest.mark.parametrize(("runs", "differs", "numbers"), READ.values(), ids=READ)
def test_only_the_runs_that_could_change_the_verdict_are_read(runs, differs, numbers):
    assert numbers_read(runs, **differs) == numbers


@pytest.mark.parametrize(("took", "older"), [(DAY, [1]), (HOUR, [1, 2, 3])])
def test_an_old_run_that_was_cancelled_just_as_the_next_began_is_not_read(took, older):
    recent = list(range(4, RECENT_RUNS + 4))
    cancelled = [run(number, superseded(took=took), event="push") for number in (2, 3, *recent)]
    runs = [red(1, event="push"), *cancelled]
    assert numbers_read(runs, file=workflows.ON_PUSH) == older + recent


@pytest.mark.parametrize(
    ("letters", "numbers"), [("RG", []), ("GR", [1, 2]), ("G" + "R" * 9, [1, *range(4, 11)])]
)
def test_an_issue_shows_the_last_seven_runs_and_the_last_green_one(letters, numbers):
    assert numbers_read(nights(letters), runs_to_show) == numbers
