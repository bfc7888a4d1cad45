"""Runs like earlier ones, results in replies, and an issue that waits for its retry."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken

BEFORE_ISSUE = {"rerun": "always", "before_issue": True}


def test_like_repeats_the_ref_and_the_inputs_but_keeps_no_secret(story):
    story.nightly.edit(workflows.ACCURACY)
    story.repo.branch("fix")
    (story.folder / "note").write_text("correct-horse")
    sent = story.cli("dispatch", "nightly", "-r", "fix", "-f", "suite=full", "-F", "note=@note")
    story.nightly.dispatches[0].run.finish()
    assert "correct-horse" not in story.stored
    assert "did not keep note" in story.cli("dispatch", "--like", sent.out).err
    again = story.cli("dispatch", "--like", sent.out, "-f", "note=other", "--json").json
    assert (again["ref"], again["inputs"]) == ("fix", {"suite": "full", "note": "other"})
    by_hand = story.nightly.run(event="workflow_dispatch", inputs={"suite": "full"})
    result = story.cli("dispatch", "--like", by_hand.html_url, "--json")
    assert (result.json["inputs"], "are not known" in result.err) == ({}, True)


def test_the_reply_shows_the_result_of_a_run_that_does_not_count(story):
    story.nightly.edit(workflows.ACCURACY)
    story.red_night()
    story.poll_once()
    story.issue.comment("alice", "/bot dispatch note=correct-horse")
    story.poll_once()
    run = story.nightly.dispatches[0].run.finish("success")
    story.lose_database()
    story.poll()
    [_, reply] = story.comments
    assert "**It passed**" in reply
    assert "does not count" in reply
    assert story.issue.state == "open"
    story.use_database(story.folder / "state-0.db")
    like = story.cli("dispatch", "--like", run.html_url, "--json").json
    assert like["inputs"] == {"note": "correct-horse"}
    assert "correct-horse" not in story.stored


def test_a_comment_reruns_one_job_and_its_reply_waits_for_that_attempt(story):
    run = story.night(jobs=[broken("test (mi300, bf16)"), broken("docs")])
    story.poll_once()
    story.issue.comment("alice", "/bot rerun test (mi300, bf16)")
    story.poll_once()
    assert [job.spec.name for job in run.jobs if not job.carried] == ["test (mi300, bf16)"]
    assert "**It" not in story.comments[1]
    run.finish(jobs=[Job("test (mi300, bf16)")])
    story.poll_once()
    assert "**It failed** in `docs`." in story.comments[1]


@pytest.mark.parametrize(
    ("then", "issues"),
    [
        (lambda story, run: run.finish("success"), 0),
        (lambda story, run: run.finish(jobs=[broken()]), 1),
        (lambda story, run: run.cancel(), 1),
        (lambda story, run: story.wait(hours=4), 1),
    ],
    ids=["passes", "fails again", "is cancelled", "is stuck"],
)
def test_the_issue_waits_for_the_second_try(story, then, issues):
    story.watch(retry=BEFORE_ISSUE)
    run = story.red_night()
    story.poll_once()
    story.wait(minutes=30)
    story.lose_database()
    story.poll_once()
    assert (run.attempt, story.repo.issues) == (2, [])
    then(story, run)
    story.poll_once()
    assert (run.attempt, len(story.repo.issues)) == (2, issues)


def test_the_issue_opens_in_the_same_pass_if_the_second_try_is_refused(story):
    story.watch(retry=BEFORE_ISSUE)
    story.red_night()
    story.hub.fail("POST", "*/rerun-failed-jobs", status=403)
    story.poll_once()
    assert (len(story.repo.issues), story.nightly.reruns) == (1, [])
