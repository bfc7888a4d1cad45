"""How often the daemon looks: by what is due, and by what quota is left."""

from datetime import timedelta

from bot.github.budget import may_read_history
from tests.service.driving import driving, to
from tests.story import broken

MINUTE = timedelta(minutes=1)


def test_a_live_run_is_looked_at_on_every_tick(story):
    story.until(3, 5)
    story.nightly.start()
    with driving(story) as bot:
        assert len(to("/runs", bot.run(minutes=12))) == 12


def test_an_expected_run_is_looked_for_on_every_other_tick(story):
    story.until(3, 5)
    with driving(story) as bot:
        assert len(to("/runs", bot.run(minutes=12))) == 6


def test_an_idle_watch_is_looked_at_seldom_and_for_free(story):
    story.night()
    with driving(story) as bot:
        bot.run(minutes=10)  # reads the history
        requests = bot.run(minutes=30)
    assert len(to("/runs", requests)) == 3
    assert {request.status for request in requests} == {304}


def test_looks_thin_out_as_the_quota_runs_low(story):
    story.until(3, 5)
    story.hub.exhaust(left=400)
    with driving(story) as bot:
        assert bot.status().due_at == story.clock.now() + 8 * MINUTE


def test_the_last_of_the_quota_is_kept_for_wake_ups_until_it_resets(story):
    story.until(3, 5)
    run = story.nightly.start()
    story.hub.exhaust(left=200)
    with driving(story) as bot:
        assert bot.run(minutes=10) == []
        run.finish(jobs=[broken()])
        bot.wake()
        assert story.issue.state == "open"
        bot.run(minutes=60, step=300)
        assert bot.status().state == "failing"


def test_history_waits_for_the_verdict_and_for_spare_quota(story):
    for _ in range(3):
        story.night()
    story.hub.exhaust(left=1400)
    with driving(story) as bot:
        assert bot.status().state == "passing"
        assert to("/jobs", story.hub.requests) == []
        assert to("/jobs", bot.run(minutes=50, step=600)) == []
        assert len(to("/jobs", bot.run(minutes=30, step=600))) == 3


def test_a_new_green_runs_jobs_wait_for_a_quiet_hour_and_a_backlog_does_not():
    busy = {"quota_left": 0.75, "hour_gone": 0.5}
    assert not may_read_history(unread=1, **busy)
    assert may_read_history(unread=30, **busy)
    assert may_read_history(unread=1, quota_left=0.9, hour_gone=0.5)
