"""Decisions that meet an overwritten body, or a workflow's own issues."""

import pytest

from tests.failures.suites import MOE, RING, pytest_job


def fail(story, *tests):
    story.night(jobs=[pytest_job(tests)])


def quarantine(story, test):
    assert story.cli("quarantine", "nightly", test).code == 0
    story.poll_once()


@pytest.mark.parametrize("left", [[], [MOE]], ids=["closed", "open"])
def test_decisions_are_written_again_into_a_body_that_was_overwritten(story, left):
    fail(story)
    fail(story, RING, *left)
    story.poll_once()
    quarantine(story, RING)
    story.issue.edit(body="My notes.")
    story.poll_once()
    story.lose_database()
    fail(story, RING, *left)
    story.poll()

    assert story.issue.body.startswith("My notes.")
    assert story.issue.state == ("open" if left else "closed")
    assert story.cli("brief", "nightly", RING, "--json").json["quarantined_until"]


def test_the_issue_that_a_step_files_each_night_carries_a_quarantine_on(story):
    story.watch(issue={"template": "ci-test-failure.md", "adopt": True})

    def night(*tests):
        fail(story, *tests)
        filed = story.repo.open_issue("Nightly CI test failure", "Red.", by="github-actions[bot]")
        story.poll_once()
        story.poll_once()
        return filed

    night(RING)
    quarantine(story, RING)
    assert night(RING).state == "closed"
    story.lose_database()
    assert night(RING).state == "closed"
    assert MOE in night(RING, MOE).body
    assert len(story.repo.open_issues) == 1
