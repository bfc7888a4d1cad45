"""What `bot init` learns from a file: the workflows that it starts, and inputs that stop it."""

import json

import pytest

from bot.workflow import parse_workflow
from bot.workflow.specs import DispatchStep

OFF, ON = {"type": "boolean", "default": False}, {"type": "boolean", "default": True}


def parsed(jobs, inputs=None):
    on = {"schedule": [{"cron": "0 3 * * *"}], "workflow_dispatch": {"inputs": inputs}}
    jobs = {key: {"runs-on": "gpu"} | job for key, job in jobs.items()}
    return parse_workflow(json.dumps({"on": on, "jobs": jobs}), "nightly.yml")


def script(text):
    return {"uses": "actions/github-script@v7", "with": {"script": text}}


@pytest.mark.parametrize(
    ("step", "found"),
    [
        ({"run": "gh workflow run -f a='b c' \\\n 'GPU tests' -r dev"}, [("GPU tests", "", "dev")]),
        ({"run": "gh workflow run t.yml -R ${{ github.repository }} --ref=$REF"}, [("t.yml",)]),
        ({"run": "gh workflow run t.yml --repo lab/net && echo ok"}, [("t.yml", "lab/net")]),
        (
            {"run": 'curl $API/repos/a/b/actions/workflows/t.yml/dispatches -d \'{"ref":"dev"}\''},
            [("t.yml", "a/b", "dev")],
        ),
        ({"uses": "benc-uk/workflow-dispatch@v1", "with": {"workflow": "Tests"}}, [("Tests",)]),
        (script("createWorkflowDispatch({...context.repo, workflow_id: 't.yml'})"), [("t.yml",)]),
        (
            {"run": "gh workflow run t.yml", "if": "steps.new.outputs.any"},
            [("t.yml", "", "", False)],
        ),
        ({"run": "gh workflow run t.yml", "if": "github.repository == 'a/b'"}, [("t.yml",)]),
        ({"run": "gh workflow run t.yml", "if": "${{ failure() }}"}, []),
        ({"run": "gh workflow run ${{ matrix.file }}"}, []),
        ({"run": "# gh workflow run t.yml"}, []),
    ],
)
def test_the_workflows_that_a_scheduled_run_starts(step, found):
    assert parsed({"start": {"steps": [step]}}).dispatches == tuple(
        DispatchStep(*one) for one in found
    )


@pytest.mark.parametrize(
    ("jobs", "inputs", "switches"),
    [
        ({"test": {}}, {"run_llama": OFF, "run_qwen": OFF, "debug": OFF}, "run_llama run_qwen"),
        ({"test": {}}, {"run_llama": ON, "run_qwen": OFF}, ""),
        ({"test": {}}, {"run_slow_tests": OFF, "dry_run": OFF}, ""),
        ({"test": {"if": "github.event_name == 'schedule' || inputs.gpu"}}, {"gpu": OFF}, "gpu"),
        (
            {"setup": {}, "test": {"needs": "setup", "if": "github.event.inputs.gpu == 'true'"}},
            {"gpu": OFF, "verbose": OFF},
            "gpu",
        ),
        ({"test": {}, "upload": {"needs": "test", "if": "inputs.upload"}}, {"upload": OFF}, ""),
        ({"test": {}, "bench": {"if": "inputs.run_bench"}}, {"run_bench": OFF}, ""),
    ],
)
def test_the_inputs_whose_defaults_switch_all_work_off(jobs, inputs, switches):
    assert parsed(jobs, inputs).switches == tuple(switches.split())
