"""What the issue says about why a run broke, and what changed."""

import itertools

import pytest

from bot.demo.standin import Job
from bot.failures import findings
from bot.failures import reader as showings
from bot.logs import collect as logs
from tests import workflows
from tests.story import broken, log

COMPILE_ERROR = "/w/src/bench.cpp:41:9: error: 'Engine' was not declared in this scope"


def pytest_log(*tests):
    summary = [f"FAILED tests/test_ops.py::{name} - AssertionError: off by one" for name in tests]
    return log("=== short test summary info ===", *summary, f"=== {len(tests)} failed in 2.0s ===")


def test_the_issue_gives_the_cause_the_pattern_and_the_changes(story):
    story.nightly.edit(workflows.STAGED)
    legs = ["test (AINIC, py3.10)", "test (AINIC, py3.12)", "test (BNXT, py3.12)"]
    installed = "Successfully installed numpy-2.1.0 torch-2.{}.0"
    story.night(jobs=[*(Job(leg, log=log(installed.format(8))) for leg in legs), Job("publish")])
    story.repo.commit("Rename the engine, thanks @bob (#12)", files=["src/bench.cpp"])
    story.repo.commit("Mend a typo", files=["README.md"])
    story.nightly.edit(workflows.STAGED + "# a change\n")
    red = log(installed.format(9), COMPILE_ERROR, "make: *** [all] Error 1")
    failed = [broken(leg, log=red) for leg in legs[:2]]
    story.night(jobs=[*failed, Job(legs[2]), Job("publish", "skipped"), Job("docs", "skipped")])
    story.poll()
    body = story.issue.body
    assert "**Compile error**, the same in both jobs" in body
    assert body.count(f"`{COMPILE_ERROR}`") == 1
    assert "Only `AINIC` legs fail.\nSkipped as a result: `publish`." in body
    assert "2 of which changed `.github/workflows/nightly.yml`, `src/bench.cpp`" in body
    assert "; `torch` 2.8.0 → 2.9.0." in body
    assert "numpy`" not in body
    assert "@bob" not in body
    assert "#12" not in body


def test_a_break_without_a_commit_says_so(story):
    story.night()
    story.red_night()
    story.poll()
    assert "**Since the last green run:** no new commits." in story.issue.body


def test_a_new_cause_earns_a_comment_and_a_known_one_does_not(story):
    timeout = "ConnectionError: no answer from 127.0.0.1:{} after 30.{}s"
    for cause in (
        timeout.format(4000, 1),
        timeout.format(5123, 7),
        COMPILE_ERROR,
        timeout.format(6001, 3),
    ):
        story.red_night(cause)
        story.poll()
    [comment] = story.comments
    assert COMPILE_ERROR in comment


def test_the_first_cause_to_be_known_is_news(story):
    story.night(jobs=[broken(log=404)])
    story.poll()
    story.red_night(COMPILE_ERROR)
    story.poll()
    assert COMPILE_ERROR in story.comments[0]


def test_failures_that_follow_one_runner_are_worded_as_a_guess(story):
    for job in (broken(runner="node-3"), Job(runner="node-1"), broken(runner="node-3")):
        story.night(jobs=[job])
    story.poll()
    assert "It may be the runner: every recent failure was on `node-3`" in story.issue.body
    assert "`runner` node-1 → node-3" in story.issue.body


def test_a_job_that_always_runs_on_one_runner_does_not_blame_it(story):
    story.night()
    story.red_night()
    story.red_night()
    story.poll()
    assert "the runner" not in story.issue.body


def test_a_test_that_fails_passes_and_fails_again_may_be_flaky(story):
    story.night(jobs=[broken(log=pytest_log("test_sum"))])
    story.night()
    story.night(jobs=[broken(log=pytest_log("test_sum", "test_max"))])
    story.poll()
    assert "failed, passed and failed again: `tests/test_ops.py::test_sum`." in story.issue.body


def test_a_test_that_differs_between_attempts_may_be_flaky(story):
    run = story.night(jobs=[broken(log=pytest_log("test_sum", "test_max"))])
    story.wait(hours=1)
    run.rerun("failure", [broken(log=pytest_log("test_sum"))])
    story.poll()
    assert "`tests/test_ops.py::test_max`" in story.issue.body.partition("1 flaky")[2]


def test_a_job_that_was_not_run_again_is_diagnosed_from_the_attempt_that_ran_it(story):
    run = story.night(jobs=[broken("a", COMPILE_ERROR), broken("b")])
    story.wait(hours=1)
    run.rerun(None, [Job("b")], only=["b"])
    story.poll()
    assert COMPILE_ERROR in story.issue.body


def test_a_secret_in_a_log_reaches_neither_the_issue_nor_the_database(story):
    secret = "hf_" + "aB3" * 12
    story.red_night(f"RuntimeError: 401 for https://me:{secret}@host/x with {story.hub.token}")
    story.poll()
    for text in (story.issue.body, story.stored):
        assert "RuntimeError: 401" in text
        assert secret not in text
        assert story.hub.token not in text


def test_with_logs_off_the_issue_quotes_nothing(story):
    story.watch(issue={"logs": False})
    story.night(jobs=[broken(log=pytest_log("test_sum"))])
    story.poll()
    assert "**Test failure**" in story.issue.body
    assert "test_sum" not in story.issue.body


def test_a_log_is_read_once(story):
    story.red_night()
    story.poll_once()
    story.poll_once()
    assert sum(request.path.endswith("/logs") for request in story.hub.requests) == 1


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (broken(log=404), "GitHub has no log for it."),
        (broken(log=410), "The log has expired."),
        (broken(log=bytes(range(12)) * 400), "The log is not text."),
        (broken(log=log(COMPILE_ERROR).encode("utf-16")), COMPILE_ERROR),
        (broken(log=log(COMPILE_ERROR), gzip=True), COMPILE_ERROR),
        (broken(log=lambda: itertools.repeat(b"again\n" * 9999)), "The log took too long"),
    ],
    ids=["missing", "expired", "binary", "UTF-16", "gzip", "endless"],
)
def test_no_log_holds_up_the_issue(story, monkeypatch, job, words):
    monkeypatch.setattr(logs, "SECONDS_PER_LOG", 0.1 if callable(job.log) else 60)
    story.night(jobs=[job])
    story.poll()
    assert words in story.issue.body


def test_a_log_that_comes_late_is_added_without_a_comment(story):
    story.hub.fail("GET", "/blobs/*", status=503, times=None)
    story.red_night(COMPILE_ERROR)
    story.poll()
    assert "could not be fetched" in story.issue.body
    story.hub.heal()
    story.poll()
    assert COMPILE_ERROR in story.issue.body
    assert story.comments == []


def test_past_the_limit_of_jobs_it_says_what_was_left_unread(story, monkeypatch):
    for module in (showings, findings):
        monkeypatch.setattr(module, "MOST_LOGS", 2)
    story.night(jobs=[broken(f"test ({n})") for n in range(12)])
    story.poll()
    assert "in 10 jobs" in story.issue.body
    assert "these logs were not read" in story.issue.body
