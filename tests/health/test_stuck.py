"""When a watch is stuck: a job lacks a runner, or a run does not end."""

import sqlite3
from contextlib import closing

import pytest

from bot.demo.standin import Job
from bot.health.verdict import assess
from tests import workflows
from tests.builders import (
    HOUR,
    MINUTE,
    START,
    job,
    night,
    queued,
    run,
    running,
    skipped,
    snapshot,
    superseded,
    watch,
)

THROTTLED = workflows.STAGED.replace(
    "docs: {", "docs: {strategy: {max-parallel: 1, matrix: {n: [1, 2]}}, "
)
WAITED = "{} waited for a runner [self-hosted, gpu] since 2026-03-04 {} UTC"
FINE = "run 1 passed"

# The second night's jobs, the hours since it began, the watch's keys, and the verdict's reason.
LIVE = {
    "queued within the limit": ([queued("build")], 3, {}, FINE),
    "queued past it": ([queued("build")], 3.1, {}, WAITED.format("build", "03:00")),
    "queued within a longer limit": ([queued("build")], 4, {"queued_limit": "5h"}, FINE),
    "waiting for a job that it needs": ([running("build"), queued()], 5, {}, FINE),
    "that job ended lately": ([job("build", took=4 * HOUR), queued()], 5, {}, FINE),
    "that job ended long ago": (
        [job("build", took=HOUR), queued()],
        5,
        {},
        WAITED.format("test", "04:00"),
    ),
    "waiting for a concurrency group": ([queued("build", status="pending")], 5, {}, FINE),
    "waiting for an approval": ([queued("docs", status="waiting")], 5, {}, FINE),
    "waiting under max-parallel": ([running("docs (1)"), queued("docs (2)")], 5, {}, FINE),
    "a job that is not chosen": ([running(), queued("docs")], 5, {"jobs": "test"}, FINE),
    "a job that a chosen one needs": (
        [queued("build"), queued()],
        5,
        {"jobs": "test"},
        WAITED.format("build", "03:00"),
    ),
    "the chosen ones are not listed yet": (
        [queued("setup")],
        5,
        {"jobs": "test"},
        WAITED.format("setup", "03:00"),
    ),
    "running within the limit": ([running("build")], 12, {}, FINE),
    "running past it": ([running("build")], 13, {}, "run 2 has not finished within 12h"),
}


@pytest.mark.parametrize(("jobs", "hours", "keys", "reason"), LIVE.values(), ids=LIVE)
def test_a_live_run(jobs, hours, keys, reason):
    now = night(2) + hours * HOUR
    verdict = assess(snapshot(run(1), run(2, *jobs), file=THROTTLED, now=now, watch=watch(**keys)))
    assert (verdict.state, verdict.reason) == ("passing" if reason == FINE else "stuck", reason)


def test_an_unfinished_run_older_than_the_deciding_one_is_ignored():
    assert assess(snapshot(run(1, queued()), run(2))).state == "passing"


def test_in_a_concurrency_group_the_wait_begins_when_the_run_before_ends():
    runs = run(1, job(took=4 * HOUR)), run(2, queued(), at=night(1) + HOUR)
    assert assess(snapshot(*runs, after=HOUR)).state == "stuck"
    assert assess(snapshot(*runs, after=HOUR, file=workflows.CANCELLING)).state == "passing"


def test_behind_an_approval_the_wait_begins_when_the_run_last_moved():
    gated = workflows.STAGED.replace("docs: {", "docs: {environment: pages, ")
    approved = run(1, queued("docs"), updated_at=night(1) + 5 * HOUR)
    assert assess(snapshot(approved, file=gated, after=2 * HOUR)).state == "new"
    assert assess(snapshot(approved, file=gated, after=4 * HOUR)).since == approved.updated_at


def test_an_offline_runner_is_one_wait_night_after_night():
    starved = superseded(runner="", took=24 * HOUR)
    verdict = assess(snapshot(run(1), run(2, starved), run(3, queued()), after=4 * HOUR))
    assert (verdict.state, verdict.since) == ("stuck", night(2))


def in_the_queue(hours):
    return [superseded(runner="", took=hours * HOUR)]


# The jobs of the pushes after a green one, each pushed as the one before ends, and the state.
PUSHES = {
    "two short waits": ([in_the_queue(1)] * 2, "passing"),
    "three add up to the limit": ([in_the_queue(1)] * 3, "stuck"),
    "a fourth stays there": ([in_the_queue(1)] * 4, "stuck"),
    "a runner came in between": ([in_the_queue(2), [superseded()], in_the_queue(2)], "passing"),
    "a run passed in between": ([in_the_queue(2), [job()], in_the_queue(2)], "passing"),
    "they waited behind a live run": ([[running()], *[in_the_queue(1)] * 4], "passing"),
    "a green run skips the starved job": ([in_the_queue(4), [skipped(), job("lint")]], "stuck"),
    "cancelled pushes are no missed slots": ([[superseded()]] * 3, "passing"),
}


@pytest.mark.parametrize(("pushes", "state"), PUSHES.values(), ids=PUSHES)
def test_on_a_busy_branch_the_waits_for_a_runner_add_up(pushes, state):
    runs = [run(1, at=START - MINUTE, event="push")]
    for number, jobs in enumerate(pushes, 2):
        runs.append(run(number, *jobs, at=runs[-1].updated_at, event="push"))
    verdict = assess(snapshot(*runs, file=workflows.ON_PUSH))
    assert verdict.state == state
    assert [wait.since for wait in verdict.waits] == ([START] if state == "stuck" else [])


@pytest.mark.parametrize(
    ("needs", "conclusion", "states"),
    [
        ("", "success", ["passing"] * 3),
        ("", "failure", ["stuck", "failing"]),
        (", needs: rocm", "success", ["stuck", "stuck"]),
    ],
    ids=["the others pass", "another fails", "another needs it"],
)
def test_a_run_is_not_stuck_for_an_ignored_job_alone(story, needs, conclusion, states):
    story.nightly.edit(
        'on: {schedule: [{cron: "0 3 * * *"}]}\njobs:\n'
        f"  cuda: {{runs-on: x}}\n  rocm: {{runs-on: y}}\n  docs: {{runs-on: x{needs}}}\n"
    )
    story.watch(ignore_jobs=["rocm"])
    story.night(jobs=[Job("cuda"), Job("rocm")])
    for state in states:
        story.until(3)
        live = story.nightly.start(
            [Job("cuda", conclusion), Job("extra", "skipped"), Job("rocm", status="queued")]
        )
        story.wait(hours=14)
        assert story.poll_once().state == state
        story.until(2, 59)
        live.cancel(by=None)


def test_a_wait_is_dated_though_the_stored_results_do_not_say_when_it_began(story):
    story.night(jobs=[Job("dead")])
    for _ in range(3):
        story.until(3)
        live = story.nightly.start([Job("dead", status="queued")])
        story.wait(hours=4)
        with closing(sqlite3.connect(story.database)) as database, database:
            if story.nightly.runs[2:]:
                database.execute("UPDATE runs SET result = json_remove(result, '$.carryover')")
        assert "since 2026-03-04 03:00" in story.poll_once().reason
        story.until(2, 59)
        live.cancel(by=None)
        story.poll_once()


def test_an_unwatched_failure_is_not_blamed_for_a_cancel_before_the_watched_jobs(story):
    story.watch(jobs=["test (*"])
    story.night(jobs=[Job("build"), Job("test (1)")])
    story.night("cancelled", [Job("lint", "failure"), Job.cancelled_by("alice", "build")])
    assert story.poll_once().state == "passing"


def test_a_job_that_a_failed_build_skipped_in_a_cancelled_run_has_not_passed(story):
    story.nightly.edit(
        'on: {schedule: [{cron: "0 3 * * *"}]}\njobs:\n  test: {runs-on: x, needs: build}\n'
        + "".join(f"  {name}: {{runs-on: x}}\n" for name in ("build", "smoke", "rocm"))
    )
    story.watch(jobs=["smoke", "test"])
    jobs = [Job("build", "failure"), Job("test", "skipped"), Job("smoke")]
    story.night(jobs=jobs)
    story.until(3)
    live = story.nightly.start([*jobs, Job("rocm", status="in_progress")])
    story.wait(hours=2)
    live.cancel()
    assert story.poll_once().state == "failing"
