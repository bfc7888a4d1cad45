"""Histories in which the issue, and not only the account, must come out right."""

import pytest

from bot.demo.standin import Job
from bot.github.budget import Budget
from tests.failures.suites import IO, LOST_PEER, MOE, RING, junit, lead, plain, pytest_job, statuses
from tests.failures.test_identity import COMPUTED
from tests.story import broken


def play(story, nights):
    for failed in nights:
        story.night(jobs=[pytest_job(failed)])
        story.poll_once()


def test_a_flake_is_named_once_and_then_leaves_the_closed_issue_alone(story):
    for night in ".F.F.":
        story.night(jobs=[pytest_job([IO] * (night == "F"))])
    play(story, [[IO], []])
    assert f"`{IO}` in `test` (log): `assert 1 == 2` — failed in 3 of" in plain(story.issue.body)
    story.night(jobs=[pytest_job([IO])])
    assert "only flaky failures" in story.poll_once().held[0]
    story.assert_settled()
    assert (story.issue.state, len(story.comments)) == ("closed", 1)


def test_a_new_error_is_news_with_its_own_commits_and_is_quoted_once(story):
    play(story, [[], *[{MOE: "NotImplementedError: no", IO: "assert 0"}] * 2])
    story.repo.commit("Rewrite the gate", files=["src/moe/gate.py"])
    play(story, [{IO: "assert 0", MOE: "TypeError: wrong operand"}])
    [comment] = map(lead, story.comments)
    assert comment.startswith(f"**New in run 4:**\n\n- `{MOE}` in `test` (log): `TypeError")
    assert (
        "It still had the old error in run 3, 1 commit" in comment and "Rewrite the gate" in comment
    )
    assert lead(story.issue.body).count("TypeError: wrong operand") == 1
    assert "1 known failure, since run 2 (2026-03-04, 2 days)" in story.issue.body


def test_tests_count_while_another_leg_waits_for_a_dead_runner(story):
    story.night(jobs=[pytest_job(name="live"), Job("dead")])
    for failed in ([], [RING], [RING]):
        story.until(3)
        run = story.nightly.start([pytest_job(failed, "live"), Job("dead", status="queued")])
        story.wait(hours=4)
        assert story.poll().state == "stuck"
        story.until(2, 59)
        run.cancel(by=None)
    story.poll()
    [comment] = map(lead, story.comments)
    assert comment.startswith(f"**New in run 3:**\n\n- `{RING}` in `live`")
    assert statuses(story) == {RING: "known"}
    assert "| 2026-03-04 03:00 UTC |" in story.issue.body and RING in lead(story.issue.body)


def test_a_report_that_is_listed_late_is_waited_for(story):
    story.watch(tests={"artifacts": "test-results"})
    jobs = [broken("unit", "make: *** Error 1"), Job("Publish Test Results")]
    story.night(jobs=jobs).upload("test-results", {"r.xml": junit({MOE: "assert 0"}, [RING])})
    story.poll_once()
    run = story.night(jobs=jobs)
    story.poll_once()
    story.wait(minutes=5)
    run.upload("test-results", {"r.xml": junit({MOE: "assert 0", RING: LOST_PEER})})
    story.poll()
    [comment] = map(lead, story.comments)
    assert f"test_allreduce` in `unit` (log): `{LOST_PEER}`" in comment


def test_a_green_run_without_the_failed_leg_closes_nothing_for_a_week(story):
    story.nightly.edit(COMPUTED)
    story.night(jobs=[broken("build (linux)")])
    story.poll_once()
    for _ in range(7):
        story.night(jobs=[Job("build (windows)")])
    story.poll()
    story.assert_settled()
    assert (story.issue.state, story.comments) == ("open", [])
    assert "it did not have `build (linux)`" in story.issue.body
    story.night(jobs=[Job("build (windows)")])
    story.poll_once()
    assert "not seen to pass: `build (linux)`" in story.comments[0]


def test_a_failed_leg_that_comes_back_green_was_seen_to_pass(story):
    story.nightly.edit(COMPUTED)
    for job in (broken("build (linux)"), Job("build (windows)"), Job("build (linux)")):
        story.night(jobs=[job])
        story.poll_once()
    assert list(map(lead, story.comments)) == ["**Recovered:** run 3 passed."]


def test_a_job_whose_varying_errors_recur_is_told_as_flaky_once(story):
    errors = ["OSError: disk gone", "KeyError: 'rank'", "ValueError: bad port"]
    for error in errors * 4:
        story.night(jobs=[Job()])
        story.poll_once()
        story.red_night(error)
        story.poll_once()
    assert sum("**Flaky:**" in comment for comment in story.comments) == 1
    [failure] = story.cli("failures", "--json").json["failures"]
    assert (failure["status"], failure["failed_runs"]) == ("flaky", 12)
    told = len(story.comments)
    story.red_night(errors[-1])
    story.poll_once()
    [comment] = story.comments[told:]
    assert "It began in run 24." in lead(comment) and errors[-1] in comment


def test_reading_that_is_cut_short_goes_on_and_no_date_is_certain_before(story, monkeypatch):
    for night in range(1, 47):
        story.night(jobs=[pytest_job([RING] * (night > 1))])
    left = []

    def allows(budget, *_):
        budget.refusals += not left
        return bool(left and left.pop())

    monkeypatch.setattr(Budget, "allows", allows)
    for _ in range(20):
        left[:] = [True] * 25
        story.poll_once()
        [found] = story.cli("failures", "--json").json["failures"]
        if "or earlier" not in lead(story.issue.body):
            break
        assert not found["suspects"]
    assert (found["first_run"], found["last_good_run"], story.comments) == (2, 1, [])


def test_retries_are_found_in_the_green_logs_of_a_job_that_is_seen_to_retry(story):
    retry = [f"{IO} RERUN [ 50%]", f"{IO} PASSED [ 50%]"]
    for night in range(8):
        failed, progress = [MOE] * (night == 0), retry * (night % 2 == 0)
        story.night(jobs=[pytest_job(failed, progress=progress), pytest_job(name="other")])
    story.poll_once()
    [flaky] = story.cli("failures", "--flaky", "--json").json["failures"]
    assert (flaky["test"], flaky["failed_runs"], flaky["of_runs"]) == (IO, 4, 8)
    assert sum(one.path.endswith("/logs") for one in story.hub.requests) == 8


@pytest.mark.parametrize("retitled", [False, True])
def test_a_reopened_issue_is_named_for_its_present_state_unless_a_person_named_it(story, retitled):
    play(story, [[IO], []])
    if retitled:
        story.issue.edit(title="Ask the storage team")
    story.wait(days=2)
    assert story.poll().state == "missed"
    assert story.issue.title == (
        "Ask the storage team" if retitled else "Nightly is overdue on main"
    )


def test_retries_are_found_in_a_job_that_is_always_green_if_its_command_asks_for_them(story):
    story.nightly.edit(
        'on: {schedule: [{cron: "0 3 * * *"}]}\n'
        "jobs: {test: {runs-on: gpu, steps: [{run: pytest -v --reruns 2}]}}"
    )
    for night in range(4):
        retry = [f"{IO} RERUN [ 50%]", f"{IO} PASSED [ 50%]"] * (night % 2)
        story.night(jobs=[pytest_job(progress=retry)])
    story.poll_once()
    assert statuses(story) == {IO: "flaky"}


def test_a_green_run_that_skipped_the_failed_test_closes_nothing(story):
    play(story, [[], [IO]])
    story.night(jobs=[pytest_job(progress=[f"{IO} SKIPPED (no GPU) [ 50%]"])])
    story.poll()
    assert story.issue.state == "open" and f"skipped or lacked `{IO}`" in story.issue.body
    play(story, [[]])
    assert story.issue.state == "closed"


def test_an_issue_that_a_person_closed_is_reopened_with_the_tests_name(story):
    play(story, [[], [IO]])
    story.issue.close()
    play(story, [[IO]])
    assert lead(story.comments[-1]).startswith(f"**Red again in run 3:**\n\n- `{IO}`")
