"""What `bot check` learns about log storage, the clock and commands."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.github import runs
from bot.onboarding.network import check_clock, check_commands, check_log_storage
from tests.clocks import SkewedClock


def checked(story, check, *arguments):
    with story.bot() as bot:
        [result] = check(bot.github.repo("acme/gpu"), *arguments)
    return result


def storage(api):
    opened = [runs.with_jobs(api, run) for run in runs.newest(api, "nightly.yml")]
    return check_log_storage(api, opened)


def test_an_expired_log_is_passed_over_for_one_that_is_there(story):
    story.night(jobs=[Job("old", log=410), Job("test", log="fine")])
    assert checked(story, storage).level == "ok"
    assert sum("/blobs/" in request.path for request in story.hub.requests) == 1


def test_with_no_log_nothing_is_claimed(story):
    assert checked(story, storage).level == "note"


@pytest.mark.parametrize("how", ["drop", "page"])
def test_blocked_storage_is_a_fault_that_names_the_host(story, how):
    story.red_night()
    story.hub.block_storage(how)
    result = checked(story, storage)
    assert (result.level, bool(result.exit_code)) == ("fault", True)
    assert "cannot reach 127.0.0.1" in result.text
    assert "sig=" not in result.text


def test_storage_that_is_only_ailing_is_a_warning(story):
    story.red_night()
    story.hub.fail("GET", "/blobs/*", 503, times=None)
    assert checked(story, storage).level == "warning"


@pytest.mark.parametrize(
    ("seconds", "level", "words"),
    [(10, "ok", "agrees"), (7199, "warning", "2h ahead of"), (-420, "warning", "7m behind")],
)
def test_the_clocks_difference_is_reported(story, seconds, level, words):
    story.clock = SkewedClock(story.clock, timedelta(seconds=seconds))
    result = checked(story, check_clock)
    assert result.level == level
    assert words in result.text


def test_a_token_that_may_not_see_roles_cannot_authorise_commands(story):
    assert checked(story, check_commands, "nightly-bot").level == "ok"
    story.hub.fail("GET", "*/permission", 403, "Must have push access to view collaborator")
    result = checked(story, check_commands, "nightly-bot")
    assert result.level == "warning"
    assert "`/bot` commands cannot be authorised in acme/gpu" in result.text
