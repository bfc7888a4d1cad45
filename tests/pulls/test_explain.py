"""`bot explain` on a pull request."""

import json

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.failures.suites import IO, LOST_PEER, MOE, RING, pytest_job
from tests.pulls.scenes import opened, push, run_on
from tests.story import broken


@pytest.fixture(autouse=True)
def on_push(story):
    story.nightly.edit(workflows.ON_PUSH)


def verdicts(story, url):
    entries = map(json.loads, story.cli("explain", url, "--json").out.splitlines())
    return {one["test"]: one["verdict"] for entry in entries for one in entry["verdicts"]}


@pytest.mark.parametrize("polled", [True, False])
def test_it_leads_with_one_line_and_judges_each_failure(story, polled):
    for flakes in "x.x.x":
        push(story, pytest_job([MOE, IO] if flakes == "x" else [MOE]), Job("lint"))
    push(story, pytest_job([MOE]), broken("lint"))
    pull = opened(story, pytest_job([MOE, RING, IO]), broken("lint"))
    run = story.nightly.runs[-1]
    push(story, pytest_job([MOE]), Job("lint"))
    story.poll_once() if polled else (story.folder / "bot.yml").unlink()
    written = len(story.hub.writes)
    expected = {MOE: "on_branch", RING: "new", IO: "flaky", None: "fixed"}
    assert verdicts(story, pull.html_url) == verdicts(story, run.html_url) == expected
    test = story.cli("explain", f"{run.html_url}/job/{run.jobs[0].id}", "--json").json
    assert (test["already_failing"], test["compared_with"]) == ([MOE], "main")
    out = story.cli("explain", f"{pull.html_url}/files").out
    assert out.startswith("Probably this change: 1 of these 4 failures is new")
    assert f"  failed on main too: {MOE}" in out
    assert "rebase" in out
    assert story.hub.writes[written:] == []


def test_the_base_is_found_between_the_runs(story):
    push(story, pytest_job([MOE]))
    story.repo.commit("Reword the docs", ["README.md"])
    before_the_fix = opened(story, pytest_job([MOE]))
    push(story, pytest_job())
    story.repo.commit("Reword the docs", ["README.md"])
    after_the_fix = opened(story, pytest_job([MOE]))
    push(story, pytest_job())
    assert verdicts(story, before_the_fix.html_url) == {MOE: "fixed"}
    assert verdicts(story, after_the_fix.html_url) == {MOE: "new"}


def test_the_files_since_the_last_run_and_those_of_the_pull_request_are_read(story):
    push(story, pytest_job())
    story.repo.commit("Reword the docs", ["README.md"])
    assert verdicts(story, opened(story, pytest_job([MOE])).html_url) == {MOE: "new"}
    story.repo.commit("Change the code", ["src/a.py"])
    pull = story.repo.pull_request(files=["tests/test_ring.py"], fork=True)
    run_on(story, pull, pytest_job([MOE, RING]))
    assert verdicts(story, pull.html_url) == {MOE: "unknown", RING: "new"}


def test_a_merged_pull_request_is_not_excused_by_what_it_did_to_the_branch(story):
    push(story, pytest_job())
    pull = opened(story, pytest_job({RING: LOST_PEER}))
    pull.merge()
    push(story, pytest_job({RING: LOST_PEER}))
    assert verdicts(story, pull.html_url) == {RING: "new"}


def test_a_merged_pull_request_is_not_excused_by_the_flake_that_it_brought(story):
    push(story, pytest_job())
    pull = opened(story, pytest_job([RING]))
    pull.merge()
    for flakes in "x.x.x.":
        push(story, pytest_job([RING] if flakes == "x" else []))
    story.poll_once()
    assert verdicts(story, pull.html_url) == {RING: "new"}


def test_neither_other_pull_requests_nor_other_branches_speak_for_the_base(story):
    story.nightly.run(jobs=[pytest_job([RING])], branch="main", fork=True)
    found = story.cli("explain", opened(story, pytest_job([RING])).html_url, "--json").json
    assert (found["compared_with"], found["verdicts"][0]["verdict"]) == (None, "unknown")
    push(story, pytest_job([RING]))
    stacked = story.repo.pull_request(base=story.repo.pull_request().branch)
    run_on(story, stacked, pytest_job([RING]))
    assert verdicts(story, stacked.html_url) == {RING: "unknown"}


def test_a_watch_speaks_for_a_workflow_that_runs_on_pull_requests_alone(story):
    checks = story.repo.workflow("checks.yml", "on: pull_request" + workflows.JOB)
    push(story, pytest_job([MOE]))
    story.poll_once()
    pull = story.repo.pull_request()
    run_on(story, pull, pytest_job([MOE, RING]), workflow=checks)
    assert verdicts(story, pull.html_url) == {MOE: "on_branch", RING: "unknown"}


def test_a_lost_runner_is_not_blamed_on_the_change(story):
    push(story, pytest_job())
    out = story.cli("explain", opened(story, Job.lost_runner()).html_url).out
    assert out.startswith("Cannot tell whether this change")


def test_a_job_that_runs_after_a_failed_one_counts_only_for_failures_of_its_own(story):
    after = "  {}: {{needs: test, if: always(), runs-on: gpu, steps: [{{run: ./ci.sh}}]}}\n".format
    story.nightly.edit(workflows.ON_PUSH + after("gate") + after("more"))
    push(story, pytest_job([MOE]), broken("gate", "Error: a job failed"), pytest_job((), "more"))
    jobs = pytest_job([MOE]), broken("gate", "Error: more jobs failed"), pytest_job([RING], "more")
    assert verdicts(story, opened(story, *jobs).html_url) == {MOE: "on_branch", RING: "new"}
