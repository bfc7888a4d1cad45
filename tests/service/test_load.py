"""The daemon under load: a storm, stalled downloads, a busy repository and a large fleet's pace."""

from collections import Counter
from threading import Event

import pytest

from bot.reconcile import pace
from bot.service import assembly, workers
from bot.service.daemon import Daemon
from tests import workflows
from tests.service.driving import driving, to
from tests.story import broken

LEGS = [broken(f"test ({leg})", f"ValueError: shard {leg} is empty") for leg in range(20)]


def a_repository_each(story, count):
    repos = [story.hub.repo(f"acme/r{number}") for number in range(count)]
    watches = [
        {"name": f"w{n}", "repo": f"acme/r{n}", "workflow": "nightly.yml"} for n in range(count)
    ]
    story.configure({"watches": watches})
    return [repo.workflow() for repo in repos]


def test_in_a_storm_every_issue_is_filed_before_the_details_take_the_quota(story):
    story.hub.quota.limit = 25 * 4  # as much for each watch as 200 of them have
    nightlies = a_repository_each(story, 4)
    with driving(story) as driver:
        story.until(3, 30)
        for nightly in nightlies:
            nightly.run(jobs=LEGS)
        story.hub.quota.forget()
        driver.run(minutes=2)
        bodies = [issue.body for nightly in nightlies for issue in nightly.repo.issues]
        assert [" is empty" in body for body in bodies] == [True] * 4
        assert story.hub.quota.spent < story.hub.quota.limit
        assert len(to("/logs", story.hub.requests)) < 4 * 20
        driver.run(step=1800, hours=3)
    issues = [issue for nightly in nightlies for issue in nightly.repo.issues]
    assert [("not been read" in one.body, one.comments) for one in issues] == [(False, [])] * 4


def test_stalled_downloads_do_not_hold_up_another_watchs_issue(story, monkeypatch):
    monkeypatch.setattr(workers, "SLOW_AFTER", 0.05)
    *stalled, other = a_repository_each(story, 9)
    story.until(3, 30)
    released = Event()

    def never():
        yield b"a line\n"
        released.wait()

    for nightly in stalled:
        nightly.run(jobs=[broken(log=never)])
    other.run(jobs=[broken()])
    filed = story.hub.after("POST", "*/r8/issues", lambda _: None).reached
    with story.bot() as bot:
        daemon = Daemon(bot)
        try:
            assert any(daemon.beat() or filed.wait(0.05) for _ in range(1200))
            assert [nightly.repo.issues for nightly in stalled] == [[]] * 8
        finally:
            released.set()
            daemon.stop()


def test_the_runs_of_pull_requests_cost_little_quota(story):
    story.nightly.edit(workflows.ON_PUSH)
    story.nightly.run()
    story.nightly.start()
    for _ in range(40):
        story.nightly.run(fork=True)
    with driving(story) as driver:
        story.hub.quota.forget()
        for _ in range(30):
            story.nightly.run(fork=True)
            driver.run(minutes=1)
    assert story.hub.quota.spent <= 8


@pytest.mark.parametrize("forgetful", [False, True])
def test_a_command_many_hours_old_is_answered_once(story, forgetful):
    story.red_night()
    story.poll_once()
    story.issue.comment("alice", "/bot dispatch")
    for hours in (11, 0.5, 11):
        story.wait(hours=hours)
        if forgetful:
            story.lose_database()
        story.poll_once()
        for run in story.nightly.live_runs("main"):
            run.finish(jobs=[broken()])
    assert len(story.nightly.dispatches) == 1
    assert Counter(comment.author for comment in story.issue.comments)["nightly-bot"] == 1


def test_a_command_on_a_new_issue_is_answered_at_the_pace_of_a_large_fleet(story, monkeypatch):
    monkeypatch.setattr(assembly, "pace", lambda tick, _, left: pace.pace(tick, 1000, left))
    story.night()
    with driving(story) as driver:
        story.red_night()
        driver.run(minutes=1)
        story.issue.comment("alice", "/bot dispatch")
        driver.run(minutes=11)
    assert len(story.nightly.dispatches) == 1


def test_a_token_that_may_not_ask_for_roles_says_so_in_its_reply(story):
    story.repo.grant("nightly-bot", "triage")
    story.red_night()
    story.poll_once()
    story.issue.comment("alice", "/bot dispatch")
    story.poll()
    assert story.nightly.dispatches == []
    assert "only the read or triage role" in story.comments[-1]
