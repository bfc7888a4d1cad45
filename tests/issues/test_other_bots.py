"""An open issue that another bot keeps for the watch is never doubled."""

from datetime import timedelta

import pytest

from bot.core.repos import ACTIONS_BOT
from bot.issues import listing
from tests.action.runner import Runner
from tests.failures.suites import RING, pytest_job
from tests.pulls.scenes import opened
from tests.pulls.test_comments import begin
from tests.story import broken

MARKER = '<!-- nightly-health-bot {"v":1,"watch":"Nightly","phase":"failing"} -->'


@pytest.mark.parametrize("own_role", ["write", "triage"])
@pytest.mark.parametrize(
    ("author", "holds"),
    [(ACTIONS_BOT, True), ("health[bot]", True), ("colleague", True), ("stranger", False)],
)
def test_only_an_insiders_marker_holds_the_issue_back(story, author, holds, own_role):
    story.repo.grant("colleague", "write")
    story.repo.grant("nightly-bot", own_role)
    story.repo.open_issue("Nightly is failing", MARKER, by=author)
    story.red_night()
    held = story.poll_once().held
    assert len(story.repo.issues) == (1 if holds else 2)
    assert (f'issue.previous_authors: ["{author}"]' in "".join(held)) == holds


@pytest.mark.parametrize("author", [ACTIONS_BOT, "health[bot]"])
def test_it_is_found_under_more_issues_than_are_listed(story, author, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES_OF_OPEN", 1)
    story.repo.open_issue("Nightly is failing", MARKER, by=author)
    story.red_night()
    for _ in range(101):
        story.repo.open_issue()
    story.poll_once()
    assert story.hub.writes == []


def test_it_is_found_before_the_listings_show_it(story):
    story.hub.list_lag = timedelta(minutes=5)
    story.red_night()
    story.repo.open_issue("Nightly is failing", MARKER, by=ACTIONS_BOT)
    story.poll_once()
    assert story.hub.writes == []


def test_nothing_is_retried_and_the_hold_ends_with_the_other_issue(story):
    story.watch(retry={"rerun": "always"})
    other = story.repo.open_issue("Nightly is failing", MARKER, by=ACTIONS_BOT)
    story.red_night()
    story.poll()
    assert story.hub.writes == []
    other.close()
    story.poll()
    assert (len(story.repo.open_issues), len(story.nightly.reruns)) == (1, 1)


def test_pull_requests_are_left_to_the_bot_that_keeps_the_issue(story):
    story.repo.open_issue("Nightly is failing", MARKER, by=ACTIONS_BOT)
    begin(story)
    opened(story, pytest_job([RING]))
    story.poll_once()
    assert story.hub.writes == []


def test_its_comment_on_a_pull_request_is_not_doubled_while_there_is_no_issue(story):
    begin(story, pytest_job())
    first = opened(story, pytest_job([RING]))
    story.poll_once()
    pull = opened(story, pytest_job([RING]))
    theirs = pull.issue.comment(ACTIONS_BOT, first.issue.comments[0].body)
    assert story.poll_once().error in ("", None)
    assert pull.issue.comments == [theirs]


@pytest.fixture
def laptop(app, story):
    """An App has filed the issue and quarantined its job. Then a person's token takes over."""
    story.red_night()
    story.poll_once()
    assert story.cli("quarantine", "nightly", "test", "--by", "ada").code == 0
    story.night(jobs=[broken(), broken("lint", "KeyError: 7")])
    story.poll_once()
    story.delenv("BOT_APP_ID")
    story.delenv("BOT_APP_PRIVATE_KEY")
    story.setenv("GITHUB_TOKEN", story.hub.token)
    story.lose_database()


def test_commands_on_a_laptop_tell_the_truth(laptop, story):
    written = len(story.hub.writes)
    for unread in (story.cli("failures"), story.cli("brief", "nightly")):
        assert (unread.out, "bot poll --dry-run" in unread.err) == ("", True)
    assert story.issue.html_url in story.cli("poll", "--dry-run").out
    assert "KeyError: 7" in story.cli("brief", "nightly").out
    listed = story.cli("failures")
    assert ("by ada" in listed.out, listed.err) == (True, "")
    for words in (["snooze", "3d"], ["accept"], ["known", "test", "--off"], ["quarantine", "lint"]):
        result = story.cli(words[0], "nightly", *words[1:])
        assert (result.code, result.out) == (1, "")
        assert "issue.previous_authors" in result.err
    assert story.issue.html_url in story.cli("check").out
    assert (story.kept("watches").snooze, story.hub.writes[written:]) == (None, [])
    story.watch(issue={"previous_authors": [story.issue.author]})
    assert story.cli("snooze", "nightly", "3d").err == ""
    assert '"snooze":{' in story.issue.body


@pytest.mark.parametrize("how", ["dismissed", "quarantined"])
def test_what_was_set_aside_under_the_action_is_not_filed_again(story, how):
    runner = Runner(story)
    story.red_night()
    runner.run()
    story.wait(hours=1)
    if how == "dismissed":
        story.issue.close("not_planned")
    else:
        story.repo.grant("ada")
        story.issue.comment("ada", "/bot quarantine test")
    story.red_night()
    runner.run()
    assert story.repo.open_issues == []
    story.watch(name="acme-gpu-nightly")
    story.poll_all()
    story.poll_all()
    assert len(story.repo.issues) == 1
    refused = story.cli("quarantine", "acme-gpu-nightly", "test", "off")
    assert (refused.code, story.issue.html_url in refused.err) == (1, True)
    story.night(jobs=[broken(), broken("lint", "KeyError: 7")])
    story.poll_all()
    assert len(story.repo.open_issues) == 1


def test_a_snooze_with_no_issue_says_whom_it_reaches(story):
    assert "only for a bot that uses this database" in story.cli("snooze", "nightly", "3d").err
