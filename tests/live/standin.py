"""The set-up for the stand-in: an empty sandbox, and a runner for its workflow."""

import subprocess
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from bot.demo.standin import Job, StandIn, Workflow
from bot.demo.standin.routes.call import REPO, route
from bot.demo.standin.routes.runs import ACTIONS, the_run
from bot.demo.standin.wire import Refusal, Reply, json_reply
from bot.demo.standin.world.triggers import parse
from tests.live.api import Api
from tests.live.facts import Pace
from tests.live.sandbox import NAME, WORKFLOW

SANDBOX = "acme/sandbox"
PACE = Pace(pause=0.1, lag=10, run=120)


@route("PUT", REPO + "/contents/{path}", "contents")
def create_file(call):
    """The bot uses neither this route nor the next."""
    path = call.params["path"]
    files = {path: b64decode(call.body["content"])}
    commit = call.repo.commit(call.body["message"], files, by=call.token.login)
    return json_reply(201, {"content": {"path": path}, "commit": {"sha": commit.sha}})


@route("DELETE", ACTIONS + "/runs/{run_id}", "actions")
def delete_run(call):
    if not (run := the_run(call)).conclusion:
        raise Refusal(403, "Could not delete the workflow run")
    run.delete()
    return Reply(204)


@contextmanager
def standin_sandbox():
    """Gives the stand-in, and an `Api` for its repository, which has no commit yet."""
    with StandIn() as hub, ThreadPoolExecutor(1) as runner:
        hub.permit(contents="write", workflows="write", pull_requests="write")
        repo, played = hub.repo(SANDBOX, private=True), []
        hub.list_lag = timedelta(seconds=1)
        repo.git.branches.clear()
        repo.git.commits.clear()

        def queue(run):
            run.title = f"Live check {run.inputs.get('note', '')}".strip()
            played.append(runner.submit(_play, run))

        def notice_the_workflow(_):
            """As GitHub does at its slowest: only when a new branch is about to start it."""
            if WORKFLOW in repo.head().tree and not repo.workflows:
                now = hub.world.now()
                workflow = Workflow(hub.world, repo, hub.world.next_id(), f"{NAME}.yml", now, now)
                workflow.on_dispatch = workflow.on_rerun = queue
                workflow.on_push = lambda run: run.finish("skipped")
                repo.workflows.append(workflow)

        hub.before("POST", "*/git/refs", notice_the_workflow, times=None)
        yield hub, Api(hub.url, hub.token, SANDBOX, PACE)
        for each in played:
            each.result()


def _play(run):
    """Runs the jobs of the workflow file at the run's commit, less those that are carried over."""
    sleep(1.1)  # GitHub's times are whole seconds, and an attempt must end after it began
    if run.conclusion:  # it was cancelled
        return
    carried = {job.spec.name for job in run.jobs if job.carried}
    jobs = parse(run.commit.tree[WORKFLOW])["jobs"]
    run.finish(jobs=[_job(run, name, jobs[name]["steps"]) for name in jobs if name not in carried])


def _job(run, name, steps):
    lines, results = [], {}
    with TemporaryDirectory() as folder:
        for step in steps:
            if "failure" in results.values() and step.get("if") != "always()":
                continue
            command = step.get("run") or step["uses"]
            output, code = _step(run, step, Path(folder))
            lines += [f"##[group]Run {command}", command, "##[endgroup]", *output]
            lines += [f"##[error]Process completed with exit code {code}."] if code else []
            results[step.get("name", f"Run {command}")] = "failure" if code else "success"
    log = "".join(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}0Z {line}\n" for line in lines)
    return Job(name, steps=results, log=f"\ufeff{log}", labels=["ubuntu-latest"])


def _step(run, step, folder):
    """A step's lines of output and its exit code. Scripts are really run, and actions imitated."""
    match step.get("uses", "").partition("@")[0]:
        case "actions/checkout":
            for path, content in run.commit.tree.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            return [], 0
        case "actions/upload-artifact":
            name, path = step["with"]["name"], step["with"]["path"]
            made = run.upload(name, {path: (folder / path).read_bytes()})
            size = f"Final size is {made.size} bytes. Artifact ID is {made.id}"
            return [f"Artifact {name} has been successfully uploaded! {size}"], 0
    done = subprocess.run(["sh", "-ec", step["run"]], cwd=folder, capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines(), done.returncode
