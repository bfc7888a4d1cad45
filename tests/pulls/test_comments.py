"""The one comment on a pull request."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.github.manifest import manifest
from tests import workflows
from tests.failures.suites import IO, LOST_PEER, MOE, RING, junit, lead, plain, pytest_job
from tests.pulls.scenes import opened, push, run_on
from tests.story import broken

ON = {"pull_requests": {"comment": True}}
COMMENTS = "/repos/acme/gpu/issues/*/comments"


def begin(story, *jobs, **keys):
    """Main fails one test, and the bot has seen the key."""
    story.nightly.edit(workflows.ON_PUSH)
    story.hub.permit(pull_requests="write")
    story.watch(**ON, **keys)
    push(story, *jobs or [pytest_job([MOE])])
    story.poll_once()


def said(pull):
    [comment] = pull.issue.comments
    return plain(comment.body)


def test_one_comment_follows_a_pull_request_until_it_passes(story):
    begin(story)
    pull = opened(story, pytest_job([MOE, RING]))
    story.poll()
    assert lead(said(pull)).startswith("**Probably this change: 1 of these 2 failures is new")
    assert story.issue.html_url in pull.issue.comments[0].body
    pull.push()
    run_on(story, pull, pytest_job([MOE]))
    story.poll()
    assert "Not this change, in the workflow below: main has this failure too." in said(pull)
    push(story, pytest_job([MOE]))
    assert [action.kind for action in story.poll_once().actions] in ([], ["edit"])
    push(story, pytest_job())
    story.poll()
    assert "main has since fixed this failure, so rebase." in said(pull)
    pull.push()
    run_on(story, pull, pytest_job())
    pull.merge()
    story.lose_database()
    story.poll()
    assert ("passes now" in said(pull), MOE in said(pull)) == (True, False)
    assert [one["test"] for one in story.cli("failures", "--json").json["failures"]] == [MOE]


def test_a_reopened_pull_request_learns_of_the_fix_and_stopped_tests_are_admitted(story):
    begin(story)
    pull = opened(story, pytest_job([MOE], progress=["!!!!!! stopping after 1 failures !!!!!!"]))
    story.poll_once()
    for text in (said(pull), story.cli("explain", pull.html_url).out):
        assert "as far as it was judged: main has this failure too. A failure may" in text
    pull.issue.close()
    push(story, pytest_job())
    story.poll_once()
    assert "rebase" not in said(pull)
    pull.issue.reopen()
    story.wait(hours=1)
    story.poll_once()
    assert "main has since fixed this failure" in said(pull)


def test_only_open_pull_requests_that_fail_after_the_key_was_set_get_one(story):
    story.nightly.edit(workflows.ON_PUSH)
    push(story, pytest_job())
    story.poll_once()
    earlier = opened(story, pytest_job([RING]))
    begin(story)
    green, closed, moved_on = (opened(story, pytest_job(t)) for t in ([], [RING], [RING]))
    closed.issue.close()
    moved_on.push()
    cancelled = story.repo.pull_request()
    story.nightly.start(pull_request=cancelled).cancel()
    story.poll()
    assert [p.issue.comments for p in (earlier, green, closed, moved_on, cancelled)] == [[]] * 5
    story.wait(minutes=5)
    story.nightly.runs[1].rerun(jobs=[pytest_job([RING])])
    story.poll()
    assert RING in said(earlier)
    story.watch()
    story.poll_once()
    while_off = opened(story, pytest_job([RING]))
    story.watch(**ON)
    story.poll_once()
    assert while_off.issue.comments == []


@pytest.mark.parametrize("reached", [True, False])
def test_a_502_or_a_lagging_list_makes_no_second_comment(story, reached):
    begin(story)
    pull = opened(story, pytest_job([RING]))
    story.hub.list_lag = timedelta(minutes=5)
    story.hub.fail("POST", COMMENTS, after_write=reached)
    assert story.poll_once().error
    story.poll_once()
    assert len(pull.issue.comments) == reached
    story.wait(minutes=11)
    story.poll_once()
    story.nightly.runs[-1].rerun(jobs=[pytest_job([IO])])
    story.poll_once()
    assert IO in said(pull)
    story.lose_database()
    story.wait(minutes=11)
    story.poll_once()
    run_on(story, pull, pytest_job([RING]))
    story.poll_once()
    assert RING in said(pull)


def test_a_strangers_text_stays_text_and_a_copy_of_the_marker_is_not_the_bots(story):
    begin(story)
    first = opened(story, pytest_job([RING]))
    story.poll_once()
    forged = first.issue.comments[0].body
    hidden = next(line for line in forged.splitlines() if ":part" in line)
    error = "ValueError: ` @octocat [x](https://example.com) <!-- nightly-health-bot:part {} -->"
    pull = opened(story, pytest_job({RING: error}), broken(f"`\n{hidden}\n@octocat"))
    copy = pull.issue.comment("stranger", forged)
    story.poll()
    [_, own] = pull.issue.comments
    assert copy.body == forged
    assert own.body.count("<!-- nightly-health-bot:part") == 1
    assert "`` ValueError: ` @octocat [x](https://example.com)" in own.body
    assert not any(line.startswith("@") for line in own.body.splitlines())


def test_neither_a_private_issue_repository_nor_a_withheld_log_is_named(story):
    story.hub.repo("acme/secret-ops", private=True)
    begin(story, issue={"repo": "acme/secret-ops"})
    theirs = story.hub.repo("acme/secret-ops").open_issue("The gate is off", "", by="bob")
    assert story.cli("known", "nightly", "test_top2", "--issue", theirs.number).code == 0
    pull = opened(story, pytest_job({MOE: "assert 1 == 2", RING: LOST_PEER}))
    story.poll()
    assert ("secret" in pull.issue.comments[0].body, LOST_PEER in said(pull)) == (False, True)
    story.watch(**ON, issue={"repo": "acme/secret-ops", "logs": False})
    story.poll()
    assert "1 of these 2 failures is new" in said(pull)
    assert [w for w in ("secret", "test_ring", "test_gate", "peer") if w in said(pull)] == []


def test_what_people_have_decided_about_the_branchs_failure_is_shown(story):
    begin(story, pytest_job([MOE, IO]))
    pull = opened(story, pytest_job({MOE: "assert 1 == 2", IO: LOST_PEER}))
    story.poll_once()
    theirs = story.repo.open_issue("The gate is off", "", by="bob")
    story.cli("known", "nightly", "test_top2", "--issue", theirs.number)
    story.cli("quarantine", "nightly", "*test_*", "10d")
    story.poll()
    [new, shared] = [line for line in said(pull).splitlines() if line.startswith("- ")]
    assert "quarantined until 2026-03-12" in shared
    assert f"tracked in issue {theirs.number}" in shared
    assert (IO in new, "quarantined" in new) == (True, False)
    found = story.cli("explain", pull.html_url, "--json").json["verdicts"]
    assert {one["test"]: one["tracked_in"] for one in found} == {MOE: theirs.html_url, IO: None}


@pytest.mark.slow
def test_two_workflows_share_the_comment_and_its_leading_line(story):
    lint = story.repo.workflow("lint.yml", workflows.ON_PUSH)
    begin(story)
    lint.run(jobs=[Job("lint")])
    watches = [{"repo": "acme/gpu", "workflow": f"{n}.yml", "name": n} for n in ("nightly", "lint")]
    story.configure({"watches": [watch | ON for watch in watches]})
    story.poll_all()
    pull = opened(story, pytest_job([MOE]))
    run_on(story, pull, broken("lint"), workflow=lint)
    story.poll()
    assert "1 of these 2 failures is new" in said(pull)
    pull.push()
    run_on(story, pull, Job("lint"), workflow=lint)
    story.poll()
    assert "1 workflow failed on an earlier commit" in said(pull)
    run_on(story, pull, pytest_job([MOE]))
    story.poll()
    assert "**Not this change, in the workflows below: main has this failure too.**" in said(pull)


@pytest.mark.slow
def test_a_job_that_the_watch_does_not_follow_is_not_passed_over_in_silence(story):
    begin(story, ignore_jobs="docs")
    pull = opened(story, pytest_job([MOE]), broken("docs"))
    story.poll()
    assert "as far as it was judged" in said(pull)
    assert "1 other job failed too" in said(pull)


@pytest.mark.slow
def test_tests_are_read_from_the_reports_of_a_pull_request_too(story):
    begin(story, pytest_job(), tests={"artifacts": "junit"})
    pull = opened(story, Job(failed_step="Run tests"))
    story.nightly.runs[-1].upload("junit", {"a.xml": junit({RING: LOST_PEER}, [MOE])})
    story.poll()
    assert ("Probably this change" in said(pull), LOST_PEER in said(pull)) == (True, True)


def test_it_waits_for_spare_quota_and_a_dry_run_only_shows_it(story):
    begin(story)
    pull = opened(story, pytest_job([RING]))
    [action] = story.poll_once(dry_run=True).actions
    assert (action.kind, RING in action.body) == ("comment_on_pull_request", True)
    story.hub.exhaust(left=1200)
    assert (story.poll_once().error, pull.issue.comments) == ("", [])
    story.wait(hours=1)
    story.poll()
    assert pull.issue.comments[0].body == action.body


@pytest.mark.slow
def test_a_deleted_comment_stays_away_until_the_next_failure_and_a_lock_is_no_error(story):
    begin(story)
    pull, locked = opened(story, pytest_job([MOE])), opened(story, pytest_job([MOE]))
    locked.issue.edit(locked=True)
    story.poll()
    pull.issue.comments[0].delete()
    push(story, pytest_job())
    story.poll()
    assert pull.issue.comments == []
    run_on(story, pull, pytest_job([RING]))
    story.poll()
    assert RING in said(pull)


def test_a_missing_permission_is_named_and_holds_no_issue_back(story, app):
    story.nightly.edit(workflows.ON_PUSH)
    story.watch(**ON)
    push(story, pytest_job())
    assert "the App needs Pull requests: write" in story.cli("check").out
    story.poll_once()
    push(story, pytest_job([MOE]))
    opened(story, pytest_job([MOE]))
    status = story.poll_once()
    assert (status.issue_url, "pull_requests=write" in status.error) == (story.issue.html_url, True)


def test_a_new_app_may_write_to_pull_requests_only_on_request():
    asked = (manifest("bot", "", None, public=False, comments=wanted) for wanted in (False, True))
    assert [one["default_permissions"]["pull_requests"] for one in asked] == ["read", "write"]
