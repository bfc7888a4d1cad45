"""Runs, jobs, logs and dispatches behave as GitHub's do."""

from datetime import timedelta
from itertools import repeat

import pytest

from bot.demo.standin import Job

DISPATCH = "actions/workflows/nightly.yml/dispatches"
WITH_INPUTS = """
on:
  workflow_dispatch:
    inputs:
      model: {required: true}
      fp8: {type: boolean, default: false}
"""


def numbers(reply):
    return [run["run_number"] for run in reply.json()["workflow_runs"]]


def test_a_stale_index_misleads_only_filtered_listings(gpu, api):
    nightly = gpu.workflow()
    nightly.run()
    gpu.freeze_run_index()
    nightly.run("failure")
    assert numbers(api.get("actions/workflows/nightly.yml/runs?branch=main")) == [1]
    assert numbers(api.get("actions/workflows/nightly.yml/runs")) == [2, 1]


@pytest.mark.parametrize(
    ("created", "expected"),
    [(">=2026-08-12", [3, 2]), (">2026-08-12", [3]), ("*..2026-08-12", [2, 1])],
)
def test_created_takes_search_syntax(gpu, api, created, expected):
    nightly = gpu.workflow()
    for days in (2, 1, 0):
        nightly.run(ago=timedelta(days=days))
    assert numbers(api.get("actions/runs", params={"created": created})) == expected


def test_a_partial_rerun_carries_jobs_over_under_new_ids(gpu, api):
    run = gpu.workflow().run(jobs=[Job("build"), Job("test", "failure")])
    first_id = run.jobs[0].id
    path = f"actions/runs/{run.id}"

    assert api.post(f"{path}/rerun-failed-jobs").status_code == 201
    assert api.post(f"{path}/rerun").json()["message"] == "This workflow is already running"
    run.finish("success")

    build, test = api.get(f"{path}/jobs").json()["jobs"]
    assert (build["run_attempt"], test["conclusion"]) == (2, "success")
    assert build["id"] != first_id
    assert build["started_at"] < build["created_at"]
    assert api.get(f"{path}/attempts/1").json()["conclusion"] == "failure"


def test_a_log_url_refuses_the_token_and_expires(standin, gpu, api, wait):
    job = gpu.workflow().run(jobs=[Job(log="boom", gzip=True)]).jobs[0]
    path = f"actions/jobs/{job.id}/logs"
    url = api.get(path).headers["Location"]

    assert api.get(path, follow_redirects=True).text == "boom"
    assert api.get(url).status_code == 403
    del api.headers["Authorization"]
    assert api.get(url).status_code == 200
    wait(minutes=2)
    assert api.get(url).status_code == 403


def test_a_log_can_be_missing_expired_or_endless(gpu, api):
    jobs = [Job.lost_runner(), Job("old", log=410), Job("loop", log=lambda: repeat(b"again\n"))]
    paths = [f"actions/jobs/{job.id}/logs" for job in gpu.workflow().run(jobs=jobs).jobs]
    assert [api.get(path, follow_redirects=True).status_code for path in paths[:2]] == [404, 410]
    with api.stream("GET", paths[2], follow_redirects=True) as log:
        assert next(log.iter_lines()) == "again"


@pytest.mark.parametrize(
    ("ref", "inputs", "message"),
    [
        ("gone", {"model": "a"}, "No ref found for: gone"),
        ("main", {}, "Required input 'model' not provided"),
        ("main", {"modle": "a"}, 'Unexpected inputs provided: ["modle"]'),
        ("main", {"model": "a", "fp8": "True"}, "not in the list of allowed values"),
    ],
)
def test_a_dispatch_is_checked_against_the_file(gpu, api, ref, inputs, message):
    nightly = gpu.workflow("nightly.yml", WITH_INPUTS)
    assert message in api.post(DISPATCH, json={"ref": ref, "inputs": inputs}).json()["message"]
    assert nightly.runs == []


def test_a_dispatch_can_cancel_the_live_run(gpu, api):
    nightly = gpu.workflow()
    nightly.cancels_in_progress = True
    live, elsewhere = nightly.start(), nightly.start(branch="dev")
    reply = api.post(DISPATCH, json={"ref": "main", "return_run_details": True})
    assert reply.json()["workflow_run_id"] == nightly.dispatches[0].run.id
    assert (live.conclusion, elsewhere.status) == ("cancelled", "in_progress")


def test_enterprise_server_gives_no_run_id_and_no_rate_limit(standin, gpu, api):
    standin.enterprise = True
    gpu.workflow()
    assert api.post(DISPATCH, json={"ref": "main", "return_run_details": True}).status_code == 422
    reply = api.post(DISPATCH, json={"ref": "main"})
    assert (reply.status_code, "X-RateLimit-Limit" in reply.headers) == (204, False)
