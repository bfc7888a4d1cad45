"""`bot init`: from an empty folder to a first issue."""

import json
from pathlib import Path

import pytest

from bot.config import load_config
from tests import workflows

CONFIG = Path("config/bot.yml")
SCHEDULED = 'name: MI200\non: {schedule: [{cron: "0 3 * * *"}]}\n'
TEMPLATE = '---\ntitle: "{{ env.GITHUB_WORKFLOW }} CI test failure"\n---\nOn {{ env.PLATFORM }}.\n'


@pytest.fixture(autouse=True)
def no_config(story):
    story.delenv("BOT_CONFIG")


def files_an_issue(story, template=TEMPLATE, filename=".github/report.md"):
    step = {"uses": "JasonEtco/create-an-issue@v2", "with": {"filename": filename}}
    jobs = {"test": {"runs-on": "gpu", "steps": [step]}}
    story.nightly.edit(f"{SCHEDULED}jobs: {json.dumps(jobs)}")
    story.repo.commit("Add the template", {".github/report.md": template})


def initialised(story, *arguments):
    """What init printed, and its watches, which pass `bot check` as they stand."""
    result = story.cli("init", *arguments or ["acme/gpu"])
    assert result.code == 0, result.err
    checked = story.cli("check")
    assert checked.code == 0, checked.out
    assert story.hub.writes == []
    return result, load_config(CONFIG).watches


def test_init_check_and_poll_lead_to_a_first_issue(story):
    story.repo.workflow("build.yml", workflows.ON_PUSH)
    story.red_night()
    result, [watch] = initialised(story, "https://github.com/ACME/gpu")
    assert (watch.name, watch.repo, watch.workflow) == (
        "acme-gpu-nightly",
        "acme/gpu",
        "nightly.yml",
    )
    assert "Wrote config/bot.yml, config/bot.schema.json" in result.out
    story.cli("poll")
    assert story.issue.title == "Nightly is failing on main"


def test_inputs_become_a_block_that_is_ready_to_dispatch(story):
    story.nightly.edit(workflows.ACCURACY)
    result, _ = initialised(story)
    assert "cancel-in-progress" in result.err
    assert "no work unless run_qwen35_35b_a3b_fp8 is on" in result.err
    assert "# limit:  # number" in CONFIG.read_text()
    story.cli("dispatch", "acme-gpu-nightly")
    assert story.nightly.dispatches[0].inputs == {
        "run_qwen35_35b_a3b_fp8": "true",
        "suite": "smoke",
    }


def test_a_workflow_that_publishes_gets_a_warning_and_a_confirm(story):
    story.nightly.edit(workflows.STAGED)
    result, [watch] = initialised(story)
    assert "seems to publish" in result.err
    assert watch.confirm == "may publish (publish)"


def test_a_create_an_issue_step_is_adopted_under_its_own_title(story):
    files_an_issue(story)
    theirs = story.repo.open_issue("MI200 CI test failure", "Failed.", by="github-actions[bot]")
    story.red_night()
    result, [watch] = initialised(story)
    assert "needs `issue.env` values for PLATFORM" in result.err
    assert (CONFIG.parent / watch.issue.template).read_text() == TEMPLATE
    story.cli("poll")
    assert story.repo.issues == [theirs]
    assert "the tensor is empty" in theirs.body


def test_a_title_that_needs_env_is_pointed_out(story):
    files_an_issue(story, "---\ntitle: '{{ env.TITLE }}'\n---\n")
    result, _ = initialised(story)
    assert "values for TITLE; without them the titles differ" in result.err


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"filename": "absent.md"}, "absent.md: is not on main"),
        ({"filename": "${{ matrix.report }}"}, "not a fixed path"),
        ({"filename": ".github"}, "not adopted"),
        ({"template": "No front matter"}, ".github/report.md:1: needs front matter"),
        ({"template": "---\ntitle: x\n---\n{{ 1 / 0 }}"}, ".github/report.md:4: ZeroDivision"),
        ({"template": "---\ntitle: '{{ nothing }}'\n---\n"}, "title renders empty"),
    ],
)
def test_a_template_that_cannot_serve_is_not_adopted(story, how, words):
    files_an_issue(story, **how)
    result, [watch] = initialised(story)
    assert words in result.err
    assert not watch.issue.adopt


def test_nothing_is_overwritten(story):
    files_an_issue(story)
    CONFIG.parent.mkdir()
    mine = [CONFIG.with_name("acme-gpu-report.md"), CONFIG.with_name("bot.schema.json")]
    for path in mine:
        path.write_text("mine")
    _, [watch] = initialised(story)
    assert watch.issue.template == "acme-gpu-report-2.md"
    CONFIG.write_text("mine")
    again = story.cli("init", "acme/gpu")
    assert (again.code, "exists, and is left alone" in again.err) == (1, True)
    assert {path.read_text() for path in (*mine, CONFIG)} == {"mine"}


def test_whatever_text_a_workflow_holds_stays_text(story):
    kept = ["3.10", "null", "~", "", "a: b # c", "two\nlines\n", "*x", "'\"\\", "\u2028\U0001f600"]
    kept += ["\u201cx\u201d", "\xa0", "{#", "\t"]
    left = ["${{ github.ref }}", "{% if", "\x1b[31m", "ghp_" + "a" * 36, "x" * 70_000]
    inputs = {
        f"in{n}": {"default": text, "description": f"{text}\nconfirm: injected"}
        for n, text in enumerate(kept + left)
    }
    inputs["odd\n- name"] = {"default": "x"}
    inputs["pick"] = {"type": "choice", "options": ["a\nb"], "default": "c"}
    inputs["needed"] = {"required": True}
    on = {"schedule": [{"cron": "0 3 * * *"}], "workflow_dispatch": {"inputs": inputs}}
    job = {"name": "publish\n{{ x }}: \u201c#", "runs-on": "gpu", "steps": []}
    text = json.dumps({"name": "x\nwatches: []\x85y", "on": on, "jobs": {"a": job}})
    for file in ("nightly.yml", "nightly.yaml", "caf\xe9 #1: *.yml"):
        story.repo.workflow(file, text)
    _, watches = initialised(story, "acme/gpu", "acme/gpu")
    assert len(watches) == 3
    for watch in watches:
        assert list(watch.dispatch.inputs.values()) == kept
        assert watch.confirm == "may publish (publish {{ x }}: \u201c#)"


def test_files_that_cannot_be_watched_are_named_and_left_out(story):
    story.repo.workflow("broken.yml", "on: [push\n")
    story.repo.workflow("binary.yml", b"\xff\x00")
    story.repo.workflow("off.yml").disable()
    result, watches = initialised(story)
    assert [watch.workflow for watch in watches] == ["nightly.yml"]
    for words in (
        "broken.yml:2: not valid YAML",
        "binary.yml:1: is not UTF-8",
        "off.yml: left out, since it is disabled",
    ):
        assert words in result.err


def test_without_a_schedule_it_offers_the_other_workflows(story):
    story.nightly.edit(workflows.ON_PUSH)
    story.repo.workflow("after.yml", "on: workflow_run" + workflows.JOB)
    result = story.cli("init", "acme/gpu")
    assert (result.code, CONFIG.exists()) == (1, False)
    assert "choose with --workflow from after.yml, nightly.yml" in result.err
    assert "did you mean 'after.yml'" in story.cli("init", "acme/gpu", "-w", "aftr.yml").err
    _, watches = initialised(story, "acme/gpu", "-w", "nightly.yaml", "-w", "after.yml")
    assert [watch.events for watch in watches] == [("workflow_run",), ()]


def test_a_token_without_a_role_is_told_to_file_elsewhere(story):
    story.repo.grant("nightly-bot", "read")
    assert "set `issue.repo` to a repository of yours" in story.cli("init", "acme/gpu").err
    CONFIG.unlink()
    story.hub.repo("me/health")
    _, [watch] = initialised(story, "acme/gpu", "--issue-repo", "me/health")
    assert watch.issue_repo == "me/health"


@pytest.mark.parametrize(
    ("other", "words"), [("acme/absent", "no repository acme/absent"), ("gpu", "write owner/repo")]
)
def test_one_wrong_repository_leaves_no_half_written_config(story, other, words):
    result = story.cli("init", "acme/gpu", other)
    assert (result.code, CONFIG.parent.exists()) == (2, False)
    assert words in result.err
