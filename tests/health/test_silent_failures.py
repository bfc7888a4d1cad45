"""The nightlies that never turn red: missed, stuck, cancelled, disabled and hollow."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken


class TestMissed:
    def test_a_slot_is_missed_once_its_grace_has_passed(self, story):
        story.night()
        story.wait(days=1)
        story.until(8, 59)
        assert story.poll().state == "passing"
        story.until(9, 1)
        assert story.poll().state == "missed"
        assert story.issue.title == "Nightly did not run on main"
        assert "due at 2026-03-04 03:00 UTC" in story.issue.body

    def test_the_issue_closes_on_the_next_green_run_and_not_when_it_starts(self, story):
        story.night()
        story.wait(hours=31)
        story.poll()
        late = story.nightly.start()
        story.poll()
        assert (story.issue.state, story.comments) == ("open", [])
        story.wait(hours=1)
        late.finish("success")
        story.poll()
        assert story.issue.state == "closed"

    def test_the_grace_widens_to_the_worst_recent_delay(self, story):
        story.until(3)
        story.until(16, 10)
        story.nightly.run()  # began 13 hours late
        story.until(3)
        story.until(17, 59)
        assert story.poll().state == "passing"
        story.until(18, 1)
        assert "grace 15h" in story.poll().reason

    def test_slots_from_before_the_schedule_existed_do_not_count(self, story):
        story.nightly.edit(workflows.ON_PUSH)
        story.wait(days=5)
        story.nightly.edit(workflows.CANCELLING)
        story.wait(hours=1)
        assert story.poll().state == "new"
        story.wait(days=1)
        assert story.poll().state == "missed"

    def test_a_slot_is_in_its_own_time_zone(self, story):
        story.nightly.edit(workflows.STAGED.replace('* * *"', '* * *", timezone: Asia/Tokyo'))
        story.wait(hours=13)
        assert "due at 2026-03-02 18:00 UTC" in story.poll().reason

    def test_expect_every_notices_silence_without_a_schedule(self, story):
        story.nightly.edit(workflows.ON_PUSH)
        story.watch(expect_every="24h")
        story.wait(hours=1)
        story.nightly.run()
        story.wait(hours=29)
        assert story.poll().state == "passing"
        story.wait(hours=2)
        assert story.poll().state == "missed"
        assert "expected every 1d" in story.issue.body

    def test_silence_is_confirmed_without_filters(self, story):
        story.night()
        story.repo.freeze_run_index()
        story.night()
        for _ in range(40):
            story.nightly.run(event="pull_request", fork=True)
        story.wait(hours=8)
        assert story.poll().state == "passing"
        assert story.repo.issues == []


class TestStuck:
    @pytest.fixture(autouse=True)
    def staged(self, story):
        story.nightly.edit(workflows.STAGED)
        story.night()
        story.until(3)

    def test_it_names_the_job_its_labels_and_since_when(self, story):
        story.nightly.start([Job("build", status="queued", labels=["self-hosted", "mi200"])])
        story.wait(hours=2)
        assert story.poll().state == "passing"
        story.wait(hours=2)
        assert story.poll().state == "stuck"
        assert "| self-hosted, mi200 | 2026-03-04 03:00 UTC |" in story.issue.body

    def test_a_job_that_waits_on_needs_is_not_waiting_for_a_runner(self, story):
        story.nightly.start([Job("build", status="in_progress"), Job("test", status="queued")])
        story.wait(hours=5)
        assert story.poll().state == "passing"

    def test_nor_is_one_that_waits_on_a_concurrency_group(self, story):
        story.nightly.start([Job("build", status="pending")], status="pending")
        story.wait(hours=5)
        assert story.poll().state == "passing"

    def test_nor_is_one_that_was_cancelled_while_it_awaited_approval(self, story):
        story.nightly.edit(workflows.STAGED.replace("docs: {", "docs: {environment: pages, "))
        run = story.nightly.start([Job("docs", status="waiting")], status="waiting")
        story.wait(hours=4)
        run.cancel("alice")
        assert story.poll().state == "passing"

    def test_a_run_past_its_limit(self, story):
        story.nightly.start([Job("build", status="in_progress")])
        story.wait(hours=13)
        assert story.poll().reason == "run 2 has not finished within 12h"

    def test_an_offline_runner_is_one_issue_with_no_comment_night_after_night(self, story):
        for _ in range(3):
            waiting = story.nightly.start([Job("build", status="queued")])
            story.wait(hours=4)
            assert story.poll().state == "stuck"
            story.until(3)
            waiting.cancel(by=None)
            assert story.poll().state == "stuck"
        assert story.comments == []

    def test_an_unfinished_run_older_than_the_deciding_one_is_ignored(self, story):
        story.nightly.start([Job("build", status="queued")])
        story.wait(hours=1)
        story.night()
        assert story.poll().state == "passing"

    def test_slot_after_slot_without_a_result(self, story):
        story.night("cancelled", [Job.superseded("build")])
        assert story.poll().state == "passing"
        story.night("cancelled", [Job.superseded("build")])
        assert story.poll().state == "stuck"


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
    "newer run": ([Job.superseded()], "new", None),
    "person": ([Job.cancelled_by("alice")], "new", None),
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
    assert story.poll().state == state
    if words:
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

    def test_by_a_person_there_is_no_issue(self, story):
        story.red_night()
        story.nightly.disable("manually")
        assert story.poll().state == "disabled"
        assert story.repo.issues == []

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


@pytest.mark.parametrize(
    ("jobs", "state"),
    [
        ([Job("multi-node", steps={"Test gfx950": "success"})], "passing"),
        ([Job("multi-node", steps={"Test gfx950": "skipped"})], "hollow"),
        ([Job("multi-node", steps={"Checkout": "success"})], "hollow"),
        ([Job("build"), Job("multi-node", "skipped")], "hollow"),
        ([Job("build")], "hollow"),
    ],
)
def test_a_green_run_is_hollow_without_what_must_run(story, jobs, state):
    story.watch(must_run={"job": "multi*", "step": "Test gfx950"})
    story.night(jobs=jobs)
    assert story.poll().state == state
    assert ["Green, but hollow" in issue.body for issue in story.repo.issues] == (
        [True] if state == "hollow" else []
    )


def test_a_change_of_state_is_a_comment_and_an_edit_of_the_one_issue(story):
    story.red_night()
    story.poll()
    story.wait(hours=31)
    story.poll()
    [comment] = story.comments
    assert "Nothing has run" in comment
    assert "Nothing has run" in story.issue.body
    assert story.issue.title == "Nightly is failing on main"


class TestDailyCap:
    @pytest.fixture
    def fleet(self, story):
        files = [story.repo.workflow(f"w{n}.yml") for n in range(14)]
        watches = [{"repo": "acme/gpu", "workflow": f"w{n}.yml"} for n in range(14)]
        story.configure({"watches": watches})
        story.until(3, 30)
        for workflow in files:
            workflow.run(jobs=[broken(cause="OSError: [Errno 28] No space left on device")])
        story.poll()
        return files

    def test_the_rest_share_one_summary_grouped_by_cause(self, story, fleet):
        *own, summary = story.repo.issues
        assert len(own) == 10
        assert summary.title == "Many workflows are unhealthy at once"
        assert summary.body.count("No space left on device") == 1
        assert summary.body.count("- [acme-gpu-w") == 4

    def test_they_get_their_own_a_day_later_and_the_summary_closes(self, story, fleet):
        summary = story.repo.issues[-1]
        story.wait(hours=25)
        story.poll()
        assert (len(story.repo.open_issues), summary.state) == (14, "closed")

    def test_automatic_retries_pause_while_it_is_open(self, story, fleet):
        story.watch(retry={"rerun": "always"})
        story.nightly.run("failure")
        assert "retries are paused" in story.poll_once().held[0]
        assert story.nightly.reruns == []

    def test_a_watch_that_meets_the_cap_is_not_retried_though_the_summary_is_not_open(
        self, story, fleet
    ):
        story.repo.issues[-1].close()
        story.watch(retry={"rerun": "always"})
        story.nightly.run("failure")
        story.poll_once()
        assert story.nightly.reruns == []
