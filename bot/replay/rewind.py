"""Turns what GitHub says today back into what it said at an earlier moment."""

from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

_UNDER_WAY = {"status": "in_progress", "conclusion": None, "completed_at": None}
_NO_RUNNER: Json = {"runner_name": None, "steps": []}


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def by(time: str | None, moment: datetime) -> bool:
    """Whether one of GitHub's times had come at that moment."""
    return bool(time and datetime.fromisoformat(time) <= moment)


def attempt_at(attempt: Json, moment: datetime) -> Json:
    """An attempt that had started by then.

    GitHub does not say when a job was approved. A live run therefore counts as having just moved,
    so that a wait for a person is not taken for a wait for a runner.
    """
    if by(attempt["updated_at"], moment):
        return attempt
    return attempt | {"status": "in_progress", "conclusion": None, "updated_at": stamp(moment)}


def job_at(job: Json, moment: datetime) -> Json | None:
    """The job, or None if it was not listed yet."""
    created = job.get("created_at") or job["started_at"]
    if not by(created, moment):
        return None
    if by(job.get("completed_at"), moment):
        return job
    got_a_runner = job.get("runner_name") or job.get("steps")
    if got_a_runner and by(job["started_at"], moment):
        return job | _UNDER_WAY | {"steps": [_step_at(s, moment) for s in job.get("steps") or ()]}
    status = job["status"] if job["status"] in ("waiting", "pending") else "queued"
    return job | _UNDER_WAY | _NO_RUNNER | {"status": status, "started_at": created}


def _step_at(step: Json, moment: datetime) -> Json:
    return step if by(step.get("completed_at"), moment) else step | _UNDER_WAY


def artifact_at(artifact: Json, moment: datetime) -> Json | None:
    """The artifact, or None if it was not uploaded yet. One that has expired since had not."""
    if artifact["created_at"] and not by(artifact["created_at"], moment):
        return None
    return artifact | {"expired": False}


def workflow_at(workflow: Json, moment: datetime) -> Json:
    """The workflow. GitHub dates only its last change of state, so before that it was active."""
    if by(workflow["updated_at"], moment):
        return workflow
    made = min(datetime.fromisoformat(workflow["created_at"]), moment)
    return workflow | {"state": "active", "updated_at": stamp(made)}


def repository_at(repository: Json, moment: datetime) -> Json:
    """The repository, with issues turned on. Archiving it was at the latest its last change."""
    archived = repository.get("archived") and by(repository.get("updated_at"), moment)
    return repository | {"archived": bool(archived), "has_issues": True, "pushed_at": None}
