"""People rename, lock, move and delete things, also in the middle of a pass."""

import pytest

from bot.github.budget import Budget
from tests.faults import scenes
from tests.faults.scenes import NOTE, assert_recovers
from tests.faults.trouble import killed


@pytest.mark.parametrize("arrange", [scenes.issue, scenes.close, scenes.dispatch])
def test_a_repository_renamed_under_a_write(story, arrange):
    scene = arrange(story)
    fault = story.hub.before(scene.method, scene.path, lambda _: story.repo.rename("acme/new"))
    story.poll_all()
    assert fault.hits == 1
    assert_recovers(story, scene)


def test_a_rename_that_the_running_bot_has_not_heard_of_does_not_lose_the_issue(story):
    scenes.with_an_issue(story)
    story.wait(hours=1)
    with story.bot() as bot:
        bot.runner.pass_if_due(bot.config.watches[0], Budget())
        story.repo.rename("acme/new")
        story.issue.comment("alice", "Renamed.")
        story.wait(minutes=3)
        assert (
            bot.runner.pass_if_due(bot.config.watches[0], Budget()).status.issue_url
            == story.issue.html_url
        )


def test_a_rename_between_two_reads_opens_no_second_issue(story):
    scene = scenes.edit(story)
    story.hub.before("GET", "*/issues", lambda _: story.repo.rename("acme/new"), skip=1)
    story.poll_all()
    assert_recovers(story, scene)


def test_a_locked_issue_is_closed_without_its_comment(story):
    scenes.close(story)
    story.issue.lock()
    story.poll()
    assert scenes.tracker(story) == [("closed", 0, True)]


def test_commands_on_a_locked_issue_run_once_though_no_reply_records_them(story):
    scenes.with_an_issue(story)
    story.nightly.on_dispatch = lambda run: run.finish("failure")
    story.issue.lock()
    for _ in range(2):
        story.wait(minutes=5)
        story.issue.comment("alice", "/bot dispatch")
        story.poll_all()
    story.lose_database()
    story.poll_all()
    assert len(story.nightly.dispatches) == 2


def test_a_command_runs_once_though_the_bot_dies_and_its_database_with_it(story):
    scene = scenes.commanded_dispatch(story)
    with killed(scene.method, scene.path, after=True):
        story.poll_all()
    story.lose_database()
    assert_recovers(story, scene)


@pytest.mark.parametrize("moment", ["between passes", "at the comment", "at the last read"])
@pytest.mark.parametrize("fate", ["deleted", "transferred", "transferred out of sight"])
def test_an_issue_that_is_gone_gets_one_successor(story, fate, moment):
    scenes.comment(story)
    old, elsewhere = story.issue, story.hub.repo("acme/other", private=True)
    if fate == "transferred out of sight":
        elsewhere.grant("nightly-bot", "none")

    def remove(_=None):
        old.delete() if fate == "deleted" else old.transfer(elsewhere)

    if moment == "between passes":
        remove()
    else:
        story.hub.before("POST", "*/comments", remove, after_write=moment == "at the last read")
    story.poll_all()
    story.wait(minutes=11)
    story.poll()
    [new] = story.repo.open_issues
    assert new is not old
    assert all(moved.body == old.body for moved in elsewhere.issues)


def test_text_added_during_a_pass_is_kept(story):
    scenes.close(story)
    story.hub.after("POST", "*/comments", lambda _: story.issue.edit(body=story.issue.body + NOTE))
    story.poll()
    assert story.issue.body.count(NOTE) == 2


def test_an_issue_dismissed_during_a_pass_stays_as_the_person_left_it(story):
    scenes.comment(story)
    story.hub.after("POST", "*/comments", lambda _: story.issue.close("not_planned"))
    story.poll_all()
    story.poll()
    assert (story.issue.state, story.issue.state_reason) == ("closed", "not_planned")


def test_a_dismissal_ends_when_its_issue_is_deleted(story):
    scenes.with_an_issue(story)
    story.issue.close("not_planned")
    story.red_night()
    story.poll_all()
    story.issue.delete()
    story.red_night()
    story.poll()
    assert story.issue.state == "open"


def test_a_persons_rerun_does_not_make_the_bots_own_run_a_reason_to_retry(story):
    scene = scenes.dispatch(story)
    story.poll_all()
    story.wait(minutes=20)
    story.nightly.runs[-1].rerun("failure")
    story.issue.delete()
    story.lose_database()
    assert_recovers(story, scene)
