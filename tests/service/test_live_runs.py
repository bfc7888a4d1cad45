"""While a run is live, one request a tick stands in for a pass, and must miss nothing."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests.service.driving import driving, to
from tests.story import broken


@pytest.fixture
def live(story):
    story.until(3, 5)
    return story.nightly.start()


def test_waiting_for_a_run_takes_one_free_request_a_tick(story, live):
    with driving(story) as bot:
        requests = bot.run(minutes=8)
        assert [(r.path.rpartition("/")[2], r.status) for r in requests] == [("runs", 304)] * 8
        assert bot.status().due_at > story.clock.now(), "the dashboard would call it stale"


def test_a_red_end_has_its_issue_on_the_next_tick(story, live):
    with driving(story) as bot:
        bot.run(minutes=3)
        live.finish(jobs=[broken()])
        bot.run(minutes=1)
    assert live.html_url in story.issue.body


def test_a_later_run_that_ends_first_is_seen_on_the_next_tick(story, live):
    with driving(story) as bot:
        bot.run(minutes=3)
        story.nightly.run(jobs=[broken()])
        bot.run(minutes=1)
        assert bot.status().state == "failing"


def test_runs_on_other_branches_start_no_pass(story, live):
    with driving(story) as bot:
        checked_at = bot.status().checked_at
        bot.run(minutes=1)
        story.nightly.run(branch="topic", event="pull_request")
        bot.run(minutes=2)
        assert bot.status().checked_at == checked_at


def test_a_run_pushed_off_the_first_page_is_still_followed(story, live):
    story.hub.max_page = 2
    with driving(story) as bot:
        for _ in range(3):
            story.nightly.run(branch="topic", event="pull_request")
        bot.run(minutes=2)
        live.finish(jobs=[broken()])
        bot.run(minutes=1)
        assert bot.status().state == "failing"


def test_a_queued_job_is_stuck_on_time_though_its_listing_never_changes(story):
    story.watch(queued_limit="5m")
    story.until(3, 5)
    story.nightly.start([Job(status="queued")])
    with driving(story) as bot:
        bot.run(minutes=7)
        assert bot.status().state == "stuck"


def test_a_command_does_not_wait_for_the_live_run(story):
    story.red_night()
    story.poll_once()
    story.until(3, 5)
    story.nightly.start()
    with driving(story) as bot:
        bot.run(minutes=1)
        story.issue.comment("alice", "/bot help")
        bot.run(minutes=2)
    assert "/bot snooze" in story.comments[-1]


def test_an_error_is_shown_and_the_run_is_followed_afterwards(story, live):
    with driving(story) as bot:
        outage = story.hub.fail("GET", "*/runs", times=None)
        bot.run(minutes=1)
        assert bot.status().state == "unknown"
        outage.clear()
        live.finish(jobs=[broken()])
        bot.run(minutes=1)
        assert bot.status().state == "failing"


def test_a_replica_leaves_a_run_to_the_one_that_looks_out_and_takes_over_if_that_dies(story):
    story.until(3, 5)
    with driving(story) as second:
        live = story.nightly.start()
        with driving(story):
            assert to("/runs", second.run(minutes=3)) == []
        live.finish(jobs=[broken()])
        second.run(minutes=10)
    assert story.issue.state == "open"


def test_a_pass_by_another_process_is_not_put_off(story, live):
    with driving(story) as bot:
        outdated, far = story.clock.now(), story.clock.now() + timedelta(days=1)
        assert not bot.bot.store.watches.postpone("nightly", outdated, far)
        assert bot.status().due_at < far
