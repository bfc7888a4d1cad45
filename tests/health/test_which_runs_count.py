"""Which runs a pass finds, though listings are stale and runs are re-run or deleted."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken


@pytest.fixture
def red(story):
    run = story.red_night()
    story.poll()
    story.wait(hours=1)
    return run


def test_green_runs_from_elsewhere_do_not_close_the_issue_and_a_manual_one_does(story, red):
    story.repo.branch("fix")
    story.nightly.run(event="pull_request", fork=True)
    story.nightly.run(event="schedule", fork=True)
    story.nightly.run(event="workflow_dispatch", branch="fix")
    story.nightly.run(event="push")
    assert story.poll().state == "failing"
    story.nightly.run(event="workflow_dispatch")
    assert story.poll().state == "passing"


def test_a_rerun_that_passes_is_flaky(story, red):
    red.rerun("success")
    status = story.poll()
    assert (status.state, status.flaky, story.issue.state) == ("passing", True, "closed")
    assert "2 attempts on the same commit" in story.comments[0]


def test_a_run_keeps_its_result_while_it_is_rerun_and_if_that_is_cancelled(story, red):
    red.rerun()
    assert story.poll().state == "failing"
    red.cancel("alice")
    assert story.poll().state == "failing"
    assert story.comments == []


def test_a_green_run_that_skipped_the_failed_job_proves_nothing(story):
    story.night(jobs=[Job("build"), broken("test (cuda)")])
    story.poll()
    for _ in range(2):
        story.night(jobs=[Job("build"), Job("test (${{ matrix.gpu }})", "skipped")])
        assert story.poll().state == "failing"
    assert "is green, but it skipped the jobs that failed" in story.issue.body
    story.night(jobs=[Job("build"), Job("test (cuda)")])
    assert story.poll().state == "passing"


def test_a_failed_job_is_owed_until_it_runs_again(story):
    story.night(jobs=[Job("lint"), broken("gpu")])
    story.night(jobs=[broken("lint"), Job("gpu", "skipped")])
    story.night(jobs=[Job("lint"), Job("gpu", "skipped")])
    assert story.poll().state == "failing"


def test_a_deleted_run_does_not_hide_a_later_failure(story):
    green = story.night()
    story.poll()
    green.delete()
    story.red_night()
    assert story.poll_once().state == "failing"


class TestOnPush:
    @pytest.fixture(autouse=True)
    def on_push(self, story):
        story.nightly.edit(workflows.ON_PUSH)

    def test_a_run_is_found_behind_pages_of_pull_requests(self, story):
        story.nightly.run("failure")
        for _ in range(70):
            story.nightly.run(event="pull_request", fork=True)
        assert story.poll().state == "failing"

    def test_a_stale_listing_never_moves_the_verdict_back(self, story):
        story.nightly.run()
        story.repo.freeze_run_index()
        story.nightly.run("failure")
        story.poll()
        for _ in range(40):
            story.nightly.run(event="pull_request", fork=True)
        assert story.poll().state == "failing"
        story.lose_database()
        assert story.poll().state == "failing"

    def test_a_stale_listing_does_not_open_an_issue_for_a_run_since_mended(self, story):
        story.nightly.run("failure")
        story.repo.freeze_run_index()
        story.nightly.run()
        for _ in range(40):
            story.nightly.run(event="pull_request", fork=True)
        assert story.poll().state == "passing"
        assert story.repo.issues == []

    def test_a_stale_listing_does_not_hide_a_failure(self, story):
        story.nightly.run()
        story.poll()
        story.repo.freeze_run_index()
        story.nightly.run("failure")
        for _ in range(35):
            story.nightly.run(event="pull_request", fork=True)
        assert story.poll().state == "failing"

    def test_deleting_the_red_run_does_not_close_the_issue(self, story):
        story.nightly.run()
        red = story.nightly.run("failure")
        story.poll()
        red.delete()
        story.poll()
        assert story.issue.state == "open"


def test_a_summary_job_that_fails_as_a_result_is_not_a_cause(story):
    story.nightly.edit(workflows.CALLER)
    story.nightly.run(
        jobs=[broken("Linux (gfx950) / Test"), broken("summary", "Error: jobs failed")]
    )
    story.poll()
    findings = story.kept("evidence").findings
    assert [job.name for f in findings for job in f.jobs] == ["Linux (gfx950) / Test"]


def test_a_renamed_repository_keeps_its_issue(story, red):
    story.repo.rename("acme/accelerators")
    story.night(took=timedelta(minutes=5))
    assert story.poll().repo == "acme/accelerators"
    assert story.issue.state == "closed"
