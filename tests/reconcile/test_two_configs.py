"""A command under one config leaves the watches of another in the same database alone."""

import json

import pytest

WATCH = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}


@pytest.fixture(autouse=True)
def first(story):
    story.repo.workflow("other.yml")
    story.red_night()
    story.poll_once()


def under_a_second_config(story, command, **keys):
    second = story.folder / "b.yml"
    second.write_text(json.dumps({"watches": [WATCH | keys]}))
    story.setenv("BOT_CONFIG", str(second))
    result = story.cli(*command.split())
    story.setenv("BOT_CONFIG", str(story.folder / "bot.yml"))
    return result


def assert_refused(story, result):
    assert result.code and str(story.folder / "bot.yml") in result.err
    status = story.poll_once()
    assert (status.state, status.held, status.actions) == ("failing", (), ())
    assert (story.issue.state, story.comments) == ("open", [])


@pytest.mark.parametrize(
    ("command", "name"),
    [("snooze nightly 3d", "nightly"), ("forget NIGHTLY", "other"), ("poll", "Nightly")],
)
def test_it_is_refused(story, command, name):
    assert_refused(story, under_a_second_config(story, command, name=name, workflow="other.yml"))


def test_a_copy_that_has_made_a_pass_may_not_take_the_name_elsewhere(story):
    assert under_a_second_config(story, "poll").code == 0
    refused = under_a_second_config(story, "poll", branch="release")
    assert "on its default branch" in refused.err
    assert_refused(story, refused)


def test_what_neither_config_has_can_be_forgotten_under_either(story):
    story.watch(name="renamed")
    assert under_a_second_config(story, "forget nightly", name="other").code == 0
    assert story.issue.state == "closed"
