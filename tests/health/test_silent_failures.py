"""What a pass reads to notice the nightlies that never turn red."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken


class TestMissed:
    def test_slots_from_before_the_schedule_existed_do_not_count(self, story):
        story.nightly.edit(workflows.ON_PUSH)
        story.wait(days=5)
        story.nightly.edit(workflows.CANCELLING)
        story.wait(hours=1)
        assert story.poll().state == "new"
        story.wait(days=1)
        assert story.poll().state == "missed"

    def test_silence_is_confirmed_without_filters(self, story):
        story.night()
        story.repo.freeze_run_index()
        story.night()
        for _ in range(40):
            story.nightly.run(event="pull_request", fork=True)
        story.wait(hours=8)
        assert story.poll().state == "passing"
        assert story.repo.issues == []


def test_an_offline_runner_is_one_issue_with_no_comment_night_after_night(story):
    story.night()
    story.until(3)
    for _ in range(2):
        waiting = story.nightly.start([Job(status="queued", labels=["self-hosted", "mi200"])])
        story.wait(hours=4)
        assert story.poll().state == "stuck"
        story.until(3)
        waiting.cancel(by=None)
        assert story.poll().state == "stuck"
    assert "| self-hosted, mi200 |" in story.issue.body
    assert story.comments == []


def test_the_steps_that_must_run_are_read_though_the_run_is_green(story):
    story.watch(must_run={"job": "multi*", "step": "Test gfx950"})
    story.night(jobs=[Job("multi-node", steps={"Test gfx950": "skipped"})])
    assert story.poll().state == "hollow"


CANCELED = "The operation was canceled."
SHUTDOWN = "##[error]The runner has received a shutdown signal."
ENDINGS = {
    "timeout": ([Job.timed_out(after=timedelta(minutes=45))], "failing", "Ran out of time"),
    "queue": ([Job.queued_for_a_day()], "stuck", "cancelled while it waited"),
    "lost runner": ([Job.lost_runner()], "failing", "The runner was lost"),
    "fail-fast": (
        [broken("test (a)"), Job.fail_fast("test (b)")],
        "failing",
        "Fail-fast cancelled 1 other job",
    ),
}


@pytest.mark.parametrize("annotations", [True, False], ids=["told", "guessed"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_cancelled_jobs_are_told_apart(story, ending, annotations):
    jobs, state, words = ENDINGS[ending]
    story.nightly.edit(workflows.STAGED)
    if not annotations:
        story.setenv("GITHUB_TOKEN", story.hub.personal_token("nightly-bot", checks=None))
    story.wait(days=1)
    story.night(jobs=jobs)
    assert story.poll_once().state == state
    assert words in story.issue.body
    assert ("a guess" in story.issue.body) == (not annotations and ending != "fail-fast")


@pytest.mark.parametrize(
    ("jobs", "state"),
    [
        ([Job("test", "cancelled", annotations=[CANCELED], log=SHUTDOWN)], "failing"),
        ([Job("test", "cancelled", annotations=[CANCELED])], "new"),
        (
            [Job.cancelled_by("alice", f"t ({n})", took=timedelta(hours=1)) for n in range(22)],
            "new",
        ),
    ],
    ids=["a shutdown that only the log names", "no cause anywhere", "more jobs than are annotated"],
)
def test_a_cancelled_job_without_a_telling_annotation(story, jobs, state):
    story.night(jobs=jobs)
    assert story.poll().state == state


def test_a_run_without_jobs_is_a_failure_that_says_so(story):
    story.night()
    story.nightly.edit("on: [schedule\njobs:")
    story.nightly.run("failure", [], event="push", title=".github/workflows/nightly.yml")
    assert story.poll().state == "failing"
    assert "The run has no jobs" in story.issue.body
    assert "nightly.yml:2: not valid YAML" in story.issue.body


class TestDisabled:
    def test_for_inactivity_it_says_how_to_enable_it(self, story):
        story.night()
        story.nightly.disable("inactivity")
        story.wait(days=3)
        assert story.poll().state == "disabled"
        assert "`gh workflow enable nightly.yml -R acme/gpu`" in story.issue.body
        story.nightly.enable()
        story.poll()
        assert (story.issue.state, story.comments) == ("open", [])
        story.night()
        story.poll()
        assert story.issue.state == "closed"

    def test_a_renamed_file_is_reported_with_its_likely_new_name(self, story):
        story.night()
        story.poll()
        story.nightly.rename("nightly-gpu.yml")
        assert story.poll().state == "disabled"
        assert "It may now be `nightly-gpu.yml`" in story.issue.body
        story.watch(workflow="nightly-gpu.yml")
        story.until(3, 30)
        story.repo.workflow("nightly-gpu.yml").run()
        story.poll()
        assert story.issue.state == "closed"


def test_a_job_that_fails_and_then_cancels_its_run_opens_an_issue_with_its_cause(story):
    story.night()
    steps, log = (
        {"Run tests": "failure", "Cancel": "success"},
        broken("unit", "KeyError: 'rope'").log,
    )
    story.night(jobs=[Job.cancelled_by("github-actions[bot]", "unit", steps=steps, log=log)])
    assert story.poll().reason == "run 2 failed in unit"
    assert "KeyError: 'rope'" in story.issue.body


def test_a_nightly_that_is_always_skipped_says_so_and_is_a_fault_only_with_must_run(story):
    story.night()
    for _ in range(3):
        story.night(jobs=[Job("test", "skipped")])
    status = story.poll()
    assert (status.state, status.reason) == (
        "passing",
        "run 1 passed; the last 3 runs were skipped",
    )
    assert story.repo.issues == []
    story.watch(must_run="test")
    assert story.poll().state == "hollow"
