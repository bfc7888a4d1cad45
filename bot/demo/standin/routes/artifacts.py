"""Listing a run's artifacts, and sending their downloads on to storage."""

from bot.demo.standin.routes.call import Call, Json, found, route
from bot.demo.standin.routes.runs import ACTIONS, the_run
from bot.demo.standin.routes.shapes import ids, stamp
from bot.demo.standin.wire import Listing, Refusal, Reply
from bot.demo.standin.world.artifacts import Artifact


def artifact_json(call: Call, artifact: Artifact) -> Json:
    url = f"{call.repo_url}/actions/artifacts/{artifact.id}"
    run = call.repo.runs_by_artifact[artifact.id]
    return {
        **ids("AR", artifact.id),
        **dict.fromkeys(["created_at", "updated_at"], stamp(artifact.created_at)),
        **({} if call.hub.enterprise else {"digest": artifact.digest}),
        "name": artifact.name,
        "size_in_bytes": artifact.size,
        "expired": call.request.at >= artifact.expires_at,
        "expires_at": stamp(artifact.expires_at),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "workflow_run": {"id": run.id, "head_branch": run.branch, "head_sha": run.commit.sha},
    }


@route("GET", ACTIONS + "/runs/{run_id}/artifacts", "actions")
def list_artifacts(call: Call) -> Listing:
    run, name = the_run(call), call.query.get("name")
    artifacts = [each for each in run.artifacts if not each.deleted and name in (None, each.name)]
    if call.hub.enterprise and not run.conclusion:  # Its uploads appear only once the run ends.
        artifacts = []
    if call.query.get("direction") != "asc":
        artifacts.reverse()
    return call.page(artifacts, artifact_json, under="artifacts")


@route("GET", ACTIONS + "/artifacts/{artifact_id}/{archive_format}", "actions")
def download_artifact(call: Call) -> Reply:
    artifact_id = call.number("artifact_id")
    run = found(call.repo.runs_by_artifact.get(artifact_id))
    artifact = found(next((each for each in run.artifacts if each.id == artifact_id), None))
    if artifact.deleted or run.id not in call.repo.runs_by_id:
        raise Refusal()
    if call.params["archive_format"] != "zip":
        raise Refusal()
    if call.token.kind == "anonymous":
        raise Refusal(401, "Requires authentication")
    if call.request.at >= artifact.expires_at:
        raise Refusal(410, "Artifact has expired")
    return Reply(302, headers={"Location": call.hub.storage.link(artifact, call.request.at)})
