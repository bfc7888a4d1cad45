"""Starting and stopping runs: dispatches, re-runs and cancels, with GitHub's refusals."""

import json
from datetime import timedelta

from bot.demo.standin.routes.call import Call, Json, found, route
from bot.demo.standin.routes.jobs import the_job
from bot.demo.standin.routes.runs import ACTIONS, the_run, the_workflow
from bot.demo.standin.wire import Refusal, Reply, json_reply
from bot.demo.standin.world.jobs import with_dependents
from bot.demo.standin.world.runs import Run
from bot.demo.standin.world.triggers import mapping
from bot.demo.standin.world.workflows import Dispatch


def check_request(call: Call) -> None:
    body = call.body
    permitted = (
        {"ref", "inputs"} if call.hub.enterprise else {"ref", "inputs", "return_run_details"}
    )
    for key in body.keys() - permitted:
        raise Refusal(422, f'Invalid request.\n\n"{key}" is not a permitted key.')
    if not isinstance(body.get("ref"), str):
        raise Refusal(422, 'Invalid request.\n\n"ref" wasn\'t supplied.')
    inputs, most = mapping(body.get("inputs")), 10 if call.hub.enterprise else 25
    if len(inputs) > most:
        raise Refusal(422, f"Invalid request.\n\nNo more than {most} properties are allowed.")
    if len(json.dumps(inputs, ensure_ascii=False)) > 65_535:
        raise Refusal(422, "inputs are too large.")


def check_inputs(given: Json, declared: Json) -> None:
    if unknown := [name for name in given if name not in declared]:
        raise Refusal(422, f"Unexpected inputs provided: {json.dumps(unknown)}")
    for name, node in declared.items():
        spec, value = mapping(node), given.get(name, "")
        if not isinstance(value, str):
            raise Refusal(422, f"Invalid value for input '{name}'")
        if str(spec.get("required")).lower() == "true" and not (value or spec.get("default")):
            raise Refusal(422, f"Required input '{name}' not provided")
        choices = {"boolean": ["true", "false"], "choice": spec.get("options")}
        allowed = choices.get(spec.get("type", ""))
        if value and allowed and value not in allowed:
            why = f"Provided value '{value}' for input '{name}' not in the list of allowed values"
            raise Refusal(422, why)


@route("POST", ACTIONS + "/workflows/{workflow_id}/dispatches", "actions")
def dispatch(call: Call) -> Reply:
    workflow, body, login = the_workflow(call), call.body, call.token.login
    call.require_role("write")
    check_request(call)
    ref, inputs = body["ref"], mapping(body.get("inputs"))
    if workflow.path not in call.repo.head().tree:
        raise Refusal()
    if workflow.state != "active":
        raise Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    if not (commit := call.repo.git.named(ref)):
        raise Refusal(422, f"No ref found for: {ref}")
    triggers = workflow.triggers(commit)
    if "workflow_dispatch" not in triggers:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    check_inputs(inputs, mapping(mapping(triggers["workflow_dispatch"]).get("inputs")))

    branch = ref.removeprefix("refs/heads/").removeprefix("refs/tags/")
    for live in workflow.live_runs(branch) if workflow.cancels_in_progress else ():
        live.cancel(by=None)
    run = (workflow.enqueue if workflow.one_at_a_time else workflow.start)(
        status="queued", event="workflow_dispatch", branch=branch, actor=login, inputs=inputs
    )
    workflow.dispatches.append(Dispatch(ref, inputs, login, run))
    if workflow.on_dispatch:
        workflow.on_dispatch(run)
    always = call.request.headers.get("x-github-api-version") == "2026-03-10"
    if call.hub.enterprise or not (always or body.get("return_run_details")):
        return Reply(204)
    url = f"{call.repo_url}/actions/runs/{run.id}"
    return json_reply(200, {"workflow_run_id": run.id, "run_url": url, "html_url": run.html_url})


@route("POST", ACTIONS + "/runs/{run_id}/rerun", "actions")
@route("POST", ACTIONS + "/runs/{run_id}/rerun-failed-jobs", "actions")
def rerun(call: Call) -> Reply:
    return start_attempt(
        call, the_run(call), failed_only=call.request.path.endswith("-failed-jobs")
    )


@route("POST", ACTIONS + "/jobs/{job_id}/rerun", "actions")
def rerun_job(call: Call) -> Reply:
    job = the_job(call, "job_id")
    run = call.repo.runs_by_job[job.id]
    if job.attempt != run.attempt:
        raise Refusal(403, "Only jobs from the current attempt can be re-run")
    names = with_dependents(job.spec.name, [record.spec for record in run.jobs])
    return start_attempt(call, run, failed_only=False, only=names)


def start_attempt(
    call: Call, run: Run, *, failed_only: bool, only: list[str] | None = None
) -> Reply:
    workflow = found(call.repo.find_workflow(str(run.workflow.id)))
    call.require_role("write")
    if run.status != "completed":
        raise Refusal(403, "This workflow is already running")
    if workflow.state.startswith("disabled"):
        raise Refusal(403, "Unable to retry disabled workflow")
    if call.request.at - run.created_at > timedelta(days=30):
        why = "Unable to retry this workflow run because it was created over a month ago"
        raise Refusal(403, why)
    nothing_failed = all(job.spec.result in ("success", "skipped") for job in run.jobs)
    if not run.jobs or run.attempt > 50 or (failed_only and nothing_failed):
        raise Refusal(403, "This workflow run cannot be retried")
    run.rerun(by=call.token.login, failed_only=failed_only, only=only)
    workflow.reruns.append(run)
    if workflow.on_rerun:
        workflow.on_rerun(run)
    return json_reply(201, {})


@route("POST", ACTIONS + "/runs/{run_id}/cancel", "actions")
def cancel(call: Call) -> Reply:
    run = the_run(call)
    call.require_role("write")
    if run.status == "completed":
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")
    if run.refuses_cancel:
        raise Refusal(409, "Cannot cancel a workflow run that is not in progress.")
    run.cancel(call.token.login)
    return json_reply(202, {})
