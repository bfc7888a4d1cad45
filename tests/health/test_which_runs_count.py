"""Which runs and jobs decide a verdict."""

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


@pytest.mark.parametrize(
    "how",
    [
        {"event": "pull_request", "fork": True},
        {"event": "schedule", "fork": True},
        {"event": "workflow_dispatch", "branch": "fix"},
        {"event": "push"},
    ],
    ids=["a fork's pull request", "a fork", "another branch", "another event"],
)
def test_a_green_run_from_elsewhere_does_not_close_the_issue(story, red, how):
    story.repo.branch("fix")
    story.nightly.run(**how)
    assert story.poll().state == "failing"


def test_a_manual_run_counts_when_the_workflow_has_no_inputs(story, red):
    story.nightly.run(event="workflow_dispatch")
    assert story.poll().state == "passing"


def test_a_persons_run_with_unknown_inputs_does_not(story, red):
    story.nightly.edit(workflows.ACCURACY)
    story.nightly.run(event="workflow_dispatch")
    assert story.poll().state == "failing"


def test_a_cancelled_run_decides_nothing_even_if_its_summary_job_failed(story, red):
    story.night()
    story.night("cancelled", [Job.cancelled_by("alice"), broken("summary")])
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


def test_a_job_with_continue_on_error_does_not_make_a_green_run_red(story):
    story.night("success", [Job("build"), broken("optional")])
    assert story.poll().state == "passing"


class TestOnPush:
    @pytest.fixture(autouse=True)
    def on_push(self, story):
        story.nightly.edit(workflows.ON_PUSH)

    def test_the_highest_number_decides_whichever_ends_last(self, story):
        older, newer = story.nightly.start(), story.nightly.start()
        newer.finish("success")
        story.wait(hours=1)
        older.finish("failure")
        assert story.poll().state == "passing"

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


class TestChosenJobs:
    MULTI = "Linux (gfx950) / Test multi-node"

    @pytest.fixture(autouse=True)
    def caller(self, story):
        story.nightly.edit(workflows.CALLER)
        story.watch(jobs="*Test multi-node")

    def push(self, story, *jobs):
        story.wait(hours=1)
        story.nightly.run(jobs=[*jobs, Job("Linux (gfx94X) / Test multi-node", "skipped")])
        return story.poll()

    def test_only_they_decide(self, story):
        other = broken("Linux (gfx94X) / Test single-node")
        assert self.push(story, Job(self.MULTI), other).state == "passing"
        assert self.push(story, broken(self.MULTI)).state == "failing"

    def test_skipped_after_an_upstream_failure_they_are_failing(self, story):
        status = self.push(story, broken("Linux (gfx950) / Build"), Job(self.MULTI, "skipped"))
        assert status.state == "failing"
        assert "did not run, because of a failure before them" in story.issue.body
        assert self.push(story, Job("Linux (gfx950) / Build"), Job(self.MULTI)).state == "passing"

    def test_a_docs_only_push_decides_nothing(self, story):
        self.push(story, broken(self.MULTI))
        story.nightly.run(jobs=[Job("setup"), Job("Linux", "skipped"), Job("summary")])
        assert story.poll().state == "failing"

    def test_ignored_jobs_decide_nothing(self, story):
        story.watch(ignore_jobs=["lint [fast]"])
        assert self.push(story, Job(self.MULTI), broken("lint [fast]")).state == "passing"

    def test_a_glob_that_matches_nothing_is_pointed_out(self, story):
        story.watch(jobs="multinode")
        assert "check the globs" in self.push(story, Job(self.MULTI)).reason

    def test_a_summary_job_that_fails_as_a_result_is_not_a_cause(self, story):
        story.watch()
        self.push(story, broken(self.MULTI), broken("summary", "Error: jobs failed"))
        findings = story.kept("evidence").findings
        assert [job.name for f in findings for job in f.jobs] == [self.MULTI]


def test_a_renamed_repository_keeps_its_issue(story, red):
    story.repo.rename("acme/accelerators")
    story.night(took=timedelta(minutes=5))
    assert story.poll().repo == "acme/accelerators"
    assert story.issue.state == "closed"
