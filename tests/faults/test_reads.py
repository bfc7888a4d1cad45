"""A read that fails, lags or leaves things out never leads to a wrong write."""

from datetime import timedelta

import pytest

from bot.health.records import State
from tests.faults import scenes
from tests.faults.scenes import assert_recovers


def test_no_read_can_fail_and_leave_a_wrong_write_behind(story):
    """GitHub goes down at each read of the pass in turn."""
    scene = scenes.close(story)
    reads = 0
    while not story.issue.comments:
        story.lose_database()
        written = len(story.hub.writes)
        story.hub.fail("GET", "*", times=None, skip=reads)
        assert story.poll_once().error
        assert [write.path for write in story.hub.writes[written:]] in (
            [],
            ["/repos/acme/gpu/issues/1/comments"],
        )
        story.hub.heal()
        reads += 1
    assert reads > 10
    assert_recovers(story, scene)


@pytest.mark.parametrize(
    ("trouble", "path"),
    [("fail", "*/issues"), ("garble", "*/issues"), ("drop", "*/runs"), ("throttle", "*/jobs")],
)
def test_a_failed_read_is_unknown_and_never_an_empty_list(story, trouble, path):
    story.red_night()
    getattr(story.hub, trouble)("GET", path, times=None)
    assert story.poll_once().state is State.UNKNOWN
    assert story.hub.writes == []


def test_a_spent_quota_is_waited_out(story):
    scene = scenes.close(story)
    story.hub.exhaust()
    status = story.poll_once()
    assert "rate limit" in status.error
    assert story.issue.state == "open"
    story.clock.advance_to(status.due_at)
    assert_recovers(story, scene)


def test_an_expired_token_is_named_and_its_successor_carries_on(story):
    story.setenv("GITHUB_TOKEN", story.hub.personal_token(lasts=timedelta(days=1)))
    scene = scenes.close(story)
    assert "rejected the credentials" in story.poll_once().error
    story.setenv("GITHUB_TOKEN", story.hub.token)
    assert_recovers(story, scene)


def test_an_app_token_that_dies_between_read_and_write_is_renewed(story):
    app = story.hub.app()
    app.install(story.repo)
    story.setenv("BOT_APP_ID", str(app.id))
    story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
    story.red_night()
    story.hub.before("POST", "*/issues", lambda _: story.hub.revoke(*story.hub.tokens))
    assert story.poll_once().error == ""
    assert story.issue.author == app.login


def test_lists_that_stay_empty_open_no_second_issue(story):
    story.red_night()
    story.hub.truncate("*/issues", times=None)
    for _ in range(3):
        story.poll_all()
        story.red_night()
    assert "Red for 3 runs" in story.issue.body


def test_one_empty_list_opens_no_second_issue_even_without_the_database(story):
    scenes.with_an_issue(story)
    for skip in range(3):
        story.lose_database()
        story.hub.truncate("*/issues", skip=skip)
        story.poll_all()
        story.hub.heal()
    assert len(story.repo.issues) == 1


def test_the_duplicates_of_a_long_blindness_are_all_closed(story):
    scenes.with_an_issue(story)
    first = story.issue
    for _ in range(7):
        story.repo.open_issue(first.title, first.body, by="nightly-bot")
    story.lose_database()
    story.poll()
    assert story.repo.open_issues == [first]
    story.lose_database()
    story.red_night()
    story.poll()
    assert story.repo.open_issues == [first]
    assert "Red for 2 runs" in first.body


def test_closed_duplicates_do_not_hide_the_issue_to_reopen(story):
    scenes.duplicate(story)
    first, second = story.repo.issues
    story.poll_all()
    story.night()
    story.poll_all()
    story.night()
    story.red_night()
    second.comment("alice", "For the record.")
    story.lose_database()
    story.poll_all()
    assert story.repo.open_issues == [first]


@pytest.mark.parametrize("forgetful", [False, True])
def test_a_run_list_that_comes_back_empty_changes_nothing(story, forgetful):
    story.night()
    scenes.with_an_issue(story)
    written = len(story.hub.writes)
    if forgetful:
        story.lose_database()
    story.hub.truncate("*/runs", times=None)
    story.poll_all()
    assert story.hub.writes[written:] == []


def test_a_list_that_lags_does_not_undo_a_close(story):
    scene = scenes.close(story)
    story.hub.list_lag = scenes.LAG
    story.poll()
    assert scene.seen() == scene.wanted
