"""A detail that cannot be read never costs the issue: it is named as missing, and comes later."""

from urllib.parse import urlsplit

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.faults import scenes
from tests.story import broken

CAUSE = "the tensor is empty"
WIDE = [Job(f"test ({leg})") for leg in range(40)]


def green_then_red(story):
    green = story.night()
    story.repo.commit("Use the new kernel", ["kernel.py"])
    story.repo.commit("Mend a typo", ["README.md"])
    return green, story.red_night()


def an_hour_later_and_healed(story):
    story.hub.heal()
    story.wait(hours=1)
    story.poll_once()
    return story.issue.body


def test_jobs_that_come_only_in_small_pages_are_read(story):
    story.hub.fail_large_job_pages(above=30)
    story.night(jobs=[*WIDE, Job()])
    story.night(jobs=[*WIDE, broken()])
    assert story.poll_once().state == "failing"
    assert CAUSE in story.issue.body
    assert "did not give" not in story.issue.body


def test_the_last_green_runs_jobs_do_not_hold_the_issue_back(story):
    green, _ = green_then_red(story)
    story.hub.fail("GET", f"*/runs/{green.id}/*", times=None)
    assert story.poll_once().state == "failing"
    assert CAUSE in story.issue.body
    assert "did not give the jobs of earlier runs" in story.issue.body
    assert "did not give" not in an_hour_later_and_healed(story)
    assert story.comments == []


def test_a_red_run_whose_jobs_never_come_is_told_without_them(story):
    green_then_red(story)
    story.hub.fail("GET", "*/jobs", times=None)
    story.poll_once()
    story.wait(minutes=20)
    assert story.poll_once().state == "failing"
    assert "the run's jobs, so they are missing" in story.issue.body
    assert CAUSE in an_hour_later_and_healed(story)


def test_jobs_that_decide_may_leave_a_watch_unknown(story):
    story.watch(ignore_jobs=["docs"])
    story.red_night()
    story.wait(hours=1)
    story.hub.fail("GET", "*/jobs", times=None)
    assert story.poll_once().state == "unknown"
    assert story.hub.writes == []


DETAILS = ["*/compare/*", "*/commits*", "*/logs", "/blobs/*", "*/annotations", "*/attempts/1"]


@pytest.mark.parametrize("status", [403, 404, 422, 429, 502])
def test_no_answer_about_a_detail_costs_the_issue(story, status):
    story.night()
    story.repo.commit("Use the new kernel", ["kernel.py"])
    jobs = [broken(), Job.timed_out("bench")]
    story.night(jobs=jobs).rerun(jobs=jobs)
    faults = [story.hub.fail("GET", path, status, times=None) for path in DETAILS]
    found = story.poll_once()
    assert (found.state, found.error, story.issue.state) == ("failing", "", "open")
    assert sum(fault.hits > 0 for fault in faults) >= 3


def test_commits_that_github_is_too_busy_to_give_come_later(story):
    green_then_red(story)
    story.hub.overload_commits()
    story.hub.fail("GET", "*/compare/*", 429, "The server is under heavy load.", times=None)
    assert story.poll_once().error == ""
    assert CAUSE in story.issue.body
    assert "did not give the commits" in story.issue.body
    assert "Use the new kernel" in an_hour_later_and_healed(story)
    assert story.comments == []


@pytest.mark.parametrize("state", ["failing", "missed"])
def test_a_retry_that_cannot_be_checked_waits_and_the_issue_does_not(story, state):
    story.nightly.edit(workflows.CANCELLING)
    story.watch(retry={"dispatch": [state]})
    story.red_night() if state == "failing" else story.wait(days=1)
    story.hub.overload_commits()
    story.hub.fail("GET", "*/actions/runs", times=None)
    assert story.poll_once().state == state
    assert "did not answer a check" in story.issue.body
    assert story.nightly.dispatches == []
    an_hour_later_and_healed(story)
    assert len(story.nightly.dispatches) == 1


def test_comments_that_cannot_be_read_do_not_keep_the_issue_from_its_edit(story):
    story.watch(remind_after="7d")
    story.red_night()
    story.poll_once()
    story.red_night()
    story.issue.comment("alice", "/bot dispatch")
    story.hub.fail("GET", "*/comments", times=None)
    assert story.poll_once().state == "failing"
    assert "Red for 2 runs" in story.issue.body
    an_hour_later_and_healed(story)
    assert len(story.nightly.dispatches) == 1


def test_a_command_on_a_new_page_of_comments_is_found(story):
    story.red_night()
    story.poll_once()
    for number in range(99):
        story.issue.comment("alice", f"Note {number}")
    story.issue.comment("alice", "/bot dispatch").edit("Never mind")
    story.poll_once()
    story.issue.comment("alice", "/bot dispatch")
    story.poll_once()
    assert len(story.nightly.dispatches) == 1


def test_a_fresh_issue_behind_unlisted_pull_requests_is_adopted(story):
    story.watch(issue={"adopt": True})
    story.hub.permit(pull_requests=None)
    story.red_night()
    story.hub.list_lag = scenes.LAG
    story.repo.closed_pull_requests(40, by="alice")
    story.repo.open_issue("Nightly is failing on main", "It broke.", by="github-actions[bot]")
    story.poll_once()
    assert CAUSE in story.issue.body


def test_thousands_of_the_owners_closed_pull_requests_hide_no_issue(story):
    story.red_night()
    story.poll_once()
    story.night()
    story.poll_once()
    story.wait(hours=1)
    story.repo.closed_pull_requests(10_000, by="nightly-bot")
    story.red_night()
    story.lose_database()
    story.hub.quota.forget()
    assert story.poll_once().state == "failing"
    assert story.issue.state == "open"
    assert story.hub.quota.spent < 60


def test_more_commits_than_github_compares_are_counted(story):
    story.night()
    for number in range(260):
        story.repo.commit(f"Change {number}")
    story.red_night()
    story.hub.exhaust(left=1600)  # so that few of their files are read
    story.poll_once()
    assert "[260 commits]" in story.issue.body


def test_logs_that_were_not_read_are_counted(story):
    story.night(jobs=[broken(f"test ({leg})") for leg in range(4)])
    story.hub.exhaust(left=1200)
    story.poll_once()
    assert CAUSE in story.issue.body
    assert "in 3 jobs" in story.issue.body
    assert "has not been read yet" in story.issue.body


@pytest.mark.parametrize("how", ["drop", "page"])
def test_a_blocked_storage_host_is_named_without_its_signed_url(story, how, caplog):
    story.red_night()
    story.hub.block_storage(how)
    story.poll_once()
    host = urlsplit(story.hub.storage.url).hostname
    for text in (story.issue.body, caplog.text):
        assert host in text.replace(story.repo.html_url, "")
        assert "/blobs/" not in text
    assert CAUSE in an_hour_later_and_healed(story)
