"""The job that the action runs in, as the runner's environment describes it."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.core.errors import BadInput
from bot.core.redact import keep_secret

# Only someone with write access can cause these. A run that another event starts may have a
# fork's files in its workspace, and GitHub may not let it save a cache.
TRUSTED_EVENTS = ("schedule", "workflow_dispatch", "push", "repository_dispatch")


class Job(BaseSettings):
    """Each field is the environment variable of the same name in capitals."""

    model_config = SettingsConfigDict(env_ignore_empty=True, hide_input_in_errors=True)

    github_repository: str
    github_ref: str
    github_workflow: str  # its display name
    github_workflow_ref: str  # owner/repo/.github/workflows/file@ref
    github_event_name: str
    github_event_path: Path
    github_output: Path
    github_step_summary: Path
    runner_temp: Path
    job_token: SecretStr  # the workflow's own, whichever token the bot is given
    restored_key: str = ""  # empty after a miss, and after a restore that failed
    input_workflows: str = ""
    input_config: str = ""
    input_dry_run: bool = False

    @property
    def workflow_path(self) -> str:
        """The path of the workflow that runs the bot."""
        return self.github_workflow_ref.partition("@refs/")[0].split("/", 2)[2]

    @cached_property
    def event(self) -> dict[str, Any]:
        return dict(json.loads(self.github_event_path.read_bytes()))

    def set_output(self, name: str, value: str) -> None:
        with self.github_output.open("a", encoding="utf-8") as outputs:
            outputs.write(f"{name}={value}\n")


def read_job() -> Job:
    """Reads the environment. Raises BadInput."""
    try:
        job = Job()
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name == "input_dry_run":
            raise BadInput("`dry-run` should be true or false") from None
        raise BadInput(f"{name.upper()} is not set; this runs only as a GitHub Action") from None
    keep_secret(job.job_token.get_secret_value())
    return job


def why_not_to_wake(event_name: str, event: dict[str, Any], own_path: str) -> str:
    """Why this event must start no poll, or nothing if it may."""
    cause = event_name
    if event_name == "workflow_run":
        run = event["workflow_run"]
        if run["path"].partition("@")[0] == own_path:
            return "the bot's own run does not wake it"
        if (run.get("head_repository") or {}).get("id") != event["repository"]["id"]:
            return "a fork's run does not wake the bot"
        cause = run["event"]
    if cause not in TRUSTED_EVENTS:
        return f"{cause} does not wake the bot; only {', '.join(TRUSTED_EVENTS)} and their runs do"
    return ""
