"""A host whose clock is off goes by GitHub's time."""

from datetime import timedelta

import pytest

from bot.cli import session
from bot.github import repos
from bot.github.errors import RateLimited
from tests.clocks import SkewedClock

skews = pytest.mark.parametrize("hours", [-26, -0.2, 0.2, 26])


@pytest.fixture
def host(story, clock, hours):
    """Gives the story's bot a skewed clock. The true one is still the fixture `clock`."""
    story.nightly.run()
    story.clock = SkewedClock(clock, timedelta(hours=hours))
    return story.clock


@skews
def test_the_first_pass_gives_the_verdict_of_a_right_clock(story, clock, hours):
    story.night()
    story.clock = SkewedClock(clock, timedelta(hours=hours * 3))
    assert story.poll_once().state == "passing"
    assert story.hub.writes == []
    assert story.clock.now() == clock.now()


@skews
def test_an_app_signs_in(story, host):
    app = story.hub.app()
    app.install(story.repo)
    story.setenv("BOT_APP_ID", str(app.id))
    story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
    with story.bot() as bot:
        for _ in range(2):
            assert repos.repository(bot.github.repo("acme/gpu")).name == "acme/gpu"
    assert sum(request.path.endswith("/access_tokens") for request in story.hub.requests) == 1


@skews
def test_a_spent_quota_is_waited_for_until_it_really_resets(story, clock, host):
    story.hub.exhaust()
    with story.bot() as bot:
        api = bot.github.repo("acme/gpu")
        with pytest.raises(RateLimited) as limited:
            repos.repository(api)
        assert limited.value.until == clock.now() + timedelta(hours=1)
        clock.advance(timedelta(hours=1))
        assert repos.repository(api).name == "acme/gpu"


def test_a_slow_reply_does_not_set_the_clock(clock):
    host, asked_at = SkewedClock(clock, timedelta()), clock.now()
    clock.advance(timedelta(seconds=25))
    host.follow(asked_at + timedelta(seconds=1), asked_at)
    assert host.now() == clock.now()


@pytest.mark.parametrize("hours", [2])
def test_the_clock_follows_again_when_the_host_is_put_right(story, clock, host):
    with story.bot() as bot:
        for host.ahead in (timedelta(hours=2), timedelta()):
            repos.repository(bot.github.repo("acme/gpu"))
            assert host.now() == clock.now()


@skews
@pytest.mark.parametrize("command", [("snooze", "nightly"), ("quarantine", "nightly", "test")])
def test_a_decision_in_the_terminal_begins_at_githubs_time(
    story, clock, monkeypatch, hours, command
):
    story.red_night()
    story.poll()
    monkeypatch.setattr(session, "clock", SkewedClock(clock, timedelta(hours=hours)))
    said = story.cli(*command, "2h")
    assert f"until {clock.now() + timedelta(hours=2):%Y-%m-%d %H:%M} UTC" in said.out
    assert story.poll_once().held
