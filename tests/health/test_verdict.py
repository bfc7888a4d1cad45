"""A watch's state, from its workflow, its runs in order, and the time."""

from dataclasses import replace

import pytest

from bot.health.records import Earlier, Result, State
from bot.health.verdict import assess
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    WORKFLOW,
    cancelled_by,
    failed,
    job,
    night,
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

GREEN, RED, CALLED_OFF = [job()], [failed()], [job("check"), cancelled_by("github-actions[bot]")]
LEG, UNEXPANDED = "test (cuda)", "test (${{ matrix.gpu }})"

# Each night's jobs, and the verdict's reason.
NIGHTS = {
    "no run": ([], "no schedule run on main has a result yet"),
    "green": ([GREEN], "run 1 passed"),
    "red after green": ([GREEN, RED], "run 2 failed in test"),
    "green after red": ([RED, GREEN], "run 2 passed"),
    "several jobs fail": (
        [[failed("a"), failed("b"), failed("c")]],
        "run 1 failed in a and 2 more",
    ),
    "a live run": ([RED, [running()]], "run 1 failed in test"),
    "one cancelled run": ([GREEN, [superseded()]], "run 1 passed"),
    "two cancelled runs": (
        [GREEN, [superseded()], [cancelled_by("alice")]],
        "the last 2 runs were cancelled without a result",
    ),
    "a run that called itself off between them": (
        [GREEN, [superseded()], CALLED_OFF, [superseded()]],
        "run 1 passed",
    ),
    "a green run after them": ([[superseded()], [superseded()], GREEN], "run 3 passed"),
    "green, and then it calls itself off": (
        [GREEN, *[CALLED_OFF] * 3],
        "run 1 passed; the last 3 runs cancelled themselves",
    ),
    "red, and then it calls itself off": (
        [RED, *[CALLED_OFF] * 3],
        "run 1 failed in test; the last 3 runs cancelled themselves",
    ),
    "one skipped run": ([GREEN, [skipped()]], "run 1 passed"),
    "skipped night after night": (
        [[skipped()], GREEN, *[[skipped()]] * 20, [running()]],
        "run 2 passed; the last 20 runs were skipped",
    ),
    "skipped from the start": (
        [[skipped()]] * 2,
        "no schedule run on main has a result yet; the last 2 runs were skipped",
    ),
    "green runs that skip the failed leg": (
        [[job("build"), failed(LEG)], *[[job("build"), skipped(UNEXPANDED)]] * 2],
        f"run 1 failed in {LEG}",
    ),
    "and then one that runs it": (
        [[failed(LEG)], [job("build"), skipped(UNEXPANDED)], [job(LEG)]],
        "run 3 passed",
    ),
    "a green run that skips the failed step": (
        [[failed(steps={"GPU": "failure"})], [job(steps={"GPU": "skipped"})]],
        "run 1 failed in test",
    ),
    "a green run that skips another job": ([RED, [job(), skipped("docs")]], "run 2 passed"),
    "a failed job is owed until it runs again": (
        [[failed("gpu")], [failed("lint"), skipped("gpu")], [job("lint"), skipped("gpu")]],
        "run 2 failed in lint",
    ),
}


def each_night(jobs):
    return [run(number, *some) for number, some in enumerate(jobs, 1)]


@pytest.mark.parametrize(("jobs", "reason"), NIGHTS.values(), ids=NIGHTS)
def test_the_newest_run_with_a_result_decides(jobs, reason):
    assert assess(snapshot(*each_night(jobs))).reason == reason


def test_the_highest_number_decides_whichever_ends_last():
    older, newer = run(1, failed(took=HOUR)), run(2, at=night(1))
    assert assess(snapshot(older, newer)).state == "passing"


def test_a_failed_job_that_no_longer_exists_is_named():
    verdict = assess(snapshot(run(1, job("build"), failed("old")), run(2, job("build"))))
    assert (verdict.state, verdict.deciding.removed) == ("passing", ("old",))


def test_a_run_without_the_chosen_jobs_decides_nothing():
    runs = run(1, failed("Linux (gfx950) / Test")), run(2, job("setup"), skipped("Linux"))
    seen = snapshot(*runs, file=workflows.CALLER, watch=watch(jobs="*/ Test"))
    assert assess(seen).state == "failing"


def test_runs_that_skip_only_the_chosen_jobs_are_not_called_skipped():
    runs = each_night([GREEN, *[[skipped(), job("lint")]] * 2])
    verdict = assess(snapshot(*runs, watch=watch(jobs="test")))
    assert verdict.reason == "run 1 passed; the last 2 runs skipped the watched jobs"


def test_a_glob_that_matches_nothing_is_pointed_out():
    assert "check the globs" in assess(snapshot(run(), watch=watch(jobs="tset"))).reason


def test_cancelled_runs_are_missed_slots_wherever_runs_are_expected():
    runs = [run(number, superseded(), event="push") for number in (1, 2)]
    seen = snapshot(*runs, file=workflows.ON_PUSH, watch=watch(expect_every="1d"))
    assert assess(seen).detail == "cancelled"


def test_a_stored_result_names_its_attempt():
    live = rerun(red(), running())
    assert assess(snapshot(live, results={live.id: Result(State.FAILING)})).run.attempt == 1


def test_a_stored_result_stands():
    stored = {run().id: Result(State.FAILING, "jobs")}
    assert assess(snapshot(run(), results=stored)).state == "failing"


ATTEMPTS = {
    "passes after a failure": (rerun(red()), "passing", True),
    "passes after passing": (rerun(run()), "passing", False),
    "fails after passing": (rerun(run(), failed()), "failing", False),
    "is live after a failure": (rerun(red(), running()), "failing", False),
    "is cancelled after a failure": (rerun(red(), cancelled_by("alice")), "failing", False),
    "passes after an attempt that is unread": (run(attempt=2), "passing", False),
}


@pytest.mark.parametrize(("again", "state", "flaky"), ATTEMPTS.values(), ids=ATTEMPTS)
def test_the_latest_attempt_with_a_result_decides(again, state, flaky):
    verdict = assess(snapshot(again))
    assert (verdict.state, verdict.flaky) == (state, flaky)


RED_BEFORE = Earlier(False, 5, night(-4), run(-5))


@pytest.mark.parametrize(
    ("letters", "earlier", "length", "since", "last_green", "longer"),
    [
        ("GRR", Earlier(), 2, 2, 1, False),
        ("RGG", Earlier(), 2, 2, 3, False),
        ("RR", RED_BEFORE, 7, -4, -5, False),
        ("RR", replace(RED_BEFORE, open_ended=True), 7, -4, -5, True),
        ("RR", Earlier(True, 5, night(-4), run(0), open_ended=True), 2, 1, 0, False),
        ("GR", RED_BEFORE, 1, 2, 1, False),
    ],
)
def test_a_streak_goes_on_into_the_runs_that_are_not_loaded(
    letters, earlier, length, since, last_green, longer
):
    verdict = assess(snapshot(*nights(letters), earlier=earlier))
    assert (verdict.streak_length, verdict.streak_is_longer) == (length, longer)
    assert (verdict.since, verdict.last_green.number) == (night(since), last_green)


@pytest.mark.parametrize(
    ("differs", "detail"),
    [
        ({"workflow": replace(WORKFLOW, state="disabled_inactivity")}, "inactivity"),
        ({"workflow": replace(WORKFLOW, state="disabled_manually")}, "manual"),
        ({"workflow": replace(WORKFLOW, state="disabled_fork")}, "manual"),
        ({"workflow": None}, "removed"),
        ({"ended": "archived"}, "archived"),
        ({"ended": "branch_deleted"}, "branch_deleted"),
    ],
)
def test_a_workflow_that_cannot_run_is_disabled_whatever_else_holds(differs, detail):
    verdict = assess(snapshot(red(), run(2, running()), after=3 * DAY, **differs))
    assert (verdict.state, verdict.detail) == ("disabled", detail)


@pytest.mark.parametrize(
    ("first_jobs", "state"),
    [
        ([failed], "passing"),
        ([failed, failed], "failing"),
        ([failed, superseded, failed], "failing"),
        ([failed, job, failed], "passing"),
    ],
)
def test_a_job_that_fails_on_in_superseded_pushes_decides(first_jobs, state):
    pushes = [(job(),), *((make("a"), superseded("b")) for make in first_jobs)]
    runs = [run(n, *jobs, event="push") for n, jobs in enumerate(pushes, 1)]
    runs[1:] = [replace(one, conclusion="cancelled") for one in runs[1:]]
    assert assess(snapshot(*runs, file=workflows.ON_PUSH)).state == state
    # An upgrade opens no issue for runs that an earlier release has judged.
    judged = {one.id: Result(None, "cancelled") for one in runs[1:]}
    assert assess(snapshot(*runs, file=workflows.ON_PUSH, results=judged)).state == "passing"
