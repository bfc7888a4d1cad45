"""The GitHub Action: its steps, what wakes it, its cache, and what it refuses."""

import json
import logging
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.action import poll
from bot.action.job import TRUSTED_EVENTS, why_not_to_wake
from bot.core.repos import ACTIONS_BOT
from bot.health.status import Action, Status
from bot.workflow import parse_workflow
from tests.action.runner import ACTION, OWN_PATH, ROOT, WORKFLOW, Runner
from tests.story import broken


@pytest.fixture
def runner(story):
    return Runner(story)


def ended(event="schedule", head=1, path=".github/workflows/nightly.yml"):
    run = {"event": event, "path": path, "head_repository": head and {"id": head}}
    return {"workflow_run": run, "repository": {"id": 1}}


@pytest.mark.parametrize(
    ("name", "event", "why"),
    [
        ("schedule", {}, ""),
        ("workflow_dispatch", {}, ""),
        ("workflow_run", ended(), ""),
        ("workflow_run", ended("push"), ""),
        ("workflow_run", ended("pull_request", head=2), "a fork's run"),
        ("workflow_run", ended("pull_request", head=None), "a fork's run"),
        ("workflow_run", ended("pull_request_target"), "pull_request_target does not"),
        ("workflow_run", ended(path=OWN_PATH), "the bot's own run"),
        ("issue_comment", {}, "issue_comment does not"),
        ("pull_request", {}, "pull_request does not"),
    ],
)
def test_what_wakes_the_bot(name, event, why):
    said = why_not_to_wake(name, event, OWN_PATH)
    assert said.startswith(why) and bool(said) == bool(why)


def test_the_workflow_lets_through_what_the_action_trusts():
    assert f"if: contains('{' '.join(TRUSTED_EVENTS)}', " in WORKFLOW


def test_no_input_or_event_is_pasted_into_a_script():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_the_bots_own_log_is_printed_while_the_runner_obeys_no_commands(runner, monkeypatch):
    monkeypatch.setattr(poll, "_poll", lambda *_: logging.getLogger("bot").warning("##[error]x"))
    stop, line, *_, resume = runner.run().log.splitlines()
    assert (line, resume) == ("warning: ##[error]x", f"::{stop.rpartition(':')[2]}::")


def test_with_no_config_it_keeps_the_issue_of_each_scheduled_workflow_but_its_own(story, runner):
    story.night(jobs=[broken("a | b ##[error]x")])
    runner.workflow.run("failure")
    first = runner.run("workflow_run", ended())
    assert (first.code, story.issue.author, len(runner.saved)) == (0, ACTIONS_BOT, 1)
    [row] = re.findall(r"^\| acme.*", first.summary, re.MULTILINE)
    assert row.startswith("| acme-gpu-nightly | [failing](")
    assert row.endswith(f"| open |  | [issue]({story.issue.html_url}) |")
    assert len(re.findall(r"(?<!\\)\|", row)) == 7
    assert re.fullmatch(r"::stop-commands::(\w+)\n.*\n::\1::\n", first.log, re.DOTALL)
    story.night()
    assert (runner.run().code, story.issue.state) == (0, "closed")


def test_a_forks_run_asks_nothing_and_saves_nothing(story, runner):
    story.red_night()
    outcome = runner.run("workflow_run", ended("pull_request", head=2))
    assert (outcome.code, list(story.hub.requests), runner.saved) == (0, [], [])
    assert "Nothing was done" in outcome.summary


@pytest.mark.parametrize("how", [{"dry_run": "true"}, {"ref": "refs/heads/try"}])
def test_a_dry_run_and_another_branch_only_show_the_issue(story, runner, how):
    story.red_night()
    assert "the tensor is empty" in runner.run("workflow_dispatch", **how).summary
    assert (story.repo.issues, runner.saved) == ([], [])


def test_a_dry_run_shows_a_comment_on_a_pull_request_too():
    comment = Action("comment_on_pull_request", "", title="on pull request 7", body="Not yours.")
    status = Status("nightly", "acme/gpu", "nightly.yml", actions=(comment,))
    assert poll._summary(poll.Report(dry_run=True, statuses=[status])).endswith("Not yours.\n")


def test_a_failed_restore_saves_nothing_over_the_history_until_that_is_given_up(story, runner):
    story.red_night()
    runner.run()
    runner.restore_fails = True
    assert "could not be restored" in runner.run().summary
    story.hub.fail("GET", "*/actions/caches", 403, "No", times=1)
    assert "could not be listed" in runner.run().summary
    assert (len(runner.saved), story.comments) == (1, [])
    story.wait(days=4)  # a pause
    assert ("could not be restored" in runner.run().summary, len(runner.saved)) == (True, 1)
    for _ in range(3):
        runner.workflow.run()
    story.wait(days=4)
    assert ("a new one is begun" in runner.run().summary, len(runner.saved)) == (True, 2)


def test_an_issue_from_a_laptop_is_warned_of_until_it_is_closed(story, runner):
    story.red_night()
    story.watch(name="acme-gpu-nightly")
    story.poll_all()
    outcome = runner.run()
    assert re.search("::warning::.*close that issue as completed", outcome.log)
    assert "previous_authors" not in outcome.summary
    story.issue.close("completed")
    assert "Warning" not in runner.run().summary
    assert [one.author for one in story.repo.open_issues] == [ACTIONS_BOT]


def test_the_issue_of_a_renamed_workflow_is_warned_of_until_it_is_closed(story, runner):
    story.red_night()
    runner.run()
    story.nightly = story.nightly.rename("other.yml")
    story.night()
    outcome = runner.run()
    assert f"::warning::{story.issue.html_url} is open" in outcome.log
    assert "close that issue" in outcome.summary
    story.issue.close()
    assert "Warning" not in runner.run().summary


def test_a_save_that_is_refused_doubles_nothing(story, runner):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml", "retry": {"rerun": "always"}}
    (runner.workspace / "bot.yml").write_text(json.dumps({"watches": [watch]}))
    given = {"config": "bot.yml", "token": story.hub.token}
    story.night()
    runner.run(**given)
    runner.save_fails = True
    story.red_night()
    runner.run(**given)
    written = len(story.hub.writes)
    assert runner.run(**given).code == 0
    assert (story.hub.writes[written:], len(story.nightly.reruns)) == ([], 1)


def test_a_corrupt_database_is_begun_anew(story, runner):
    story.night()
    runner.run()
    Path(runner.saved[0], "bot.db").write_bytes(b"no database " * 999)
    assert "was corrupt" in runner.run().summary
    assert "Warning" not in runner.run().summary


def configure(story, runner, entry):
    """Adds the private acme/secret, and returns the inputs for a config with that entry."""
    secret = story.hub.repo("acme/secret", private=True)
    secret.workflow("nightly.yml").run("failure")
    (runner.workspace / "bot.yml").write_text(json.dumps({"watches": [entry]}))
    return {"config": "bot.yml", "token": story.hub.token}


@pytest.mark.parametrize(
    "entry",
    [
        {"repo": "acme/secret", "workflow": "nightly.yml"},
        {"repo": "acme/secret", "workflow": "*"},
        {"repo": "acme/*", "workflow": "*"},
        {"repo": "acme/gpu", "workflow": "nightly.yml", "issue": {"repo": "acme/secret"}},
        {"repo": "acme/gpu", "workflow": "*", "issue": {"repo": "acme/secret"}},
    ],
)
def test_a_public_repository_refuses_to_reach_a_private_one(story, runner, entry):
    outcome = runner.run(**configure(story, runner, entry))
    assert (outcome.code, story.hub.writes, runner.saved) == (2, [], [])
    assert "this repository is public" in outcome.summary
    assert ("secret" in outcome.log + outcome.summary) == ("secret" in str(entry))


@pytest.mark.parametrize("dry_run", ["true", "false"])
@pytest.mark.parametrize("why", ["a 404", "it turns private"])
def test_nothing_gets_out_if_the_guard_does_not_see_it(story, runner, monkeypatch, why, dry_run):
    given = configure(story, runner, {"repo": "acme/secret", "workflow": "nightly.yml"})
    if why == "a 404":
        story.hub.fail("GET", "/repos/acme/secret", 404, "Not Found", times=1)
    else:
        monkeypatch.setattr(poll, "refuse_private", lambda *_: None)
    outcome = runner.run(**given, dry_run=dry_run)
    assert (outcome.code, runner.saved) == (2, [])
    assert "this repository is public" in outcome.summary
    assert "failing" not in outcome.log + outcome.summary


def test_a_private_one_may_and_drops_what_it_stored_when_it_turns_public(story, runner):
    story.repo.private = True
    given = configure(story, runner, {"repo": "acme/*", "workflow": "*"})
    assert "acme-secret-nightly" in runner.run(**given).summary
    story.repo.private = False
    assert "described a private repository" in runner.run().summary
    assert not any(
        b"secret" in file.read_bytes()
        for file in Path(runner.saved[-1]).glob("*.db*")
        if file.is_file()
    )


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"config": "bot.yml"}, "put actions/checkout before"),
        ({"config": "bot.yml", "workflows": "a.yml"}, "not both"),
        ({"workflows": "nightly-health.yml, typo.yml"}, "nothing to watch"),
        ({"dry_run": "maybe"}, "should be true or false"),
    ],
)
def test_bad_inputs_are_named(runner, inputs, said):
    outcome = runner.run(**inputs)
    assert (outcome.code, said in outcome.log) == (2, True)


@pytest.mark.parametrize(
    ("more", "only"),
    [("", True), ("      - uses: actions/checkout@v6\n", True), ("      - run: make\n", False)],
)
def test_a_workflow_is_the_bots_own_only_if_it_does_nothing_else(more, only):
    assert parse_workflow(WORKFLOW + more, OWN_PATH).runs_only_the_bot == only


def test_init_neither_watches_the_bots_workflow_nor_asks_before_waking_it(story, runner):
    (story.folder / "bot.yml").unlink()
    story.cli("init", "acme/gpu")
    config = (story.folder / "bot.yml").read_text()
    assert (config.count("- name:"), "confirm" in config) == (1, False)


@pytest.mark.action
def test_the_steps_install_the_bot_and_run_nothing_from_the_workspace(story):
    story.clock.advance_to(max(story.clock.now(), datetime.now(UTC)))
    story.nightly.run("failure")
    runner = Runner(story, with_shell=True)
    for name in ("bot.py", "venv.py", "pip.py"):
        (runner.workspace / name).write_text("raise SystemExit('the workspace was imported')")
    outcome = runner.run()
    assert outcome.code == 0, outcome.log
    assert story.issue.html_url in outcome.summary
    assert Path(runner.saved[0], "bot.db").exists()


@pytest.mark.action
def test_actionlint_passes_the_workflow_and_the_actions_steps(tmp_path):
    """It reads no steps of a composite action, so they are also given to it as a workflow's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    folder = tmp_path / ".github/workflows"
    folder.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    (folder / "steps.yml").write_text(json.dumps(steps, indent=1))
    (folder / "published.yml").write_text(WORKFLOW)
    (folder / "local.yml").write_text(re.sub(r"uses: .*", "uses: ./", WORKFLOW))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
