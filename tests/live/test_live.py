"""The suite itself, against the stand-in: it refuses, cleans up, and can fail."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.core.errors import BadInput
from bot.demo.standin import Job
from tests.live import steps
from tests.live.__main__ import main
from tests.live.facts import Broken, Score
from tests.live.sandbox import FILES, WORKFLOW, Sandbox
from tests.live.scene import ROOT, Scene, room
from tests.live.standin import PACE, SANDBOX, standin_sandbox
from tests.live.suite import MOST_JOBS, run_suite

pytestmark = pytest.mark.slow
CLEAN = "Nothing of the suite's is left open or in place"
OWN = '<!-- nightly-health-bot {"v":1,"watch":"live-check-0000ffff"} -->'
OTHER = '<!-- nightly-health-bot {"v":1,"watch":"nightly"} -->'


@pytest.fixture
def stage():
    with standin_sandbox() as (hub, api):
        yield hub, hub.repo(SANDBOX), api


def assert_clean(repo):
    assert (list(repo.head().tree), list(repo.git.branches)) == (["README.md"], ["main"])
    assert (repo.runs, repo.open_issues) == ([], [])
    assert [pull for pull in repo.pulls.values() if pull.issue.state == "open"] == []


def test_all_holds_within_what_was_announced_and_a_second_run_names_what_is_broken(stage, capsys):
    hub, repo, api = stage
    first = run_suite(api)
    assert (first.broken, first.untried) == ([], [])
    assert_clean(repo)
    [workflow] = repo.workflows
    assert 2 * len(workflow.dispatches) + len(workflow.reruns) <= MOST_JOBS
    assert len(list(repo.head().history())) == 1 + 6  # the README's, and those announced

    hub.fail("GET", "*/annotations", 404, f"No such thing for {hub.token}", times=None)
    garbling = hub.garble("GET", "/blobs/*.zip", times=None)
    hub.fail("POST", "*/merges", 422, "Validation Failed")

    def a_revert(scene):
        garbling.clear()  # or its proof would await the report for an hour
        steps.a_revert(scene)

    second = run_suite(api, steps=[*steps.STEPS[:-2], a_revert])  # it leaves an issue and a draft
    assert second.broken == [
        "The job's annotations give the exit code",
        "An artifact is a redirect to a zip of its files",
        "The issue names the test, which only the artifact has",
        "A merge that conflicts is answered with 409",
    ]
    assert second.held[-2:] == ["A branch can have only one open pull request", CLEAN]
    assert_clean(repo)
    out = capsys.readouterr().out
    assert ("No such thing for ***" in out, hub.token in out, "sig=" in out) == (True, False, False)


FOREIGN = {
    "file src/main.py": lambda repo: repo.commit("live-check: Looks like its own"),
    "file README.md": lambda repo: repo.commit("live-check: Write", {"README.md": "My plans"}),
    "commit ": lambda repo: repo.commit("Reword", {"README.md": "Mine"}),
    "branch topic": lambda repo: repo.branch("topic"),
    "refs/tags/v1": lambda repo: repo.tag("v1"),
    "issue #1": lambda repo: repo.open_issue("Red", OTHER, by="nightly-bot").close(),
    "has issue #1": lambda repo: repo.open_issue("Red", OWN, by="alice"),
    "pull request #1": lambda repo: repo.pull_request("Mine", ["a.py"], fork=True),
    "a run of .github/workflows/nightly.yml": lambda repo: repo.workflow().run(),
    "must have issues turned on": lambda repo: setattr(repo, "has_issues", False),
    "only 10 issues a day": lambda repo: [
        repo.open_issue("Red", OWN, by="nightly-bot").close() for _ in range(10)
    ],
}


@pytest.mark.parametrize("words", FOREIGN)
def test_a_repository_with_other_content_is_refused_before_any_write(stage, words):
    hub, repo, api = stage
    repo.commit("Initial commit", {"README.md": "# sandbox\n"})
    FOREIGN[words](repo)
    with pytest.raises(BadInput, match=words):
        run_suite(api)
    assert [request for request in hub.requests if request.method != "GET"] == []


@pytest.mark.parametrize(
    ("repo", "token", "words"),
    [
        ("acme", "right", "should look like OWNER/SANDBOX"),
        ("acme/..", "right", "should look like OWNER/SANDBOX"),
        ("acme/other", "right", "answered 404"),
        (SANDBOX, "", "set GITHUB_TOKEN"),
        (SANDBOX, "wrong-token", "Bad credentials"),
    ],
)
def test_bad_input_is_named(stage, monkeypatch, capsys, repo, token, words):
    hub = stage[0]
    monkeypatch.setenv("GITHUB_API_URL", hub.url)
    monkeypatch.setenv("GITHUB_TOKEN", hub.token if token == "right" else token)
    assert (main([repo]), words in capsys.readouterr().out, hub.writes) == (2, True, [])


def test_nothing_is_written_without_consent(stage, capsys):
    hub, _, api = stage
    with pytest.raises(BadInput, match="nothing was written"):
        run_suite(api, agree=lambda: False)
    assert (f"up to {MOST_JOBS} jobs" in capsys.readouterr().out, hub.writes) == (True, [])


def test_a_token_that_may_not_write_workflows_is_the_one_thing_named(stage):
    hub, repo, api = stage
    hub.permit(workflows=None)
    [broken] = run_suite(api).broken
    assert "Workflows: write" in broken
    assert_clean(repo)


def test_a_run_that_never_ends_meets_a_deadline_and_is_cancelled(stage, capsys):
    hub, repo, api = stage
    api.pace = replace(PACE, run=3)
    hub.before("POST", "*/dispatches", lambda _: setattr(repo.workflows[0], "on_dispatch", None))

    def a_start(scene):
        scene.green = {"head_sha": scene.sandbox.add_workflow(room())}

    score = run_suite(api, steps=[a_start, steps.a_red_run, steps.its_log])
    assert score.broken == ["A step that exits with 1 fails its job and the run"]
    assert "waited 3 s for attempt 1" in capsys.readouterr().out
    assert_clean(repo)


def test_what_a_killed_run_has_left_is_cleared_and_what_cannot_be_is_named(stage, capsys):
    hub, repo, api = stage
    Sandbox(api).add_workflow(room())
    api.pace = replace(PACE, lag=1)
    repo.workflows[0].start([Job(status="in_progress")])
    repo.open_issue("Red", OWN, by="nightly-bot")
    repo.branch("live-check/bisect")
    fault = hub.fail("DELETE", "*/git/refs/*", times=None)
    assert CLEAN in run_suite(api, steps=[]).broken
    assert "these are left: live-check/bisect, " in capsys.readouterr().out
    fault.clear()
    api.pace = PACE
    assert run_suite(api, steps=[]).broken == []
    assert_clean(repo)


def test_what_no_list_shows_yet_is_cleared_even_if_reads_fail_at_first(stage):
    hub, repo, api = stage
    sandbox = Sandbox(api)
    tip = sandbox.add_workflow(room())
    api.create(
        "/git/refs", ref="refs/heads/live-check/fix", sha=sandbox.commit("Fix", room(0), tip)
    )
    hub.list_lag = timedelta(days=1)
    api.create("/pulls", title="Fix", head="live-check/fix", base="main")
    repo.open_issue("Red", OWN, by="nightly-bot")
    hub.fail("GET", "*/branches", 403, "Slow down", times=5)
    sandbox.clear()
    assert_clean(repo)


def test_a_comment_that_is_not_listed_yet_is_not_taken_for_none(stage, tmp_path):
    hub, repo, api = stage
    hub.list_lag, api.pace = timedelta(days=1), replace(PACE, lag=0.1)
    scene, issue = Scene(Sandbox(api), Score(), tmp_path), repo.open_issue("Red", OWN, by="ada")
    scene.issue = issue.number
    issue.comment("ada", "One too many")
    with pytest.raises(Broken, match="the list of comments"):
        scene.comments()


def test_a_command_that_ends_otherwise_is_quoted(stage, capsys):
    _, repo, api = stage

    def a_dark_room(scene):
        scene.sandbox.add_workflow(room("off"))
        scene.bot("dispatch", scene.watch, "--wait", conclusion="success")

    assert len(run_suite(api, steps=[a_dark_room]).broken) == 1
    assert '"conclusion": "failure"' in capsys.readouterr().out
    assert_clean(repo)


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGHUP, signal.SIGTERM]])
def test_ctrl_c_and_a_closing_terminal_clean_up(stage, signals):
    hub, repo, _ = stage
    dispatched = hub.after("POST", "*/dispatches", lambda _: None)
    env = os.environ | {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.token}
    command = [sys.executable, "-m", "tests.live", SANDBOX]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=env, **pipes) as suite:
        assert dispatched.reached.wait(120)
        for one in signals:
            suite.send_signal(one)
            if one != signals[-1]:
                next(line for line in suite.stdout if line.startswith("Cleaning up"))
        out, _ = suite.communicate(timeout=120)
    assert (suite.returncode, f"ok       {CLEAN}" in out) == (130, True)
    assert_clean(repo)


@pytest.mark.action
def test_actionlint_passes_the_sandboxs_workflow():
    lint = {"input": FILES[WORKFLOW], "capture_output": True, "text": True}
    done = subprocess.run(["actionlint", "-"], **lint)
    assert done.returncode == 0, done.stdout + done.stderr
