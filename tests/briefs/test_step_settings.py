"""A brief vouches for its command only with the step's folder and variables."""

import json

import pytest

from bot.briefs.step_settings import step_settings
from bot.demo.standin import Job
from bot.failures.reproduction import StepSettings
from bot.workflow.scripts import scripts_of
from tests import workflows
from tests.briefs.logs import session, step

TEST = "tests/a.py::test_b"


def workflow(*steps, job=None, **top):
    jobs = {"test": {"runs-on": "gpu", "steps": list(steps), **(job or {})}}
    return json.dumps({"on": {"schedule": [{"cron": "0 3 * * *"}]}, "jobs": jobs, **top})


def run(folder=None, script="pytest", **env):
    return {"run": script, "env": env} | ({"working-directory": folder} if folder else {})


def in_folder(folder):
    return {"defaults": {"run": {"working-directory": folder}}}


def whole(folder=".", **variables):
    return StepSettings(folder, tuple(variables.items()), is_whole=True)


UNKNOWN = StepSettings()
CHECKOUT = {"uses": "actions/checkout@v4", "with": {"path": "src"}}
CASES = {
    "no settings": (workflow(run()), {}, whole()),
    "the step's folder": (workflow(run("c"), job=in_folder("b")), {}, whole("c")),
    "the job's folder": (workflow(run(), job=in_folder("b"), **in_folder("a")), {}, whole("b")),
    "the workspace": (workflow(run("${{ github.workspace }}/c")), {}, whole("./c")),
    "a folder of the matrix": (workflow(run("${{ matrix.package }}")), {}, UNKNOWN),
    "a checkout elsewhere": (workflow(CHECKOUT, run("src")), {}, UNKNOWN),
    "two steps alike": (workflow(run("a"), run("b")), {}, UNKNOWN),
    "a script with an expression": (workflow(run("a", "py${{ env.X }}")), {}, whole("a")),
    "a script of an action": (workflow({"uses": "./tests"}), {}, UNKNOWN),
    "plain values": (
        workflow(run(a="2"), env={"a": "1", "TOKENIZERS": "no"}),
        {"a": "2", "TOKENIZERS": "no"},
        whole(a="2", TOKENIZERS="no"),
    ),
    "an expression": (workflow(run(A="${{ vars.A }}")), {"A": "1"}, UNKNOWN),
    "a value that a step changed": (workflow(run(), env={"A": "1"}), {"A": "2"}, UNKNOWN),
    "a value that a step added": (workflow(run()), {"A": "2"}, UNKNOWN),
    "a tool's place": (workflow(run()), {"JAVA_HOME": "/opt/hostedtoolcache/jdk"}, whole()),
    "a secret's name": (workflow(run(SECRET_BASE="x")), {"SECRET_BASE": "x"}, UNKNOWN),
    "a masked value": (workflow(run(A="x")), {"A": "***"}, UNKNOWN),
    "a container's": (workflow(run(), job={"container": {"env": {"A": "1"}}}), {}, UNKNOWN),
    "an echo that is cut": (workflow(run()), None, UNKNOWN),
}


@pytest.mark.parametrize(("text", "printed", "expected"), CASES.values(), ids=CASES)
def test_only_what_the_file_and_the_log_agree_on_is_repeated(text, printed, expected):
    assert step_settings("pytest", printed, scripts_of("test", "a.yml", lambda _: text)) == expected


def test_a_called_workflow_of_the_same_repository_is_followed():
    files = {"a.yml": "jobs: {gpu: {uses: ./b.yml}}", "b.yml": workflow(run("pkg"))}
    scripts = scripts_of("gpu / test (3.12)", "a.yml", files.__getitem__)
    assert step_settings("pytest", {}, scripts) == whole("pkg")


@pytest.mark.parametrize(
    ("note", "exported", "unset"),
    [("hidden", "export NOTE=hidden && ", []), ("${{ vars.NOTE }}", "", ["NOTE"])],
)
def test_the_command_has_the_settings_of_the_run_that_failed(story, note, exported, unset):
    story.nightly.edit(workflow(run("pkg", "cd py\npytest -x\n", NOTE=note)))
    log = step("cd py\npytest -x", *session(TEST))
    story.night(jobs=[Job("test", log=log, failed_step="Run tests")])
    story.nightly.edit(workflows.NIGHTLY)
    story.poll_once()

    how = story.cli("brief", "nightly", "--json").json["reproduce"]

    assert how["command"] == f"{exported}cd pkg/py && pytest {TEST} -x"
    assert (how["from_script"], how["variables"], how["folder"]) == (not unset, unset, "pkg/py")
    assert ("a pass proves nothing" in story.cli("brief", "nightly").out) == bool(unset)
    assert "NOTE=" not in f"{story.issue.body}{story.stored}"
    story.delenv("GITHUB_TOKEN")
    assert not story.cli("brief", "nightly", "--json").json["reproduce"]["from_script"]
