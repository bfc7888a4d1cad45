"""Reading jobs, their annotations and their logs."""

from collections.abc import Sequence

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.runs import ACTIONS, the_attempt, the_run
from bot.demo.standin.routes.shapes import ids, stamp
from bot.demo.standin.wire import Listing, Refusal, Reply
from bot.demo.standin.world.jobs import JobRecord


def the_job(call: Call, param: str) -> JobRecord:
    job_id = call.number(param)
    run = found(call.repo.runs_by_job.get(job_id))
    found(call.repo.runs_by_id.get(run.id))
    jobs = (job for attempt in run.attempts for job in attempt.jobs)
    return found(next((job for job in jobs if job.id == job_id), None))


def steps_json(job: JobRecord) -> list[Json]:
    steps = []
    for number, (name, result) in enumerate(job.spec.step_results.items(), 1):
        done = result not in ("in_progress", "queued")
        ended = job.completed_at if name != "Set up job" else None
        began = ended if name == "Complete job" else job.started_at
        steps.append(
            {
                "name": name,
                "number": number + 5 * (name == "Complete job"),  # The numbers have gaps.
                "status": "completed" if done else result,
                "conclusion": result if done else None,
                "started_at": stamp(began) if result != "queued" else None,
                "completed_at": stamp(ended or began) if done else None,
            }
        )
    return steps


def job_json(call: Call, job: JobRecord) -> Json:
    run, spec = call.repo.runs_by_job[job.id], job.spec
    runner = {
        "runner_id": 1,
        "runner_name": spec.runner,
        "runner_group_id": 1,
        "runner_group_name": "Default",
    }
    return {
        **ids("CR", job.id),
        **(runner if spec.got_runner else dict.fromkeys(runner)),
        "name": spec.name,
        "status": spec.status,
        "conclusion": spec.result,
        "labels": list(spec.labels),
        "steps": steps_json(job),
        "created_at": stamp(job.created_at),
        "started_at": stamp(job.started_at),
        "completed_at": stamp(job.completed_at),
        "run_id": run.id,
        "run_attempt": job.attempt,
        "workflow_name": run.workflow.name,
        "head_branch": run.branch,
        "head_sha": run.commit.sha,
        "url": f"{call.repo_url}/actions/jobs/{job.id}",
        "html_url": f"{run.html_url}/job/{job.id}",
        "run_url": f"{call.repo_url}/actions/runs/{run.id}",
        "check_run_url": f"{call.repo_url}/check-runs/{job.id}",
    }


def annotation_json(call: Call, message: str) -> Json:
    return {
        "path": ".github",
        "blob_href": f"{call.repo.html_url}/blob/HEAD/.github",
        "start_line": 1,
        "end_line": 1,
        **dict.fromkeys(["start_column", "end_column", "title", "raw_details"]),
        "annotation_level": "failure",
        "message": message,
    }


def job_page(call: Call, jobs: Sequence[JobRecord]) -> Listing:
    return call.page(jobs, job_json, under="jobs", version=lambda job: job.revision)


@route("GET", ACTIONS + "/runs/{run_id}/jobs", "actions")
def list_jobs(call: Call) -> Listing:
    run = the_run(call)
    attempts = run.attempts if call.query.get("filter") == "all" else [run.latest]
    return job_page(call, [job for each in attempts for job in each.jobs])


@route("GET", ACTIONS + "/runs/{run_id}/attempts/{attempt_number}/jobs", "actions")
def list_attempt_jobs(call: Call) -> Listing:
    return job_page(call, the_attempt(call).jobs)


@route("GET", ACTIONS + "/jobs/{job_id}", "actions")
def get_job(call: Call) -> Json:
    return job_json(call, the_job(call, "job_id"))


@route("GET", ACTIONS + "/jobs/{job_id}/logs", "actions")
def get_log(call: Call) -> Reply:
    job = the_job(call, "job_id")
    if call.token.kind == "anonymous":
        raise Refusal(403, "Must have admin rights to Repository.")
    if job.spec.log == 410:
        raise Refusal(410, "Gone")
    return Reply(302, headers={"Location": call.hub.storage.link(job, call.request.at)})


@route("GET", REPO + "/check-runs/{check_run_id}/annotations", "checks")
def list_annotations(call: Call) -> Listing:
    job = the_job(call, "check_run_id")
    return call.page([] if job.carried else job.spec.messages, annotation_json)
