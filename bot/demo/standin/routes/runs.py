"""Reading workflows and their runs."""

from collections.abc import Hashable
from datetime import datetime, timedelta

from bot.demo.standin.routes.call import REPO, Call, Json, found, moment, route
from bot.demo.standin.routes.code import signature
from bot.demo.standin.routes.shapes import ids, links, repository, stamp, user
from bot.demo.standin.wire import Listing
from bot.demo.standin.world.runs import Attempt, Run
from bot.demo.standin.world.workflows import Workflow

ACTIONS = REPO + "/actions"
FILTERS = {"actor", "branch", "event", "status", "created", "head_sha", "check_suite_id"}
SECOND = timedelta(seconds=1)


def the_workflow(call: Call) -> Workflow:
    return found(call.repo.find_workflow(call.params["workflow_id"]))


def the_run(call: Call) -> Run:
    return found(call.repo.runs_by_id.get(call.number("run_id")))


def the_attempt(call: Call) -> Attempt:
    number = call.number("attempt_number")
    return found(next((each for each in the_run(call).attempts if each.number == number), None))


def workflow_json(call: Call, workflow: Workflow) -> Json:
    return {
        **ids("W", workflow.id),
        "name": workflow.name,
        "path": workflow.path,
        "state": workflow.state,
        # Unlike all others, these two times have milliseconds and an offset.
        "created_at": workflow.created_at.isoformat(timespec="milliseconds"),
        "updated_at": workflow.updated_at.isoformat(timespec="milliseconds"),
        "url": f"{call.repo_url}/actions/workflows/{workflow.id}",
        "html_url": f"{call.repo.html_url}/blob/{call.repo.default_branch}/{workflow.path}",
        "badge_url": f"{call.repo.html_url}/actions/workflows/{workflow.file}/badge.svg",
    }


def pull_requests_json(call: Call, run: Run) -> list[Json]:
    """The pull request that a run names: only an open one, and never one from a fork."""
    pull = run.pull_request
    left_out = call.query.get("exclude_pull_requests") == "true"
    if not pull or pull.fork or pull.issue.state != "open" or left_out:
        return []
    repo = {"id": call.repo.id, "url": call.repo_url, "name": call.repo.full_name.partition("/")[2]}
    return [
        {
            "id": pull.issue.id,
            "number": pull.number,
            "url": f"{call.repo_url}/pulls/{pull.number}",
            "head": {"ref": pull.branch, "sha": pull.head.sha, "repo": repo},
            "base": {"ref": pull.base, "sha": pull.commits[0].parents[0].sha, "repo": repo},
        }
    ]


def run_json(call: Call, attempt: Attempt) -> Json:
    run, commit = attempt.run, attempt.run.commit
    url, home = f"{call.repo_url}/actions/runs/{run.id}", repository(call, call.repo)
    pushed = commit.message.partition("\n")[0] if run.event == "push" else None
    previous = attempt.number - 1
    return {
        **ids("WFR", run.id),
        "name": run.title or run.workflow.name,
        "display_title": run.title or pushed or run.workflow.name,
        "path": run.workflow.path,
        "workflow_id": run.workflow.id,
        "check_suite_id": run.id,
        "run_number": run.number,
        "run_attempt": attempt.number,
        "event": run.event,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "head_branch": run.branch,
        "head_sha": commit.sha,
        "created_at": stamp(run.created_at),
        "run_started_at": stamp(attempt.started_at),
        "updated_at": stamp(attempt.updated_at),
        "actor": user(call, run.actor),
        "triggering_actor": user(call, attempt.actor),
        "pull_requests": pull_requests_json(call, run),
        "referenced_workflows": [],
        "head_commit": {
            "id": commit.sha,
            "tree_id": commit.sha,
            "message": commit.message,
            "timestamp": stamp(commit.at),
            **dict.fromkeys(["author", "committer"], signature(commit)),
        },
        "repository": home,
        "head_repository": repository(call, call.repo, fork=True) if run.fork else home,
        "url": url,
        "html_url": run.html_url,
        "workflow_url": f"{call.repo_url}/actions/workflows/{run.workflow.id}",
        "previous_attempt_url": f"{url}/attempts/{previous}" if previous else None,
        **links(url, "jobs logs check_suite cancel rerun artifacts"),
    }


def created_range(text: str) -> tuple[datetime, datetime]:
    """Search date syntax, as the first and last second that it takes in."""

    def last(day: str) -> datetime:
        return moment(day if "T" in day else f"{day}T23:59:59")

    early, late = "1970-01-01", "9999-01-01"
    value = text.lstrip("<>=")
    match text.removesuffix(value):
        case ">=":
            return moment(value), last(late)
        case ">":
            return last(value) + SECOND, last(late)
        case "<=":
            return moment(early), last(value)
        case "<":
            return moment(early), moment(value) - SECOND
    start, _, end = value.partition("..")
    return moment(start.replace("*", early)), last((end or start).replace("*", late))


def run_version(attempt: Attempt) -> Hashable:
    return attempt.run.id, attempt.number, attempt.status, attempt.conclusion, attempt.updated_at


def run_page(call: Call, workflow: Workflow | None) -> Listing:
    asked = {name: value for name, value in call.query.items() if name in FILTERS and value}
    attempts = [run.latest for run in (workflow or call.repo).runs]
    if asked and call.repo.stale_index is not None:
        attempts = [old for old in call.repo.stale_index if workflow in (None, old.run.workflow)]
    if created := asked.get("created"):
        first, last = created_range(created)
        attempts = [each for each in attempts if first <= each.run.created_at <= last]
    if status := asked.get("status"):
        attempts = [each for each in attempts if status in (each.status, each.conclusion)]
    if sha := asked.get("head_sha"):
        attempts = [each for each in attempts if each.run.commit.sha == sha]
    if suite := asked.get("check_suite_id"):
        attempts = [each for each in attempts if str(each.run.id) == suite]
    for name in asked.keys() & {"actor", "branch", "event"}:
        attempts = [each for each in attempts if getattr(each.run, name) == asked[name]]
    cap = 1000 if asked else None
    return call.page(attempts[::-1], run_json, under="workflow_runs", version=run_version, cap=cap)


@route("GET", ACTIONS + "/workflows/{workflow_id}/runs", "actions")
def list_workflow_runs(call: Call) -> Listing:
    return run_page(call, the_workflow(call))


@route("GET", ACTIONS + "/runs", "actions")
def list_runs(call: Call) -> Listing:
    return run_page(call, None)


@route("GET", ACTIONS + "/workflows", "actions")
def list_workflows(call: Call) -> Listing:
    workflows = [workflow for workflow in call.repo.workflows if workflow.state != "deleted"]
    return call.page(workflows, workflow_json, under="workflows")


@route("GET", ACTIONS + "/workflows/{workflow_id}", "actions")
def get_workflow(call: Call) -> Json:
    return workflow_json(call, the_workflow(call))


@route("GET", ACTIONS + "/runs/{run_id}", "actions")
def get_run(call: Call) -> Json:
    return run_json(call, the_run(call).latest)


@route("GET", ACTIONS + "/runs/{run_id}/attempts/{attempt_number}", "actions")
def get_attempt(call: Call) -> Json:
    attempt = the_attempt(call)
    return run_json(call, attempt) | {"created_at": stamp(attempt.started_at)}
