"""No answer depends on how many other runs lie above the one that decides."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.health import listing
from tests import workflows
from tests.story import broken


@pytest.fixture(autouse=True)
def on_push(story):
    story.nightly.edit(workflows.ON_PUSH)


def live(story, count):
    for _ in range(count):
        story.wait(seconds=20)
        story.nightly.start()


def superseded(story, count):
    """Each is cancelled by the next, and the last is still live."""
    run = story.nightly.start()
    for _ in range(count):
        story.wait(minutes=10)
        older, run = run, story.nightly.start()
        older.cancel(by=None)


def of_pull_requests(story, count):
    for _ in range(count):
        story.wait(minutes=1)
        story.nightly.run(fork=True)


def skipped(story, count):
    for _ in range(count):
        story.wait(minutes=1)
        story.nightly.run(jobs=[Job(conclusion="skipped")])


@pytest.mark.parametrize(
    ("bury", "count"), [(live, 35), (superseded, 130), (of_pull_requests, 330), (skipped, 35)]
)
def test_a_buried_red_run_gets_its_issue(story, bury, count):
    red = story.nightly.run(jobs=[broken()])
    bury(story, count)
    status = story.poll_once()
    assert (status.state, status.run_url) == ("failing", red.html_url)
    assert "the tensor is empty" in story.issue.body


@pytest.mark.parametrize("forgetful", [False, True])
@pytest.mark.parametrize(("bury", "count"), [(superseded, 35), (of_pull_requests, 330)])
def test_a_green_run_buried_between_two_passes_closes_the_issue(story, bury, count, forgetful):
    story.nightly.run(jobs=[broken()])
    story.poll_once()
    story.wait(hours=1)
    green = story.nightly.run()
    bury(story, count)
    if forgetful:
        story.lose_database()
    assert story.poll_once().state == "passing"
    assert story.issue.state == "closed"
    assert green.html_url in story.comments[-1]


def red_runs(story, count):
    for _ in range(count):
        story.wait(hours=1)
        story.nightly.run(jobs=[broken()], took=timedelta(minutes=1))
    story.hub.exhaust(left=1000)  # too little for the past's jobs, which the count does not need


def test_a_long_streak_is_counted_to_its_last_green_run(story):
    green = story.nightly.run()
    red_runs(story, 260)
    story.poll_once()
    assert "Red for 260 runs, since 2026-03-02" in story.issue.body
    assert f"Last green: [run 1]({green.html_url})" in story.issue.body
    red_runs(story, 1)
    story.poll_once()
    assert "Red for 261 runs, since 2026-03-02" in story.issue.body


def test_a_streak_beyond_the_bound_is_not_shown_as_a_total(story, monkeypatch):
    monkeypatch.setattr(listing, "MOST_LISTED", 100)
    story.nightly.run()
    red_runs(story, 140)
    story.poll_once()
    assert "Red for at least 100 runs" in story.issue.body
