"""Wake-ups, broken watches, dry runs and the daemon's own health."""

import threading

from bot.database.connection import StoreError
from bot.reconcile import summing_up
from bot.reconcile.collect import Collector
from bot.reconcile.watch_store import WatchStore
from bot.service.daemon import WAKES
from tests.service.driving import driving, many, to
from tests.story import broken


def test_a_flood_of_wake_ups_starts_few_passes_and_the_last_is_not_lost(story):
    story.until(3, 30)
    with driving(story) as bot:
        story.hub.requests.clear()
        for _ in range(50):
            bot.wake()
        assert len(to("/runs", story.hub.requests)) == WAKES
        story.nightly.run(jobs=[broken()])
        bot.wake()
        bot.run(seconds=30, step=30)
    assert story.issue.state == "open"


def test_a_wake_up_during_a_pass_starts_another(story):
    with driving(story) as bot:
        story.hub.after("GET", "*/runs", lambda _: bot.bot.store.watches.wake(["nightly"]))
        bot.wake()
        assert len(to("/runs", bot.run(seconds=3, step=1))) == 1


def test_a_woken_watch_goes_before_those_that_are_only_due(story, monkeypatch):
    monkeypatch.setattr("bot.service.workers.WORKERS", 1)
    *_, last = many(story, 4)
    with driving(story) as bot:
        story.wait(minutes=10)
        story.hub.requests.clear()
        bot.wake("w3")
    first, *rest = to("/runs", story.hub.requests)
    assert (f"/{last.id}/" in first.path, len(rest)) == (True, 3)


def test_one_broken_watch_never_stops_the_others(story, monkeypatch, caplog):
    unreadable, _, _, sound = many(story, 4)
    story.until(3, 30)
    sound.run(jobs=[broken()])
    story.hub.fail("GET", f"*/{unreadable.id}/runs", times=None)

    def crashing(real, name, name_in):
        return lambda bot, *rest: 1 / 0 if name_in(rest) == name else real(bot, *rest)

    monkeypatch.setattr(Collector, "look", crashing(Collector.look, "w1", lambda a: a[0].name))
    monkeypatch.setattr(
        summing_up, "save", crashing(summing_up.save, "w2", lambda a: a[1].status.name)
    )
    with driving(story) as bot:
        bot.run(seconds=10, step=1)
        assert "502" in bot.status("w0").error
        assert "crashed" in bot.status("w1").error
        assert bot.status("w3").issue_url
        assert bot.daemon.health().problems == ()
    assert caplog.text.count("w2: division by zero") == 1, "it is tried again on every beat"


def test_a_watch_that_another_process_holds_is_tried_again_in_a_moment(story):
    with driving(story) as bot:
        story.red_night()
        with bot.bot.store.lock("nightly"):
            bot.daemon.settle()
        assert story.repo.issues == []
        bot.run(seconds=1, step=1)
    assert story.issue.state == "open"


def test_a_dry_run_says_once_what_it_would_do_and_writes_nothing(story):
    story.red_night()
    with driving(story, dry_run=True) as bot:
        bot.run(minutes=6)
        told = [a.text for a in bot.bot.store.watches.activity("nightly") if a.kind == "dry run"]
    assert told == ["would open: Nightly is failing on main"]
    assert story.hub.writes == []


def test_a_daemon_with_nothing_due_is_healthy(story):
    story.configure("poll_interval: 1h\nwatches: [{repo: acme/gpu, workflow: nightly.yml}]")
    with driving(story) as bot:
        assert bot.run(minutes=30, step=300) == []
        health = bot.daemon.health()
    assert health.problems == ()
    assert health.quota_left == {"token": 5000 - story.hub.quota.spent}


def test_passes_that_cannot_be_saved_are_a_health_problem(story, monkeypatch):
    def full(*_):
        raise StoreError("database or disk is full")

    with driving(story) as bot:
        monkeypatch.setattr(WatchStore, "save", full)
        for _ in range(3):
            story.wait(minutes=11)
            bot.daemon.settle()
            bot.daemon.beat()
        assert bot.daemon.health().problems == ("passes have stopped",)


def test_a_pass_that_hangs_is_a_health_problem_until_it_ends(story):
    with driving(story) as bot:
        release = threading.Event()
        held = story.hub.before("GET", "*/runs", lambda _: release.wait(30))
        story.wait(minutes=10)
        bot.daemon.beat()
        assert held.reached.wait(30)
        story.wait(minutes=11)
        bot.daemon.beat()
        problems = bot.daemon.health().problems
        release.set()
        bot.daemon.settle()
        assert problems == ("passes have stopped",)
        assert bot.daemon.health().problems == ()


def test_dead_credentials_are_a_health_problem_until_they_work_again(story):
    with driving(story) as bot:
        rejection = story.hub.fail(status=401, message="Bad credentials", times=None)
        bot.wake()
        assert bot.daemon.health().problems == ("GitHub rejects the credentials",)
        rejection.clear()
        bot.run(minutes=1)
        assert bot.daemon.health().problems == ()
