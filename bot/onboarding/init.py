"""Writes a first config, with the templates and the schema beside it. It overwrites nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bot.config import Settings
from bot.config.schema import schema_text
from bot.model.clock import Clock
from bot.model.errors import BadFile, BadInput, Refused
from bot.model.names import repo_name, workflow_name
from bot.model.watch import default_name
from bot.onboarding.check import bare_bot
from bot.onboarding.config_text import SCHEMA_FILE, config_text, warnings_about, watch_text
from bot.onboarding.survey import Draft, Survey, survey
from bot.service.assembly import Bot
from bot.text.files import read_text


@dataclass(frozen=True)
class Written:
    watches: dict[str, Draft]  # by name
    files: tuple[Path, ...]  # the config first
    warnings: tuple[str, ...]


def write_config(
    settings: Settings,
    clock: Clock,
    repos: Sequence[str],
    workflows: Sequence[str],
    issue_repo: str | None,
) -> Written:
    """Nothing is written unless every repository could be read. Raises BotError."""
    path = settings.bot_config
    if os.path.lexists(path):
        raise Refused(f"{path} exists, and is left alone; set BOT_CONFIG to write another")
    try:
        repos, workflows = list(map(repo_name, repos)), list(map(workflow_name, workflows))
        issue_repo = issue_repo and repo_name(issue_repo)
    except ValueError as error:
        raise BadInput(str(error)) from None
    with bare_bot(settings, clock, scratch=True) as bot:
        _check_wanted(bot, repos, workflows, issue_repo)
        surveys = {repo: survey(bot, repo, workflows, issue_repo) for repo in repos}
    warnings = [*dict.fromkeys(w for repo, s in surveys.items() for w in _warnings(repo, s))]
    watches = _named([draft for found in surveys.values() for draft in found.drafts])
    if not watches:
        raise Refused("\n".join(["found nothing to watch, so no config was written", *warnings]))
    files: dict[Path, str] = {}
    texts = [watch_text(d, name, _place(d, path, files)) for name, d in watches.items()]
    if not os.path.lexists(schema := path.with_name(SCHEMA_FILE)):
        files[schema] = schema_text()
    files = {path: config_text(texts, issue_repo, warnings)} | files
    for place, text in reversed(files.items()):  # the config comes last, as it needs the others
        _create(place, text)
    warnings += [f"{name}: {w}" for name, draft in watches.items() for w in warnings_about(draft)]
    return Written(watches, tuple(files), tuple(warnings))


def _check_wanted(
    bot: Bot, repos: Sequence[str], workflows: Sequence[str], issue_repo: str | None
) -> None:
    apis = [bot.catalog.repository(bot.github.repo(repo, issue_repo))[0] for repo in repos]
    for name in workflows:
        if not any(bot.catalog.workflow(api, name) for api in apis):
            raise bot.catalog.no_such_workflow(apis[0], name)


def _warnings(repo: str, found: Survey) -> Iterator[str]:
    yield from found.warnings
    if not found.drafts and found.unscheduled:
        others = ", ".join(found.unscheduled[:15])
        yield f"{repo} has no scheduled workflow; choose with --workflow from {others}"
    elif not found.drafts:
        yield f"{repo} has no workflow to watch on its default branch"


def _named(drafts: Sequence[Draft]) -> dict[str, Draft]:
    """A repository may have been named twice, and two files may differ only in their ending."""
    named: dict[str, Draft] = {}
    for draft in {(draft.repo, draft.workflow.id): draft for draft in drafts}.values():
        base = default_name(draft.repo, draft.workflow.file_name).lstrip(".-")[:190]
        named[next(name for name in _variants(base) if name not in named)] = draft
    return named


def _variants(base: str) -> Iterator[str]:
    return (f"{base}-{number}" if number > 1 else base for number in count(1))


def _place(draft: Draft, config: Path, files: dict[Path, str]) -> str:
    """The name for a template's copy: a free one, or that of a file with the same text."""
    if not draft.adoption:
        return ""
    words = f"{draft.repo}-{Path(draft.adoption.path).stem}".lower()
    for name in _variants(re.sub(r"[^a-z0-9_]+", "-", words).strip("-")[:150]):
        path = config.with_name(f"{name}.md")
        free = path != config and not os.path.lexists(path)
        if free and files.setdefault(path, draft.adoption.text) == draft.adoption.text:
            break
        with suppress(BadFile):
            if read_text(path) == draft.adoption.text:
                break
    return path.name


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        raise BadFile(
            error.filename or path, None, f"cannot be written: {error.strerror}"
        ) from None
