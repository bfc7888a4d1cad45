"""When many watches break at once, those past the daily cap share one summary issue."""

import pytest

from bot.issues.lifecycle import DAILY_CAP
from tests.story import broken

EARLIER = DAILY_CAP - 2


@pytest.fixture(autouse=True)
def four_red_watches_with_room_for_two_issues(story):
    files = [story.repo.workflow(f"w{n}.yml") for n in range(4)]
    story.configure({"watches": [{"repo": "acme/gpu", "workflow": one.file} for one in files]})
    story.until(3, 30)
    for number in range(EARLIER):
        marker = f'<!-- nightly-health-bot {{"v":1,"watch":"x{number}","phase":"failing"}} -->'
        story.repo.open_issue("Another watch's", marker, by="nightly-bot")
    for workflow in files:
        workflow.run(jobs=[broken(cause="OSError: [Errno 28] No space left on device")])
    story.poll()


def test_the_rest_share_a_summary_by_cause_and_get_their_own_a_day_later(story):
    *own, summary = story.repo.issues
    assert len(own) == DAILY_CAP
    assert summary.title == "Many workflows are unhealthy at once"
    assert summary.body.count("No space left on device") == 1
    assert summary.body.count("- [acme-gpu-w") == 2
    story.wait(hours=25)
    story.poll()
    assert (len(story.repo.open_issues), summary.state) == (EARLIER + 4, "closed")


def test_the_summary_quotes_no_log_of_a_watch_that_has_yet_to_have_a_pass_without_logs(story):
    watches = [{"repo": "acme/gpu", "workflow": f"w{n}.yml"} for n in range(4)]
    story.configure({"defaults": {"issue": {"logs": False}}, "watches": watches})
    with story.bot() as bot:
        bot.poll(bot.config.watches[-1:])
    summary = story.repo.issues[-1].body
    assert (summary.count("- [acme-gpu-w"), "No space" in summary) == (2, False)


@pytest.mark.parametrize("summary", ["open", "closed"])
def test_a_watch_that_meets_the_cap_is_not_retried(story, summary):
    if summary == "closed":
        story.repo.issues[-1].close()
    story.watch(retry={"rerun": "always"})
    story.nightly.run("failure")
    held = story.poll_once().held
    assert story.nightly.reruns == []
    assert summary == "closed" or "retries are paused" in held[0]


def test_the_summary_says_nothing_new_of_watches_that_could_not_be_read_for_a_day(story):
    summary = story.repo.issues[-1]
    before = summary.body
    story.hub.fail("GET", "*/actions/*", 502, times=None)
    story.wait(hours=25)
    with story.bot() as bot:
        bot.poll(bot.config.watches)
        bot.runner.summaries.update(bot.config.watches)
    assert (summary.state, summary.body) == ("open", before)
