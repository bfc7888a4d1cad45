"""Assessing and planning are plain calls, with no store and no server."""

from datetime import timedelta

from bot.config.watch import Watch
from bot.core.repos import Repository, Workflow
from bot.core.runs import Job, Run
from bot.health.snapshot import Snapshot
from bot.health.verdict import assess
from bot.issues.assessment import Assessment
from bot.issues.records import IssueTracker
from bot.reconcile.plan import make_plan
from bot.render.templates import Templates
from bot.workflow import WorkflowFile, parse_workflow
from tests import workflows
from tests.story import START

REPO = Repository(1, "acme/gpu", "https://github.com/acme/gpu", "main", False, True, True)
PATH = ".github/workflows/nightly.yml"


def job(name, conclusion="success", status="completed", at=START):
    ran = {"completed_at": at, "runner": "node-1"} if status == "completed" else {}
    return Job(hash(name), name, status, conclusion, "", at, at, **ran)


def run(*jobs, conclusion=None):
    status = "completed" if conclusion else "in_progress"
    url, times = f"{REPO.url}/actions/runs/7", [START] * 3
    return Run(7, 3, 1, 1, "schedule", "main", "abc", status, conclusion, url, *times, jobs=jobs)


def snapshot_of(run, **keys):
    return Snapshot(
        watch=Watch(name="nightly", repo=REPO.name, workflow="nightly.yml", **keys),
        now=START + timedelta(hours=4),
        repository=REPO,
        branch="main",
        identity="nightly-bot",
        workflow=Workflow(3, "Nightly", PATH, "active", START),
        file=parse_workflow(workflows.STAGED, PATH),
        events=("schedule",),
        runs=(run,),
    )


def plan_for(snapshot):
    tracker = IssueTracker(REPO, "nightly-bot")
    return make_plan(
        Templates(), Assessment(snapshot=snapshot, verdict=assess(snapshot), tracker=tracker)
    )


def test_a_red_run_is_planned_an_issue_and_a_rerun():
    red = run(job("test", "failure"), conclusion="failure")
    plan = plan_for(snapshot_of(red, retry={"rerun": "always"}))
    assert (plan.issue.move.kind, plan.launches[0].kind) == ("open", "rerun")
    assert "Red for 1 run, since 2026-03-02" in plan.issue.wording.section(plan.issue.move.marker)


def test_a_green_run_is_planned_nothing():
    assert not plan_for(snapshot_of(run(job("test"), conclusion="success"))).writes


def test_jobs_that_wait_for_many_others_are_not_compared_with_each_of_them(monkeypatch):
    look_up, looked_up = WorkflowFile.job_for, []
    monkeypatch.setattr(WorkflowFile, "job_for", lambda *a: looked_up.append(a) or look_up(*a))

    def lookups(width):
        looked_up.clear()
        built = [job(f"build ({n})") for n in range(width)]
        waiting = [job(f"test ({n})", None, "queued") for n in range(width)]
        assert assess(snapshot_of(run(*built, *waiting))).state == "stuck"
        return len(looked_up)

    assert 0 < lookups(800) <= 2 * lookups(400)
