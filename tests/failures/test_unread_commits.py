"""Where commits decide whether a failure is a flake, its comment waits until they are read."""

import pytest

from bot.github.budget import Budget, Detail
from tests.failures.test_repeats import play


def allow_only_the_present(monkeypatch):
    """As in a pass whose logs have taken the time that is meant for the past."""
    allows = Budget.allows

    def hurried(budget, *asked):
        budget.seconds = budget.seconds | {Detail.PAST: 0}
        return allows(budget, *asked)

    monkeypatch.setattr(Budget, "allows", hurried)


@pytest.mark.parametrize("close_after", [1, 9], ids=["closed", "open"])
@pytest.mark.parametrize("hindrance", ["an error", "no time"])
@pytest.mark.parametrize(
    ("past", "is_flaky"), [("....F....F....", False), (",,F,,F,,", True)], ids=["breakage", "flake"]
)
def test_a_third_bout_gets_one_true_comment(
    story, monkeypatch, past, is_flaky, hindrance, close_after
):
    story.watch(close_after=close_after)
    play(story, past)
    told = len(story.comments)
    fault = story.hub.fail("GET", "*/compare/*", 429, times=None if hindrance == "an error" else 0)
    with monkeypatch.context() as patch:
        if hindrance == "no time":
            allow_only_the_present(patch)
        play(story, "F")
    fault.clear()
    story.wait(minutes=5)
    story.poll_once()
    assert ["flaky" in comment.lower() for comment in story.comments[told:]] == [is_flaky]
    story.assert_settled()


def test_a_flake_is_told_in_the_end_though_its_commits_stay_unread(story):
    play(story, ".f..f..")
    story.hub.fail("GET", "*/compare/*", 429, times=None)
    play(story, "f")
    story.wait(hours=3)
    story.poll_once()
    assert story.issue.state == "open" and "flaky" in story.comments[-1].lower()
