"""What an issue says in each state."""

from dataclasses import replace

import pytest

from bot.health.records import RunMark
from bot.reconcile.wording import WatchWording
from bot.render.templates import Templates
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    WORKFLOW,
    assessment,
    failed,
    issue,
    job,
    marker,
    night,
    nights,
    planned,
    queued,
    red,
    rerun,
    run,
    skipped,
    snapshot,
    superseded,
    watch,
)

TEMPLATES = Templates()
OPEN = issue(marker(run=RunMark.of(red(1))))
DOCS_ONLY = [skipped(), job("lint")]


def worded(seen, latest=None):
    """The title, the bot's part of the body, and the comment if there is one."""
    found = assessment(seen, latest)
    move, wording = planned(found), WatchWording(TEMPLATES, found)
    comment = wording.comment(move.marker) if move.comment else None
    return wording.heading(move.marker).title, wording.section(move.marker), comment


MISSED = snapshot(run(1), after=31 * HOUR)
# The snapshot, the watch's latest issue, and words in the body.
BODIES = {
    "a streak": (snapshot(*nights("GRR")), None, "Red for 2 runs, since 2026-03-04."),
    "a missed slot": (MISSED, None, "due at 2026-03-04 03:00 UTC"),
    "a missed interval": (
        snapshot(run(), after=2 * DAY, file=workflows.ON_PUSH, watch=watch(expect_every="24h")),
        None,
        "expected every 1d",
    ),
    "a wait for a runner": (
        snapshot(run(2, queued(labels=("self-hosted", "mi200"))), after=4 * HOUR),
        None,
        "| self-hosted, mi200 | 2026-03-04 03:00 UTC |",
    ),
    "inactivity": (
        snapshot(run(1), workflow=replace(WORKFLOW, state="disabled_inactivity")),
        None,
        "`gh workflow enable nightly.yml -R acme/gpu`",
    ),
    "a hollow run": (snapshot(run(1), watch=watch(must_run="multi")), None, "Green, but hollow"),
    "too few green runs": (
        snapshot(*nights("RG"), watch=watch(close_after=2)),
        OPEN,
        "1 of the 2 green runs",
    ),
    "a green run without the failed job": (
        snapshot(red(1), run(2, *DOCS_ONLY)),
        OPEN,
        "is green, but it skipped the jobs that failed",
    ),
    "a green run without the starved job": (
        snapshot(run(1, superseded(runner="", took=4 * HOUR)), run(2, *DOCS_ONLY)),
        None,
        "is green, but it skipped",
    ),
    "chosen jobs that were blocked": (
        snapshot(
            run(1, failed("build"), skipped()), file=workflows.STAGED, watch=watch(jobs="test")
        ),
        None,
        "did not run, because of a failure before them",
    ),
    "an earlier issue": (
        snapshot(red(20)),
        issue(marker(phase="recovered"), number=41, closed_at=night(2)),
        "#41",
    ),
}


@pytest.mark.parametrize(("seen", "latest", "words"), BODIES.values(), ids=BODIES)
def test_the_body(seen, latest, words):
    assert words in worded(seen, latest)[1]


@pytest.mark.parametrize(
    ("seen", "title"),
    [(snapshot(red()), "Nightly is failing on main"), (MISSED, "Nightly is overdue on main")],
    ids=["failing", "missed"],
)
def test_the_title(seen, title):
    assert worded(seen)[0] == title


COMMENTS = {
    "a recovery": (snapshot(*nights("RG")), OPEN, "Recovered"),
    "a flaky one": (snapshot(rerun(red(1))), OPEN, "2 attempts on the same commit"),
    "a failed job that was removed": (
        snapshot(run(1, job("build"), failed("old")), run(2, job("build"))),
        OPEN,
        "no longer run, and was not seen to pass: `old`",
    ),
    "a relapse": (
        snapshot(red(3)),
        issue(marker(phase="recovered"), closed_at=night(2)),
        "Red again",
    ),
}


@pytest.mark.parametrize(("seen", "latest", "words"), COMMENTS.values(), ids=COMMENTS)
def test_the_comment(seen, latest, words):
    assert words in worded(seen, latest)[2]
