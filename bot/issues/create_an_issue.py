"""The variables that create-an-issue gives its templates, rebuilt from the run."""

from typing import Any

from markupsafe import Markup

from bot.health.records import State, Verdict
from bot.health.snapshot import Snapshot
from bot.issues.records import Marker


def action_context(snapshot: Snapshot, verdict: Verdict, marker: Marker) -> dict[str, Any]:
    repository, workflow = snapshot.repository, snapshot.workflow
    run = verdict.stuck_run or verdict.run
    owner, _, name = repository.name.partition("/")
    title = workflow.name if workflow else snapshot.watch.workflow
    sha, event, actor = (run.sha, run.event, run.actor) if run else ("", "", "")
    ended = run.updated_at if run and run.finished and verdict.state is not State.MISSED else None
    failed = verdict.deciding.endings if verdict.deciding else ()
    spec = snapshot.file.job_for(failed[0].job.name) if snapshot.file and failed else None
    ref = f"refs/heads/{snapshot.branch}"
    env = {
        "GITHUB_SERVER_URL": Markup(repository.url.rsplit("/", 2)[0]),
        "GITHUB_REPOSITORY": Markup(repository.name),
        "GITHUB_REPOSITORY_ID": repository.id,
        "GITHUB_REPOSITORY_OWNER": Markup(owner),
        "GITHUB_WORKFLOW": title,
        "GITHUB_JOB": spec.key if spec else "",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_ACTOR": actor,
        "GITHUB_TRIGGERING_ACTOR": run and run.triggering_actor,
        "GITHUB_SHA": sha,
        "GITHUB_REF": ref,
        "GITHUB_REF_NAME": snapshot.branch,
        "GITHUB_REF_TYPE": "branch",
        "GITHUB_RUN_ID": run and run.id,
        "GITHUB_RUN_NUMBER": run and run.number,
        "GITHUB_RUN_ATTEMPT": run and run.attempt,
    }
    return {
        "payload": {
            "repository": {
                "full_name": Markup(repository.name),
                "name": Markup(name),
                "owner": {"login": Markup(owner)},
                "html_url": Markup(repository.url),
                "default_branch": repository.default_branch,
            },
            "sender": {"login": actor},
            "schedule": snapshot.schedules[0].cron if len(snapshot.schedules) == 1 else None,
            "ref": ref,
            "after": sha,
        },
        "event": event,
        "eventName": event,
        "runId": run and run.id,
        "runNumber": run and run.number,
        "serverUrl": env["GITHUB_SERVER_URL"],
        "sha": sha,
        "ref": ref,
        "workflow": title,
        "action": "nightly-health-bot",
        "actor": actor,
        "repo": {"owner": Markup(owner), "repo": Markup(name)},
        "date": int(date.timestamp() * 1000) if (date := ended or marker.since) else None,
        "env": env,
    }
