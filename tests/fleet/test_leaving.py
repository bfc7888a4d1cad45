"""Watches that leave the config, and choosing among those that are in it."""

import pytest


@pytest.fixture
def left(story):
    """The watch `nightly` has an open issue, and the config now has another in its place."""
    story.red_night()
    story.poll_once()
    story.repo.workflow("other.yml")
    story.watch(name="other", workflow="other.yml")


def test_a_watch_that_left_is_pointed_out_until_it_is_forgotten(story, left):
    assert "`bot forget nightly` closes it" in story.cli("status").out
    assert "Would close" in story.cli("forget", "nightly", "--dry-run").out
    assert story.issue.state == "open"
    assert f"Closed {story.issue.html_url}" in story.cli("forget", "Nightly").out
    assert (story.issue.state, story.issue.state_reason) == ("closed", "not_planned")
    assert "the tensor is empty" in story.issue.body
    assert "`nightly` has left its config" in story.comments[0]
    assert story.cli("status", "--json").json["left_behind"] == []
    assert "the tensor is empty" not in story.cli("failures").out
    assert story.kept("watches").status is None


def test_its_issue_is_found_without_the_database(story, left):
    story.lose_database()
    assert "`bot forget nightly` closes it" in story.cli("check").out
    assert story.cli("forget", "nightly").code == 0
    assert story.issue.state == "closed"


def test_forget_refuses_a_live_watch_and_can_be_repeated_after_a_fault(story, left):
    assert "other is still watched" in story.cli("forget", "other").err
    assert "did you mean 'nightly'" in story.cli("forget", "nighty").err
    fault = story.hub.fail("PATCH", "*/issues/*", status=403, times=None)
    assert story.cli("forget", "nightly").code == 1
    fault.clear()
    assert story.cli("forget", "nightly").code == 0
    assert (story.issue.state, len(story.comments)) == ("closed", 1)


def test_status_takes_names_globs_and_states(story):
    story.red_night()
    story.poll_once()
    names = ("nightly", "night-owl", "weekly")
    story.configure(
        {"watches": [{"name": n, "repo": "acme/gpu", "workflow": "nightly.yml"} for n in names]}
    )

    def shown(*arguments):
        return [row["name"] for row in story.cli("status", "--json", *arguments).json["watches"]]

    assert shown("Night*", "nightly") == ["nightly", "night-owl"]
    assert shown("--state", "Failing") == shown("--state", "stuck, failing") == ["nightly"]
    assert shown("w*", "--state", "unhealthy") == ["weekly"]
    assert story.cli("status", "--state", "stuck", "--check").code == 0
    assert "did you mean 'failing'" in story.cli("status", "--state", "failed").err
    assert story.cli("status", "x*").code == 2


def test_a_watch_that_left_with_no_issue_is_dropped_with_its_history(story, left):
    story.poll_once()
    story.watch(name="third", workflow="other.yml")
    with story.bot() as bot:
        bot.prune()
        assert bot.store.watches.names() == ["nightly", "other"]
        story.wait(days=181)
        bot.prune()
        assert bot.store.watches.names() == ["nightly"]


def test_the_watch_of_another_config_on_the_same_database_has_not_left(story):
    story.red_night()
    story.poll_once()
    other = story.folder / "other.yml"
    story.repo.workflow("other.yml")
    other.write_text("watches: [{repo: acme/gpu, workflow: other.yml}]")
    story.setenv("BOT_CONFIG", str(other))
    assert "bot forget" not in story.cli("check").out
    assert story.cli("status", "--json").json["left_behind"] == []
    (story.folder / "bot.yml").unlink()
    assert "`bot forget nightly` closes it" in story.cli("status").out
