"""The suite: a workflow passes, breaks and is mended. Each `fact` is one line of the report."""

import re
from base64 import b64decode
from hashlib import sha256
from io import BytesIO
from zipfile import ZipFile

from tests.live.api import status
from tests.live.facts import Broken, Untried, same, within
from tests.live.sandbox import NAME, ROOM, WORKFLOW_URL
from tests.live.scene import MOST_PROBES, MOST_TRIALS, room

ERROR, EXIT = "RuntimeError: the lamp is off", "Process completed with exit code 1."


def a_dispatch(s):
    with s.fact("With Contents and Workflows: write, a workflow can be added", needed=True):
        good = s.sandbox.add_workflow(room())
    with s.fact("`bot dispatch --wait` starts a run, and follows it until it passes", needed=True):
        s.green = s.run(s.bot("dispatch", s.watch, "--wait", conclusion="success")["run_id"])
    with s.fact("A run names its event, branch, commit and actor"):
        same((s.green["event"], s.green["head_branch"]), ("workflow_dispatch", s.sandbox.main))
        same((s.green["head_sha"], s.green["actor"]["login"]), (good, s.sandbox.login))
    with s.fact("A dispatch at a commit's SHA is refused"):
        status(s.dispatch(ref=good), 422, "No ref found")
    with s.fact("A dispatch with an unknown input is refused"):
        status(s.dispatch(ref=s.sandbox.main, inputs={"other": "1"}), 422, "Unexpected inputs")
    with s.fact("Cancelling a finished run is answered with 409"):
        status(s.api.send("POST", f"/actions/runs/{s.green['id']}/cancel"), 409)
    with s.fact("The bot finds the workflow passing, and files nothing"):
        row = s.poll_until("a pass", lambda row: row["state"] == "passing" and row)
        same(row["issue_url"], None)


def a_red_run(s):
    good = s.needs(s.green, "green run")["head_sha"]
    with s.fact("Commits can be added to the default branch, one on another", needed=True):
        s.commits = [
            s.sandbox.push("Leave the door ajar", room(door="ajar")),
            s.sandbox.push("Turn off the lamp", room("off", "ajar")),
            s.sandbox.push("Open the door", room("off", "open")),
        ]
    with s.fact("A dispatch that asks for its run's id gets it", needed=True):
        reply = s.dispatch(ref=s.sandbox.main, inputs={"note": "red"}, return_run_details=True)
        run_id = status(reply, 200).json()["workflow_run_id"]
    with s.fact("A dispatch right after a push runs at the new commit", needed=True):
        same(s.until("the run", lambda: s.run(run_id))["head_sha"], s.commits[-1])
    with s.fact("A step that exits with 1 fails its job and the run", needed=True):
        run = s.ended(run_id)
        ends = {name: job["conclusion"] for name, job in s.jobs(run, 1).items()}
        same((run["conclusion"], ends), ("failure", {"steady": "success", "test": "failure"}))
        s.red = run
    with s.fact("`run-name` shows an input in the run's title"):
        same(run["display_title"], "Live check red")
    for query in ("", f"?branch={s.sandbox.main}&event=workflow_dispatch"):
        with s.fact(f"Runs are listed newest first, {'with' if query else 'without'} filters"):
            _wait_for_listing(s, f"{WORKFLOW_URL}/runs{query}", [run_id, s.green["id"]])
    with s.fact("A run that has not changed is answered with 304"):
        path = f"/actions/runs/{s.green['id']}"
        tag = s.api.send("GET", path).headers["ETag"]
        status(s.api.send("GET", path, headers={"If-None-Match": tag}), 304)
    with s.fact("A comparison lists its commits oldest first"):
        compared = s.api.get(f"/compare/{good}...{s.commits[-1]}")
        same([commit["sha"] for commit in compared["commits"]], s.commits)
    with s.fact("A commit that was pushed directly has no pull request"):
        same(s.api.get(f"/commits/{s.commits[1]}/pulls"), [])


def _wait_for_listing(s, path, ids):
    def look():
        same([run["id"] for run in s.api.get(path)["workflow_runs"] if run["id"] in ids], ids)
        return True

    s.until("the list of runs", look)


def its_log(s):
    job = s.jobs(s.needs(s.red, "red run"), 1)["test"]
    with s.fact("The job names the step that failed"):
        failed = [step["name"] for step in job["steps"] if step["conclusion"] == "failure"]
        same(failed, ["Test the lamp"])
    with s.fact("The job's annotations give the exit code"):
        path = f"/check-runs/{job['id']}/annotations"
        reply = s.api.send("GET", path)
        if reply.status_code == 403 and "not accessible" in reply.text:
            raise Untried("the token lacks Checks: read")
        annotations = status(reply, 200).json() or s.until("them", lambda: s.api.get(path))
        within(EXIT, [each["message"] for each in annotations])
    with s.fact("A log is a redirect to storage, which needs no token", needed=True):
        lines = re.findall(r"(?m)^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z (.*?)\r?$", s.log(job))
    with s.fact("Lines are stamped, and a step's output stands between its group and its error"):
        step = lines[lines.index(f"##[group]Run sh {NAME}/test.sh") :]
        same(step[step.index("##[endgroup]") + 1 :][:2], [ERROR, f"##[error]{EXIT}"])
    with s.fact("`bot explain` finds the error in the log"):
        within(ERROR, str(s.bot("explain", s.red["html_url"])))


def its_artifact(s):
    run = s.needs(s.red, "red run")
    with s.fact("A run lists its artifact by name", needed=True):
        [artifact] = s.until("the artifact", lambda: s.artifacts(run))
    with s.fact("The log of the job that uploaded it has its id"):
        within(f"Artifact ID is {artifact['id']}", s.log(s.jobs(run, 1)["test"]))
    with s.fact("An artifact is a redirect to a zip of its files", needed=True):
        content = s.api.download(f"/actions/artifacts/{artifact['id']}/zip")
        same(ZipFile(BytesIO(content)).namelist(), ["report.xml"])
    with s.fact("Its size and its digest are those of the zip"):
        digest = f"sha256:{sha256(content).hexdigest()}"
        same((artifact["size_in_bytes"], artifact["digest"]), (len(content), digest))


def the_issue(s):
    s.needs(s.red, "red run")
    with s.fact("`bot poll` opens an issue", needed=True):
        url = s.poll_until("the issue", lambda row: row["issue_url"])
        s.issue = int(url.rpartition("/")[2])
        issue = s.api.get(f"/issues/{s.issue}")
    with s.fact("The issue names the test, which only the artifact has"):
        within("test_lamp", issue["body"])
    with s.fact("The commit that broke it is among the issue's suspects"):
        within(s.commits[1][:7], issue["body"])
    with s.fact("A bot that has lost its database finds the issue again, and adds nothing"):
        path = f"/issues?creator={s.sandbox.login}"
        s.until("the list of issues", lambda: s.issue in [i["number"] for i in s.api.get(path)])
        same(s.poll(database="empty.db")["issue_url"], url)
        same((s.api.get(f"/issues/{s.issue}")["body"], s.comments()), (issue["body"], []))


def a_partial_rerun(s):
    before = s.jobs(s.needs(s.red, "red run"), 1)
    with s.fact("`bot rerun --wait` makes a second attempt of the same run", needed=True):
        s.bot("rerun", s.red["html_url"], "--wait", run_id=s.red["id"], conclusion="failure")
        run, after = s.ended(s.red["id"], 2), s.jobs(s.red, 2)
    with s.fact("The run keeps its time of creation, and gets a new time of start"):
        same(run["created_at"], s.red["created_at"])
        same(run["run_started_at"] > s.red["run_started_at"], True)
    with s.fact("The job that passed is listed in the new attempt, with a new id"):
        same((after["steady"]["run_attempt"], after["steady"]["conclusion"]), (2, "success"))
        same(after["steady"]["id"] == before["steady"]["id"], False)
    with s.fact("Only a job that was carried over keeps its start, before the attempt's"):
        early = [name for name, job in after.items() if job["started_at"] < run["run_started_at"]]
        same((early, after["steady"]["started_at"]), (["steady"], before["steady"]["started_at"]))
    with s.fact("The first attempt's log and artifact stay"):
        within(ERROR, s.log(before["test"]))
        s.until("two artifacts of one name", lambda: len(s.artifacts(run)) == 2)
    with s.fact("A job of an earlier attempt cannot be run again"):
        reply = s.api.send("POST", f"/actions/jobs/{before['test']['id']}/rerun")
        status(reply, 403, "Only jobs from the current attempt")


def a_command(s):
    s.needs(s.issue, "issue")
    with s.fact("GitHub tells that the commenter may write"):
        role = s.api.get(f"/collaborators/{s.sandbox.login}/permission")["permission"]
        within(role, ["admin", "write"])
    with s.fact("`/bot rerun` gets a reply that links the run", needed=True):
        attempt = s.run(s.red["id"])["run_attempt"] + 1
        s.api.create(f"/issues/{s.issue}/comments", body="/bot rerun")
        s.poll_until("a reply", lambda _: _replies(s))
        within(s.red["html_url"], _replies(s)[0])
    with s.fact("The command is carried out and answered once"):
        s.ended(s.red["id"], attempt)
        s.poll()
        same((s.run(s.red["id"])["run_attempt"], len(_replies(s))), (attempt, 1))


def _replies(s):
    comments = s.comments()
    return comments[comments.index("/bot rerun") + 1 :] if "/bot rerun" in comments else []


def a_scratch_branch(s):
    old, culprit, new = s.needs(s.commits, "commit to go back to")
    branch, send = f"{NAME}/scratch", s.api.send
    ref, path = f"refs/heads/{branch}", f"/git/refs/heads/{branch}"
    with s.fact("A branch's rules can be read before it exists, unless the plan has none"):
        if "Upgrade to GitHub Pro" not in (reply := send("GET", f"/rules/branches/{branch}")).text:
            same(type(status(reply, 200).json()), list)  # an organization may have set some
    with s.fact("A branch can be created at an older commit, and only once", needed=True):
        s.api.create("/git/refs", ref=ref, sha=culprit)
        status(send("POST", "/git/refs", {"ref": ref, "sha": new}), 422, "already exists")
    with s.fact("A merge that conflicts is answered with 409"):
        other = s.sandbox.commit("Dim the lamp", room("dim", "ajar"), old)
        status(send("POST", "/merges", {"base": branch, "head": other}), 409)
    with s.fact("A branch moves back only by force"):
        status(send("PATCH", path, {"sha": old}), 422, "not a fast forward")
        status(send("PATCH", path, {"sha": old, "force": True}), 200)
    with s.fact("Deleting a branch that is gone is answered with 422"):
        status(send("DELETE", path), 204)
        status(send("DELETE", path), 422, "Reference does not exist")


def a_bisect(s):
    s.needs(s.issue, "issue")
    with s.fact("`bot bisect` finds the culprit by runs on its scratch branch", needed=True):
        s.bot("bisect", s.watch, "--wait", runs=MOST_PROBES, state="found", culprit=s.commits[1])
    with s.fact("The bot deletes that branch"):
        s.wait_until_gone(f"{NAME}/bisect")


def a_revert(s):
    s.needs(s.issue, "issue")
    with s.fact("`bot revert` proves a revert, and opens a pull request", needed=True):
        command = ("revert", s.watch, "--commit", s.commits[1], "--wait")
        found = s.bot(*command, runs=MOST_TRIALS, state="proven")
        if not found["pull_request"]:
            raise Broken("the revert is proven, but GitHub opened no draft; the issue says why")
        s.pull = s.api.get(f"/pulls/{found['pull_request']}")
        branch, head = s.pull["head"]["ref"], s.pull["head"]["sha"]
    with s.fact("It is a draft of one commit on the tip"):
        parents = [parent["sha"] for parent in s.api.get(f"/git/commits/{head}")["parents"]]
        same((s.pull["draft"], parents), (True, [s.commits[-1]]))
    with s.fact("GitHub's merge undoes the culprit, and keeps a later change to the same file"):
        text = b64decode(s.api.get(f"/contents/{ROOM}?ref={head}")["content"]).decode()
        same({ROOM: text}, room("on", "open"))
    with s.fact("A pull request is found by its owner and branch"):
        path = f"/pulls?head={s.sandbox.about['owner']['login']}:{branch}"
        same([p["number"] for p in s.until("it", lambda: s.api.get(path))], [s.pull["number"]])
    with s.fact("A branch can have only one open pull request"):
        again = {"title": "A second one", "head": branch, "base": s.sandbox.main}
        status(s.api.send("POST", "/pulls", again), 422, "A pull request already exists")


def the_recovery(s):
    s.needs(s.issue, "issue")
    with s.fact("After a green run, the bot closes the issue as completed", needed=True):
        s.sandbox.push("Turn on the lamp", room("on", "open"))
        s.bot("dispatch", s.watch, "--wait", conclusion="success")
        path = f"/issues/{s.issue}"
        s.poll_until("the closing", lambda _: s.api.get(path)["state"] == "closed")
        same(s.api.get(path)["state_reason"], "completed")
    with s.fact("It closes its draft, and deletes its branches"):
        path = f"/pulls/{s.needs(s.pull, 'pull request')['number']}"
        s.poll_until("the closing", lambda _: s.api.get(path)["state"] == "closed")
        s.wait_until_gone(f"{NAME}/fix")


STEPS = (
    *(a_dispatch, a_red_run, its_log, its_artifact, the_issue, a_partial_rerun, a_command),
    *(a_scratch_branch, a_bisect, a_revert, the_recovery),
)
