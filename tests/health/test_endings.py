"""Why a job did not pass: by GitHub's annotation, or else by its steps and times."""

import pytest

from bot.health.endings import job_endings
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
    run,
    skipped,
    workflow_file,
)

STAGED = workflow_file(workflows.STAGED)  # `test` has timeout-minutes: 45
TOO_LONG = "The job has exceeded the maximum execution time"
UNENDED = {"Set up job": "success", "Run tests": None}


@pytest.mark.parametrize(
    ("annotation", "ending"),
    [
        (f"{TOO_LONG} of 45m0s", "timeout"),
        (f"{TOO_LONG} while awaiting a runner for 24h0m0s", "no_runner"),
        ("The job was not acquired by Runner of type self-hosted", "no_runner"),
        ("The self-hosted runner lost communication with the server.", "runner_lost"),
        ("The runner has received a shutdown signal.", "runner_lost"),
        ("The operating system is shutting down", "runner_lost"),
        ("Canceling since a higher priority waiting request for nightly exists", "superseded"),
        ("The run was canceled by @alice.", "person"),
        ("The run was canceled by @github-actions[bot].", "workflow"),
        ('The strategy configuration was canceled because "test._1" failed', "fail_fast"),
        ("The job was not started because recent account payments have failed", "billing"),
        ("GitHub Actions has encountered an internal error", "github_fault"),
    ],
)
def test_an_annotation_tells_why(annotation, ending):
    [ended] = job_endings(run(1, cancelled(why=annotation)), STAGED)
    assert (ended.ending, ended.guessed) == (ending, False)


# The jobs of a run, and why its last one ended.
GUESSES = {
    "at the file's time limit": ([cancelled(took=45 * MINUTE)], "timeout"),
    "at a round time under that limit": ([cancelled(took=30 * MINUTE)], "person"),
    "at a round time, with no limit known": ([cancelled("other", took=HOUR)], "timeout"),
    "at an odd time, with no limit known": ([cancelled("other", took=52 * MINUTE)], "person"),
    "at a round time that is too short": ([cancelled("other", took=15 * MINUTE)], "person"),
    "after a day in the queue": ([cancelled(runner="", took=DAY)], "no_runner"),
    "after a day at work": ([cancelled(took=DAY)], "timeout"),
    "after an hour in the queue": ([cancelled(runner="", took=HOUR)], "person"),
    "failed in a step that never ended": ([failed(steps=UNENDED)], "runner_lost"),
    "cancelled in a step that never ended": ([cancelled(steps=UNENDED)], "runner_lost"),
    "just after another leg failed": ([failed("test (a)"), cancelled("test (b)")], "fail_fast"),
    "long after another leg failed": (
        [failed("test (a)"), cancelled("test (b)", took=10 * MINUTE)],
        "person",
    ),
    "just after another job failed": ([failed("docs"), cancelled()], "person"),
    "with an annotation that says nothing": (
        [cancelled(why="The operation was canceled.")],
        "person",
    ),
}


@pytest.mark.parametrize(("jobs", "ending"), GUESSES.values(), ids=GUESSES)
def test_without_an_annotation_the_ending_is_guessed(jobs, ending):
    ended = job_endings(run(1, *jobs), STAGED)[-1]
    assert (ended.ending, ended.guessed) == (ending, True)


@pytest.mark.parametrize(("minutes", "ending"), [(18, "superseded"), (5, "person"), (25, "person")])
def test_a_job_cancelled_just_as_a_newer_run_began_was_superseded(minutes, ending):
    newer = night(1) + minutes * MINUTE
    [ended] = job_endings(run(1, cancelled(took=20 * MINUTE)), STAGED, [newer])
    assert ended.ending == ending


def test_one_annotation_about_the_whole_run_explains_the_jobs_that_have_none():
    jobs = cancelled_by("alice", "t (1)"), cancelled("t (2)", took=HOUR)
    endings = job_endings(run(1, *jobs), STAGED)
    assert [(one.ending, one.guessed) for one in endings] == [("person", False)] * 2


def test_a_conclusion_that_says_why_is_no_guess():
    jobs = job("a"), skipped("b"), failed("c", steps={"Test": "failure", "Post": None})
    jobs += job("d", "timed_out"), failed("e", steps={})
    endings = [(one.job.name, one.ending, one.guessed) for one in job_endings(run(1, *jobs), None)]
    assert endings == [("c", "failed", False), ("d", "timeout", False), ("e", "failed", False)]
