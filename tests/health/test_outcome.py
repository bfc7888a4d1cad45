"""What one attempt of a run shows by itself."""

import json

import pytest

from bot.health.endings import job_endings
from bot.health.jobs import root_faults
from bot.health.outcome import judge
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    MINUTE,
    cancelled,
    cancelled_by,
    failed,
    job,
    night,
    red,
    run,
    running,
    skipped,
    snapshot,
    superseded,
    watch,
    workflow_file,
)

PASSING, FAILING, STARVED = ("passing", ""), ("failing", "jobs"), ("stuck", "starved")
BLOCKED, CANCELLED = ("failing", "blocked"), (None, "cancelled")
GATED = workflows.STAGED.replace("docs: {", "docs: {environment: pages, ")
MAY_FAIL = workflows.STAGED.replace("docs: {", "docs: {continue-on-error: true, ")
ITSELF, FAILS_AND_CANCELS = "github-actions[bot]", {"Build": "failure", "Cancel": "success"}


def judged(one, file=workflows.STAGED, **keys):
    return judge(one, snapshot(one, file=file, watch=watch(**keys)))


RUNS = {
    "green": (run(), PASSING),
    "red": (red(), FAILING),
    "live": (run(1, failed(), running("docs")), (None, "live")),
    "green, with its jobs unread": (run(jobs=None), PASSING),
    "red, with its jobs unread": (red(jobs=None), FAILING),
    "red without any job": (red(jobs=()), ("failing", "no_jobs")),
    "skipped": (run(1, skipped()), (None, "skipped")),
    "on an older commit than a green one": (red(outdated=True), (None, "outdated")),
    "green, as a job may fail": (run(1, job(), failed("docs"), conclusion="success"), PASSING),
    "timed out": (run(1, cancelled(took=45 * MINUTE)), FAILING),
    "lost its runner": (run(1, cancelled(why="lost communication with the server")), FAILING),
    "failed fast": (run(1, failed("test (a)"), cancelled("test (b)")), FAILING),
    "a day in the queue": (run(1, cancelled("build", runner="", took=DAY)), STARVED),
    "superseded after hours in the queue": (run(1, superseded(runner="", took=3 * HOUR)), STARVED),
    "superseded after less than that": (run(1, superseded(runner="", took=2 * HOUR)), CANCELLED),
    "superseded at work": (run(1, superseded(took=4 * HOUR)), CANCELLED),
    "cancelled by a person": (run(1, cancelled_by("alice")), CANCELLED),
    "cancelled for no known reason": (run(1, cancelled()), CANCELLED),
    "cancelled, so that its summary job failed": (
        run(1, cancelled_by("alice"), failed("summary"), conclusion="cancelled"),
        CANCELLED,
    ),
    "timed out, and its summary job failed": (
        run(1, cancelled(took=45 * MINUTE), failed("summary"), conclusion="cancelled"),
        FAILING,
    ),
    "called off by the workflow": (
        run(1, job("check"), cancelled_by("github-actions[bot]")),
        (None, "needless"),
    ),
    "called off by the workflow, so that its summary job failed": (
        run(1, cancelled_by(ITSELF), failed("summary", waited=MINUTE), conclusion="cancelled"),
        CANCELLED,
    ),
    "called off by the workflow, so that a later step failed": (
        run(1, cancelled_by(ITSELF, steps={"Test": "cancelled", "Upload": "failure"})),
        (None, "needless"),
    ),
    "cancelled by a person after a step failed": (
        run(1, cancelled_by("alice", steps={"Build": "failure", "Upload": "cancelled"})),
        CANCELLED,
    ),
}


@pytest.mark.parametrize(("one", "shown"), RUNS.values(), ids=RUNS)
def test_what_a_run_shows(one, shown):
    outcome = judged(one)
    assert (outcome.state, outcome.detail) == shown


@pytest.mark.parametrize(
    ("keys", "shown"), [({}, FAILING), ({"jobs": "docs"}, FAILING), ({"jobs": "test"}, BLOCKED)]
)
@pytest.mark.parametrize(
    "first", [failed("docs"), cancelled_by(ITSELF, "docs", steps=FAILS_AND_CANCELS)]
)
def test_a_run_that_cancels_itself_after_a_failure_fails_by_that_job(first, keys, shown):
    rest = cancelled_by(ITSELF, took=2 * MINUTE), failed("summary", waited=2 * MINUTE)
    outcome = judged(run(1, first, *rest, conclusion="cancelled"), **keys)
    assert (outcome.state, outcome.detail) == shown
    assert [fault.job.name for fault in root_faults(outcome.endings, None)] == ["docs"]


def test_a_job_that_may_fail_does_not_fail_a_run_that_cancels_itself():
    one = run(1, failed("docs"), cancelled_by(ITSELF), conclusion="cancelled")
    assert judged(one, MAY_FAIL).state is None


def test_a_job_that_is_not_in_the_file_can_starve_too():
    assert judged(run(1, superseded("other", runner="", took=4 * HOUR))).state == "stuck"


def test_a_job_cancelled_while_it_awaited_approval_did_not_lack_a_runner():
    waited = run(1, cancelled_by("alice", "docs", runner="", took=4 * HOUR))
    assert (judged(waited).state, judged(waited, GATED).state) == ("stuck", None)


def test_a_job_that_may_fail_is_not_blamed_beside_one_that_may_not():
    outcome = judged(run(1, failed("build"), failed("docs")), MAY_FAIL)
    assert [ended.job.name for ended in outcome.endings] == ["build"]


@pytest.mark.parametrize(
    ("older", "detail"),
    [(running(), "dropped"), (job(took=HOUR), "dropped"), (job(), "cancelled")],
    ids=["one is at work", "one was at work then", "none was"],
)
def test_a_run_that_never_started_was_dropped_if_an_older_one_held_its_group(older, detail):
    pending = run(2, at=night(1) + 5 * MINUTE, conclusion="cancelled", jobs=())
    assert judge(pending, snapshot(run(1, older), pending)).detail == detail


@pytest.mark.parametrize(
    ("own", "state"),
    [(cancelled(took=45 * MINUTE), "failing"), (cancelled(runner="", took=DAY), "stuck")],
    ids=["it started", "it starved"],
)
def test_no_other_run_is_taken_for_dropped(own, state):
    newer = run(2, own)
    assert judge(newer, snapshot(run(1, running()), newer, file=workflows.STAGED)).state == state


MULTI, BUILD = "Linux (gfx950) / Test multi-node", "Linux (gfx950) / Build"
CHOSEN = {"jobs": "*Test multi-node"}
# The watch's keys, a run's jobs, and what it shows.
CHOICES = {
    "another job fails": (CHOSEN, [job(MULTI), failed("Linux (gfx94X) / Test one")], PASSING),
    "a chosen job fails": (CHOSEN, [failed(MULTI)], FAILING),
    "one is skipped": (CHOSEN, [job(MULTI), skipped(MULTI.replace("950", "94X"))], PASSING),
    "all are skipped": (CHOSEN, [job(BUILD), skipped(MULTI)], (None, "skipped")),
    "skipped after a failed build": (CHOSEN, [failed(BUILD), skipped(MULTI)], BLOCKED),
    "their caller is skipped after one": (CHOSEN, [failed("setup"), skipped("Linux")], BLOCKED),
    "skipped after a starved build": (
        CHOSEN,
        [cancelled(BUILD, runner="", took=DAY), skipped(MULTI)],
        STARVED,
    ),
    "skipped after a cancelled build": (
        CHOSEN,
        [cancelled_by("alice", BUILD), skipped(MULTI)],
        CANCELLED,
    ),
    "one passes, and one is skipped after another job failed": (
        CHOSEN,
        [job(MULTI), failed("Linux (gfx94X) / Build"), skipped(MULTI.replace("950", "94X"))],
        PASSING,
    ),
    "fail-fast stops one": (
        {"jobs": "t (a)"},
        [cancelled("t (a)"), failed("t (b)")],
        BLOCKED,
    ),
    "a push that needs none": (CHOSEN, [job("setup"), skipped("Linux")], (None, "absent")),
    "skipped, and a later job fails": (
        CHOSEN,
        [skipped(MULTI), failed("summary")],
        (None, "skipped"),
    ),
    "one is cancelled": (CHOSEN, [cancelled_by("alice", MULTI)], CANCELLED),
    "cancelled after they passed": (CHOSEN, [job(MULTI), cancelled_by("a", "summary")], PASSING),
    "an ignored job fails": ({"ignore_jobs": "lint [x]"}, [job(), failed("lint [x]")], PASSING),
    "a job that is not ignored fails": ({"ignore_jobs": "lint"}, [failed()], FAILING),
}


@pytest.mark.parametrize(("keys", "jobs", "shown"), CHOICES.values(), ids=CHOICES)
def test_only_the_chosen_jobs_decide(keys, jobs, shown):
    outcome = judged(run(1, *jobs), workflows.CALLER, **keys)
    assert (outcome.state, outcome.detail) == shown


STEP = {"job": "multi*", "step": "Test gfx950"}


@pytest.mark.parametrize(
    ("must_run", "jobs", "lacking"),
    [
        (STEP, [job("multi", steps={"Test gfx950": "success"})], ()),
        (STEP, [job("multi", steps={"Test gfx950": "skipped"})], ("multi: Test gfx950",)),
        (STEP, [job("multi", steps={"Checkout": "success"})], ("multi*: Test gfx950",)),
        (STEP, [job("build"), skipped("multi")], ("multi",)),
        (STEP, [job("build")], ("multi*: Test gfx950",)),
        ({"step": "Run tests"}, [job("build"), skipped("docs")], ()),
        ("multi*", [job("multi (a)"), skipped("multi (b)")], ("multi (b)",)),
        ("multi*", [skipped("multi")], ("multi",)),
    ],
)
def test_a_green_run_is_hollow_without_what_must_run(must_run, jobs, lacking):
    outcome = judged(run(1, *jobs), must_run=must_run)
    assert (outcome.state, outcome.lacking) == ("hollow" if lacking else "passing", lacking)


def test_only_a_run_that_would_be_green_is_hollow():
    assert judged(run(1, superseded()), must_run="test").state is None


def test_a_chosen_job_fails_the_watch_though_it_may_fail_the_run():
    assert (
        judged(run(1, failed("docs"), conclusion="success"), MAY_FAIL, jobs="docs").state
        == "failing"
    )


@pytest.mark.parametrize(("absent", "state"), [("full", "passing"), ("smoke", "hollow")])
def test_a_job_for_another_schedule_need_not_run(absent, state):
    one = run(1, job("lint"), skipped(absent))
    assert judged(one, workflows.TWO_SCHEDULES, must_run=absent).state == state


def test_a_summary_job_that_fails_as_a_result_is_no_root_fault():
    file = workflow_file(workflows.CALLER)
    endings = job_endings(run(1, failed(MULTI), failed("summary")), file)
    assert [fault.job.name for fault in root_faults(endings, file)] == [MULTI]


def test_an_ignored_job_that_failed_long_before_a_workflows_cancel_is_not_blamed():
    one = run(1, failed("docs"), cancelled_by(ITSELF, took=25 * MINUTE), conclusion="cancelled")
    assert judged(one, ignore_jobs="docs").state is None


def test_an_ignored_job_that_is_needed_fails_a_run_that_is_cancelled_long_after():
    file = "on: push\njobs: {build: {runs-on: x}, test: {runs-on: x, needs: build}}"
    late = cancelled_by(ITSELF, "docs", took=25 * MINUTE)
    one = run(1, failed("build"), skipped("test"), late, conclusion="cancelled")
    assert judged(one, file, ignore_jobs="build").state == "failing"


@pytest.mark.parametrize(
    ("step", "shown"),
    [
        ("Cancel", FAILING),
        ("Cancel the whole workflow", FAILING),
        ("cancel on failure", FAILING),
        ("Cancelling remaining jobs", FAILING),
        ("Run gh run cancel 4711", FAILING),
        ("Run acme/cancel-action@v1", FAILING),
        ("Cancel previous runs", CANCELLED),
        ("Cancel the Slurm job", CANCELLED),
        ("Run scancel 12", CANCELLED),
    ],
)
@pytest.mark.parametrize("login", ["alice", "acme-ci[bot]"])
def test_a_step_shows_that_a_run_cancelled_itself_with_another_token(login, step, shown):
    steps = {"Build": "failure", "Test": "skipped", step: "success"}
    steps |= dict.fromkeys(("Upload logs", "Clean up", "Post Checkout"), "success")
    rest = cancelled_by(login, took=2 * MINUTE)
    for first in (cancelled_by(login, "docs", steps=steps), failed("docs", steps=steps)):
        outcome = judged(run(1, first, rest, conclusion="cancelled"))
        assert (outcome.state, outcome.detail) == shown


@pytest.mark.parametrize(
    ("steps", "times", "detail"),
    [
        ({"Cancel": "success", "Run sleep 60": "cancelled"}, {"took": HOUR}, "needless"),
        ({"Cancel": "success", "Test": "cancelled"}, {"waited": 59 * MINUTE}, "needless"),
        ({"Cancel": "success", "Test": "cancelled"}, {"took": HOUR}, "cancelled"),
        ({"Cancel": "success"}, {"waited": 58 * MINUTE}, "needless"),
        ({"Cancel": "skipped"}, {"waited": 58 * MINUTE}, "cancelled"),
        ({"Cancel": "success"}, {}, "cancelled"),
        ({"Cancel": "success"}, {"waited": 61 * MINUTE}, "cancelled"),
        ({"Test": "cancelled", "Cancel": "success"}, {"took": HOUR}, "cancelled"),
        (
            {"Cancel": "success", "Build": "success", "Test": "cancelled"},
            {"took": HOUR},
            "cancelled",
        ),
    ],
)
def test_only_a_step_that_ran_just_before_the_cancel_has_caused_it(steps, times, detail):
    conclusion = "cancelled" if "cancelled" in steps.values() else "success"
    jobs = job("docs", conclusion, steps=steps, **times), cancelled_by("alice", took=HOUR)
    assert judged(run(1, *jobs)).detail == detail


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("gh run cancel ${{ github.run_id }}", FAILING),
        ("gh api -X POST repos/$REPO/actions/runs/$GITHUB_RUN_ID/cancel", FAILING),
        ("gh run cancel $OLDER", CANCELLED),
    ],
)
def test_the_file_shows_a_self_cancel_with_no_annotation_and_under_any_name(script, shown):
    step = json.dumps({"name": "Fail fast", "run": script})
    file = f"on: push\njobs:\n  docs: {{runs-on: x, steps: [{step}]}}\n  test: {{runs-on: x}}"
    first = cancelled("docs", steps={"Build": "failure", "Fail fast": "success"})
    outcome = judged(run(1, first, cancelled(took=2 * MINUTE)), file)
    assert (outcome.state, outcome.detail) == shown
