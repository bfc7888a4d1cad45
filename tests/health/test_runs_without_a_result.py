"""Cancelled and skipped runs neither hide trouble nor end it."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken

DOCS_ONLY = [Job("test", "skipped"), Job("lint")]


@pytest.fixture(autouse=True)
def on_push(story):
    story.nightly.edit(workflows.ON_PUSH)


def superseded_after(story, job, hours):
    run = story.nightly.start([job])
    story.wait(hours=hours)
    run.cancel(by=None)


def test_a_job_that_seldom_runs_still_opens_and_closes_its_issue(story):
    def thrice(job):
        for _ in range(3):
            for jobs in ([job, Job("lint")], *[DOCS_ONLY] * 15):
                story.wait(hours=1)
                story.nightly.run(jobs=jobs)
            story.poll_once()

    story.watch(jobs=["test"], open_after=3, close_after=3)
    thrice(broken())
    assert story.issue.state == "open"
    thrice(Job())
    assert story.issue.state == "closed"


def test_the_waits_for_an_offline_runner_add_up_from_pass_to_pass(story):
    story.nightly.run()
    states = []
    for _ in range(4):
        superseded_after(story, Job(status="queued"), hours=1)
        states.append(story.poll().state)
    assert states == ["passing", "passing", "stuck", "stuck"]
    assert "2026-03-02 12:00 UTC" in story.issue.body
    assert story.comments == []
