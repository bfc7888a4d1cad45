"""Issues link to others that have the same specific cause, and name a suspect runner."""

import pytest

from bot.demo.standin import Job
from tests.story import broken, log

MOVED = "ImportError: cannot import name 'Cache' from 'transformers' (/opt/{}/transformers.py)"


def two_red_repositories(story, private=False, **other_keys):
    other = story.hub.repo("acme/comms", private=private)
    flows = [story.nightly, other.workflow("nightly.yml")]
    story.configure(
        {
            "watches": [
                {"name": "gpu", "repo": "acme/gpu", "workflow": "nightly.yml"},
                {"name": "comms", "repo": "acme/comms", "workflow": "nightly.yml"} | other_keys,
            ]
        }
    )
    installed = "Successfully installed transformers-5.{0}.0 only_{1}-1.{0}"
    story.until(3, 30)
    for n, flow in enumerate(flows):
        flow.run(jobs=[Job("test", log=log(installed.format(2, n)))])
    story.until(3, 30)
    for n, flow in enumerate(flows):
        red = log(installed.format(3, n), MOVED.format(f"venv{n}"))
        flow.run(jobs=[broken(log=red, runner=f"node-{n}")])
    story.poll_all()
    return story.issue, other.issues[0], flows[1]


def test_one_cause_is_linked_from_each_issue_with_the_package_that_moved_in_both(story):
    ours, theirs, their_nightly = two_red_repositories(story)
    assert f"[comms]({theirs.html_url})" in ours.body and f"[gpu]({ours.html_url})" in theirs.body
    assert "In both, `transformers` moved just before it began." in ours.body
    assert "ran on" not in ours.body
    story.assert_settled()
    their_nightly.run()
    story.poll_all()
    assert "The same error" not in ours.body
    assert (ours.comments, theirs.state) == ([], "closed")


def test_a_watch_that_may_not_quote_its_logs_is_not_linked(story):
    ours, theirs, _ = two_red_repositories(story, issue={"logs": False})
    assert "The same error" not in ours.body + theirs.body


def test_a_link_goes_before_the_watch_that_stops_quoting_logs_has_had_its_pass(story):
    ours, _, _ = two_red_repositories(story)
    config = story.folder / "bot.yml"
    config.write_text(config.read_text().replace('"comms",', '"comms", "issue": {"logs": false},'))
    with story.bot() as bot:
        bot.poll(bot.config.watches[:1])
    assert "The same error" not in ours.body


def test_a_public_issue_names_nothing_private(story):
    ours, theirs, _ = two_red_repositories(story, private=True)
    assert "comms" not in ours.body
    assert ours.html_url in theirs.body


def test_an_issue_says_when_its_job_ran_on_a_suspect_runner(story):
    def shards(bad):
        on = {f"shard ({n})": f"node-{(n + night) % 4}" for n in range(4)}
        how = {"labels": ("self-hosted", "gpu")}
        return [
            (broken if runner == bad else Job)(name, runner=runner, **how)
            for name, runner in on.items()
        ]

    for night in range(8):  # noqa: B007
        story.night(jobs=shards("node-3"))
    story.poll_once()
    assert "jobs fail on `node-3` that pass on other runners" in story.issue.body


def test_the_count_of_unlinked_issues_stands_while_a_lost_database_refills(story):
    files = [story.repo.workflow(f"w{n}.yml") for n in range(7)]
    story.configure({"watches": [{"repo": "acme/gpu", "workflow": one.file} for one in files]})
    story.until(3, 30)
    for workflow in files:
        workflow.run(jobs=[broken(cause=MOVED.format("venv"))])
    story.poll_all()
    assert all("in 6 other issues" in issue.body for issue in story.repo.issues)
    story.lose_database()
    written = len(story.hub.writes)
    with story.bot() as bot:
        for watch in bot.config.watches:
            bot.poll([watch])
    assert story.hub.writes[written:] == []


@pytest.mark.parametrize(("hours", "is_named"), [(23, True), (25, False)])
def test_a_public_issue_names_a_watch_for_a_day_after_it_was_read_as_public(story, hours, is_named):
    ours, _, their_nightly = two_red_repositories(story)
    their_nightly.repo.private = True
    story.hub.fail("GET", "/repos/acme/comms*", 502, times=None)
    story.wait(hours=hours)
    story.poll_all()
    assert ("comms" in ours.body) is is_named


def test_a_lost_database_keeps_no_link_to_a_repository_that_is_closed_to_the_bot(story):
    ours, _, _ = two_red_repositories(story)
    story.hub.fail("GET", "/repos/acme/comms*", 404, times=None)
    story.lose_database()
    story.poll_all()
    assert "comms" not in ours.body


def test_the_links_stand_after_the_bot_was_off_for_two_days(story):
    ours, theirs, their_nightly = two_red_repositories(story)
    for _ in range(2):
        story.red_night(MOVED.format("venv0"))
        their_nightly.run(jobs=[broken(cause=MOVED.format("venv1"))])
    story.poll_all()
    assert theirs.html_url in ours.body and ours.html_url in theirs.body
