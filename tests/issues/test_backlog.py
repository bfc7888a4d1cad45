"""Trouble that is much older than its watch is filed ten a day, newest first."""

import pytest

from bot.github.budget import Budget
from bot.issues.backlog import Standing, whose_turn
from bot.issues.lifecycle import is_old
from tests.builders import DAY, HOUR, START, issue, marker

NOW = START + 100 * DAY


def waiting(count, repo=""):
    """Watches w0, w1, …, whose trouble is ever older."""
    return [
        Standing(f"w{n}", repo or f"r{n}", waits_with=NOW - (8 + n) * DAY) for n in range(count)
    ]


def filed(count, ago=HOUR, age=30 * DAY, repo="other"):
    one = issue(marker(since=NOW - ago - age), created_at=NOW - ago)
    return [Standing("filed", repo, one)] * count


def others(count, repo="other", **facts):
    return [Standing("other", repo, **facts)] * count


@pytest.mark.parametrize(
    ("watches", "turns"),
    [
        (waiting(40)[::-1], 10),
        (waiting(3), 3),
        (waiting(40) + filed(4), 6),
        (waiting(40) + filed(12), 0),
        (waiting(40) + filed(10, ago=25 * HOUR), 10),
        (waiting(40) + filed(10, age=HOUR), 10),
        (waiting(40, "one") + filed(3, age=HOUR, repo="one"), 7),
        (waiting(40, "one") + others(2, "one", needs_room=True), 8),
        (waiting(40) + others(9, is_unread=True), 1),
        (waiting(40) + others(9, is_unread=True) + others(1, first_pass_at=NOW - 2 * DAY), 10),
    ],
)
def test_whose_turn_it_is(watches, turns):
    assert whose_turn(watches, NOW) == [f"w{n}" for n in range(turns)]


def test_a_full_repository_holds_up_no_other():
    elsewhere = Standing("oldest", "two", waits_with=START)
    watches = [*waiting(12, "one"), *filed(10, age=HOUR, repo="one"), elsewhere]
    assert whose_turn(watches, NOW) == ["oldest"]


@pytest.mark.parametrize(
    ("since", "old"), [(None, False), (NOW - 7 * DAY, False), (NOW - 7 * DAY - HOUR, True)]
)
def test_what_is_old(since, old):
    assert is_old(since, NOW) == old


def dead_fleet(story, repos, **defaults):
    """A workflow in each repository, of which the later ones died later. `nightly` is fresh."""
    for number, repo in enumerate(repos):
        story.wait(hours=1)
        text = "on: push\njobs: {test: {runs-on: gpu, steps: [{run: make}]}}"
        story.hub.repo(repo).workflow(f"w{number}.yml", text).run("failure", event="push")
    story.wait(days=9)
    story.red_night()
    watches = [{"name": f"w{n}", "repo": r, "workflow": f"w{n}.yml"} for n, r in enumerate(repos)]
    fresh = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"defaults": defaults, "watches": [*watches, fresh]})


def names(statuses, kind="open"):
    return {one.name for one in statuses if any(action.kind == kind for action in one.actions)}


FIRST_DAY = {"nightly", *(f"w{n}" for n in range(2, 12))}
TWELVE = [f"acme/r{n}" for n in range(12)]


def test_a_first_poll_files_the_fresh_and_the_ten_newest_whatever_becomes_of_the_database(story):
    dead_fleet(story, TWELVE)
    assert "2 more with old trouble would wait" in story.cli("poll", "--dry-run").out
    assert names(story.poll_all()) == FIRST_DAY
    assert story.cli("status").out.count("in the backlog") == 2
    story.hub.repo("acme/r11").issues[0].close("not_planned")
    story.assert_settled()
    story.wait(hours=25)
    story.lose_database()
    assert names(story.poll_all()) == {"w0", "w1"}


def test_in_one_repository_the_cap_stays_and_the_fresh_go_first(story):
    dead_fleet(story, ["acme/gpu"] * 12)
    assert names(story.poll_all()) == FIRST_DAY - {"w2"}
    summary = story.repo.issues[-1]
    assert summary.body.count("- [w") == 3
    story.assert_settled()
    story.wait(hours=25)
    assert (names(story.poll_all()), summary.state) == ({"w0", "w1", "w2"}, "closed")


@pytest.mark.slow
@pytest.mark.parametrize("loses_database", [False, True])
def test_the_backlog_leaves_the_cap_to_a_later_breakage(story, loses_database):
    dead_fleet(story, ["acme/gpu"] * 12)
    story.nightly.run()
    assert len(names(story.poll_all())) == 10
    story.repo.issues[0].close("not_planned")
    story.wait(hours=2)
    story.nightly.run("failure")
    if loses_database:
        story.lose_database()
    assert names(story.poll_all()) == {"nightly"}


def test_the_daemon_gives_the_same_turns(story):
    dead_fleet(story, TWELVE)
    statuses = []
    with story.bot() as bot:
        for watch in bot.config.watches * 3:
            if result := bot.runner.pass_if_due(watch, Budget.unhurried()):
                statuses.append(result.status)
            bot.runner.give_turns()
    assert names(statuses) == FIRST_DAY
