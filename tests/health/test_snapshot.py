"""Which runs speak for a watch."""

import pytest

from bot.health.records import RunMark
from bot.health.snapshot import Reported, counts, default_events
from tests import workflows
from tests.builders import red, run, snapshot, watch, workflow_file

MANUAL = run(event="workflow_dispatch")
REJECTED = red(event="push", named_by_path=True, jobs=())
WITH_INPUTS = {"file": workflows.ACCURACY}
UNNAMED = "on: {schedule: [{cron: '0 3 * * *'}], push: }" + workflows.JOB

# The run, what differs in the snapshot, and whether the run counts.
RUNS = {
    "a scheduled run": (run(), {}, True),
    "a fork's pull request": (run(event="pull_request", from_fork=True), {}, False),
    "a fork's branch of the same name": (run(from_fork=True), {}, False),
    "another branch": (run(event="workflow_dispatch", branch="fix"), {}, False),
    "another event": (run(event="push"), {}, False),
    "an event that the watch names": (run(event="push"), {"watch": watch(events="push")}, True),
    "a manual run of a workflow without inputs": (MANUAL, {}, True),
    "a person's run with unknown inputs": (MANUAL, WITH_INPUTS, False),
    "a manual run of an unreadable file": (MANUAL, {"file": None, "events": ("schedule",)}, False),
    "the bot's own run with inputs": (MANUAL, WITH_INPUTS | {"own": {MANUAL.id}}, True),
    "a manual run that the issue rests on": (
        MANUAL,
        WITH_INPUTS | {"reported": Reported(True, RunMark.of(MANUAL))},
        True,
    ),
    "a manual run that is the issue's last green": (
        MANUAL,
        WITH_INPUTS | {"reported": Reported(True, green=MANUAL.id)},
        True,
    ),
    "a probe": (MANUAL, {"probes": {MANUAL.id}}, False),
    "the push that GitHub fails for a broken file": (REJECTED, {"file": None}, True),
    "the same after the file was mended": (REJECTED, {}, True),
    "a failed push of a file that has no name": (REJECTED, {"file": UNNAMED}, False),
    "a green push under the file's path": (run(event="push", named_by_path=True), {}, False),
    "any other failed push": (red(event="push"), {}, False),
}


@pytest.mark.parametrize(("one", "differs", "counted"), RUNS.values(), ids=RUNS)
def test_which_runs_count(one, differs, counted):
    assert counts(one, snapshot(**differs)) is counted


@pytest.mark.parametrize(
    ("text", "seen", "event"),
    [
        (UNNAMED, [], "schedule"),
        (workflows.ON_PUSH, ["schedule"], "push"),
        (workflows.MULTI_NODE, [], "workflow_dispatch"),
        (None, ["push", "schedule"], "schedule"),
        (None, [], "workflow_dispatch"),
    ],
    ids=["schedule before push", "push", "neither", "past runs for a broken file", "nothing known"],
)
def test_the_event_that_a_watch_follows_by_default(text, seen, event):
    assert default_events(text and workflow_file(text), seen) == (event,)


@pytest.mark.parametrize(
    ("differs", "followed"),
    [({}, 1), ({"branch": "release"}, 0), ({"events": ("push",)}, 0), ({"file": None}, 0)],
)
def test_a_schedule_is_followed_only_where_it_runs_and_counts(differs, followed):
    assert len(snapshot(run(), **differs).schedules) == followed
