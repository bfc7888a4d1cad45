"""Saves a red nightly with known, flaky and oddly named failures.

Run `python -m tests.upgrades.failure_history NAME` in a checkout of the release.
"""

import sys
from dataclasses import replace
from pathlib import Path

from tests.failures.suites import IO, MOE, RING, pytest_job
from tests.story import broken
from tests.upgrades.history import save

FAILURES = Path(__file__).parent / "failures"
NIGHTS = 36
ODD = "tests/test_io.py::test_open[/tmp/pytest-of-ci/pytest-7/data0]"
ADDRESS = "tests/test_mesh.py::test_split[<Mesh object at 0x7f3a{}2b1d90>]"


def jobs_of(night):
    """Most failures begin in the first nights. One test is flaky, and one changes its error."""
    failed = {
        MOE: (2, "NotImplementedError: no kernel" if night < 33 else "TypeError: wrong operand"),
        ODD: (3, "OSError: cannot lock"),
        ADDRESS.format(night): (4, "ValueError: uneven"),
        RING: (30, "RuntimeError: rank 3 lost its peer"),
        IO: (1 if night % 3 == 0 else 99, "TimeoutError: slow"),
    }
    errors = {test: error for test, (since, error) in failed.items() if night >= since}
    docs = broken("docs", "ValueError: no such page") if night >= 5 else pytest_job(name="docs")
    return [pytest_job(errors), docs]


def live_through(story, expired=0):
    """Plays the nights. The logs of the first `expired` are gone."""
    for night in range(1, NIGHTS + 1):
        story.night(
            jobs=[replace(job, log=410) if night <= expired else job for job in jobs_of(night)]
        )


def red_for_a_month(story):
    live_through(story)
    story.poll_once()


if __name__ == "__main__":
    save(FAILURES / sys.argv[1], red_for_a_month)
