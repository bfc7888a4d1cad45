"""What the action watches: a config file's entries, or else its own repository."""

import re
from glob import escape
from pathlib import Path

from pydantic import ValidationError

from bot.action.job import Job
from bot.config import Config, load_config
from bot.config.patterns import Pattern, names_workflow
from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.core.files import yaml_path


def config_of(job: Job) -> Config:
    """The config, without the workflow that runs the bot. Raises BadInput."""
    config = _from_file(job) if job.input_config else _of_own_repository(job)
    repo, file = job.github_repository, Path(job.workflow_path).name

    def is_own(watch: Watch) -> bool:
        is_here = watch.repo.casefold() == repo.casefold()
        return is_here and names_workflow(watch.workflow, file, job.github_workflow)

    patterns: list[Pattern] = [
        one.model_copy(update={"exclude": (*one.exclude, escape(f"{repo}/{file}"))})
        for one in config.patterns
    ]
    config.hold_entries([*(one for one in config.watches if not is_own(one)), *patterns])
    return config


def _from_file(job: Job) -> Config:
    if job.input_workflows.strip():
        raise BadInput("give either `config` or `workflows`, not both")
    path = yaml_path(Path(job.input_config.strip()))
    if not path.exists():
        raise BadInput(f"there is no {path}; put actions/checkout before this step")
    return load_config(path)


def _of_own_repository(job: Job) -> Config:
    """Patterns name their watches as `bot init` does, so a later config keeps the issues."""
    names = [name.strip() for name in re.split(r"[,\n]", job.input_workflows) if name.strip()]
    try:
        patterns = [Pattern(repo=job.github_repository, workflow=name) for name in names or ["*"]]
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BadInput(f"`workflows`: {why}") from None
    config = Config.model_construct(watches=())
    config.hold_entries(patterns)
    return config
