"""Which failures earn a comment, what it says, and who hears of it."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.failures.suites import IO, LOST_PEER, MOE, RING, lead, plain, pytest_job, statuses
from tests.notify.conftest import Chat, listening
from tests.story import broken, log

OLD = {f"tests/test_old.py::test_op[{n}]": "AssertionError: not close" for n in range(85)}
BUILD_FAILS = Job(
    steps={"Build": "failure", "Run tests": "skipped"}, log=log("a.cpp:1:2: error: no type")
)


def test_one_new_test_among_many_known_ones_leads_the_issue_the_comment_and_the_chat(story):
    story.watch(owners={"tests/test_ring*": ["acme/comm"], "tests/test_old*": ["@old"]})
    for failed in ({}, OLD, OLD):
        story.night(jobs=[pytest_job(failed, leg) for leg in ("test (a)", "test (b)")])
    with listening(Chat, "json://{}/hook") as chat:
        story.setenv("BOT_NOTIFY_URLS", chat.url)
        story.poll_once()
        story.repo.commit("Fuse the ring reduce", files=["src/ring/allreduce.cpp"], by="bob")
        story.repo.commit("Mend a typo, @bob", files=["README.md"])
        failed = OLD | {RING: f"{LOST_PEER} @eve"}
        story.night(jobs=[pytest_job(failed, leg, passed=99) for leg in ("test (a)", "test (b)")])
        story.poll()
    told = (
        f"**New in run 4:**\n\n- `{RING}` in `test (a)`, `test (b)` (log): `{LOST_PEER} @eve`\n\n"
        "Last passed in run 3, 2 commits earlier.\n"
        "Commits that may be related, judged by names alone:\n\n1. "
    )
    [comment] = story.comments
    assert lead(comment).startswith(told)
    assert comment.endswith("Owners: @acme/comm\n")
    assert told in lead(story.issue.body)
    assert "test_old" not in comment + lead(story.issue.body)
    assert "85 known failures, since run 2" in story.issue.body
    assert "Owners: @old\n" in story.issue.body
    assert "@bob" not in story.issue.body
    assert [RING in message["message"] for message in chat.messages] == [False, True]


def test_a_rare_error_is_named_however_many_new_failures_come_before_it(story):
    story.night(jobs=[pytest_job([IO])])
    story.poll_once()
    story.night(jobs=[pytest_job({IO: "assert 1 == 0", **OLD, RING: LOST_PEER})])
    story.poll_once()
    [comment] = map(lead, story.comments)
    assert comment.startswith("**New in run 2 (86 failures):**\n\n- 85 tests in `test`")
    assert f"- `{RING}` in `test` (log): `{LOST_PEER}`" in comment
    assert comment.count("not close") == 1
    assert "76 more are not named here" in comment


def test_a_fixed_test_that_returns_is_news_until_it_is_flaky(story):
    for failed in ([MOE, IO], [MOE], [MOE, IO], [MOE], [MOE, IO]):
        story.night(jobs=[pytest_job(failed)])
        story.poll_once()
    comment, flaky = story.comments
    assert lead(flaky).startswith(f"**Flaky:**\n\n- `{IO}`")
    assert lead(comment).startswith(f"**New in run 3:**\n\n- `{IO}`")
    assert "back after it passed" in comment
    assert statuses(story) == {MOE: "known", IO: "flaky"}


def test_a_broken_build_fixes_no_test_and_its_end_makes_none_new(story):
    story.night(jobs=[pytest_job([MOE])])
    story.poll_once()
    story.night(jobs=[BUILD_FAILS])
    story.poll_once()
    assert "`assert 1 == 2` — not run in the latest run" in story.issue.body
    story.lose_database()
    story.night(jobs=[pytest_job([MOE])])
    story.poll_once()
    assert ["Compile error" in comment for comment in story.comments] == [True]
    assert statuses(story) == {MOE: "known", "a.cpp:1:2: error: no type": "fixed"}


def test_a_green_run_that_skips_the_failed_step_closes_nothing(story):
    story.night(jobs=[pytest_job([MOE], steps={"Check": "success", "Run tests": "failure"})])
    story.poll_once()
    story.night(jobs=[Job(steps={"Check": "success", "Run tests": "skipped"})])
    story.poll()
    assert (story.issue.state, story.comments) == ("open", [])
    assert statuses(story)[MOE] != "fixed"
    story.night(jobs=[Job(steps={"Check": "success", "Run tests": "success"})])
    story.poll_once()
    assert (story.issue.state, statuses(story)) == ("closed", {MOE: "fixed"})


def test_a_late_run_of_an_older_commit_reopens_nothing(story):
    story.nightly.edit(workflows.ON_PUSH)
    older = story.repo.commit("One")
    story.nightly.run(jobs=[broken()], event="push")
    story.poll_once()
    story.wait(hours=1)
    story.repo.commit("Mend it")
    story.nightly.run(event="push")
    story.poll_once()
    story.wait(hours=1)
    story.nightly.run(jobs=[broken()], event="push", commit=older)
    assert (story.poll().state, story.issue.state) == ("passing", "closed")


def test_a_job_that_may_fail_is_listed_and_gets_an_issue_only_if_jobs_names_it(story):
    for _ in range(2):
        story.night(jobs=[Job("build"), pytest_job([IO], "docs", continue_on_error=True)])
    story.poll_once()
    [failure] = story.cli("failures", "--json").json["failures"]
    assert (failure["test"], failure["allowed"], story.repo.issues) == (IO, True, [])
    story.watch(jobs=["docs"])
    story.poll_once()
    assert IO in lead(story.issue.body)


def test_reminders_wait_twice_as_long_each_time_and_begin_anew_when_a_person_answers(story):
    story.watch(remind_after="2d", grace="60d")
    story.red_night()
    story.poll_once()

    def reminders_after(days):
        story.wait(days=days)
        story.poll_once()
        return sum("nobody has answered" in comment for comment in story.comments)

    assert [reminders_after(days) for days in (1, 1, 3)] == [0, 1, 1]
    story.lose_database()
    assert [reminders_after(days) for days in (1, 7)] == [2, 2]
    story.issue.comment("alice", "Looking into it")
    assert [reminders_after(days) for days in (1, 1)] == [2, 3]


def test_rules_that_change_a_causes_signature_make_no_comment(story):
    red = [broken(log=log("ValueError: the tensor is empty", "FATAL gizmo 7 is stuck"))]
    story.night()
    story.night(jobs=red)
    story.poll_once()
    (story.folder / "rules.yml").write_text("rules: [{match: 'FATAL gizmo', kind: gpu}]")
    watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"rules": "rules.yml", "watches": [watch]})
    story.night(jobs=red)
    story.poll()
    assert "**GPU error** (log): `FATAL gizmo 7 is stuck`" in plain(story.issue.body)
    assert story.comments == []


def test_owners_are_mentioned_for_a_log_that_is_read_after_the_issue_opened(story):
    story.watch(owners={"tests/moe/*": "@acme/moe"})
    story.night(jobs=[pytest_job([MOE])])
    story.hub.fail("GET", "/blobs/*", status=503, times=None)
    story.poll_once()
    assert "@acme/moe" not in story.issue.body
    story.hub.heal()
    story.wait(hours=1)
    story.poll_once()
    assert ("Owners: @acme/moe" in story.issue.body, story.comments) == (True, [])


def test_news_of_several_runs_is_one_comment_and_an_added_test_never_passed(story):
    def night(failed):
        ran = sorted({"tests/a.py::test_a", IO, *failed})
        names = [f"{test} {'FAILED' if test in failed else 'PASSED'} [ 50%]" for test in ran]
        story.night(jobs=[pytest_job(failed, passed=len(names) - len(failed), progress=names)])

    night([MOE])
    story.poll_once()
    night([MOE, IO])
    night([MOE, IO, RING])
    story.poll_once()
    [comment] = map(lead, story.comments)
    assert comment.startswith("**New since run 2 (2 failures):**")
    assert "Not run under this name in this job in run 2" in comment
    assert "Last passed in run 1" in comment


@pytest.mark.parametrize("close_after", [1, 2])
def test_a_test_that_returns_after_a_green_run_is_named_to_its_owners(story, close_after):
    story.watch(close_after=close_after, owners={"*test_io*": "@acme/io"})
    for failed in ([IO], [], [IO]):
        story.night(jobs=[pytest_job(failed)])
        story.poll_once()
    assert f"- `{IO}` in `test` (log): `assert 1 == 2` — back after" in lead(story.comments[-1])
    assert "Owners: @acme/io" in story.comments[-1]


def test_with_logs_off_new_tests_are_counted_and_a_lost_runner_has_no_suspect(story):
    story.watch(issue={"logs": False})
    story.night(jobs=[pytest_job([IO]), Job("other")])
    story.poll_once()
    story.repo.commit("Mend a typo")
    story.night(
        jobs=[pytest_job({IO: "assert 1 == 0", **OLD, RING: LOST_PEER}), Job.lost_runner("other")]
    )
    story.poll_once()
    [comment] = map(lead, story.comments)
    assert "- 86 tests in `test` (log)\n" in comment
    assert comment.endswith("- The runner was lost in `other` (log)")
    assert "test_ring" not in story.issue.body


def test_the_lead_counts_its_failures(story):
    for failed in ([], [RING, MOE]):
        story.night(jobs=[pytest_job(failed)])
        story.poll_once()
    assert "**New in run 2 (2 failures):**" in plain(story.issue.body)


def test_a_pass_before_expired_logs_is_not_called_the_last(story):
    for job in (pytest_job(), Job("test", failed_step="Run tests", log=410), pytest_job([RING])):
        story.night(jobs=[job])
    story.poll_once()
    assert "Last seen to pass in run 1" in plain(story.issue.body)
    assert "(last seen to pass in run 1)" in story.cli("failures").out
