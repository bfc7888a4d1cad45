"""Writes a first config, or adds to one, with the templates and the schema beside it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bot.config import NO_CONFIG, Config, Settings
from bot.config.file import ConfigReading, read_config
from bot.config.patterns import Pattern, names_workflow
from bot.config.schema import schema_text
from bot.config.watch import default_name
from bot.core.clock import Clock
from bot.core.errors import BadFile, BadInput, Refused
from bot.core.files import read_text
from bot.core.globs import matches_name
from bot.core.names import repo_name, workflow_name
from bot.onboarding import config_text
from bot.onboarding.check import bare_bot
from bot.onboarding.extend import extended, replace_config
from bot.onboarding.latest_run import with_latest_run
from bot.onboarding.proposal import propose, repo_or_glob
from bot.onboarding.survey import Caution, Draft

RUNS_READ = 20  # so many watches have their latest run searched for reports and numbers
_NOT_READ = f"no `tests` or `metrics` were sought, since that stops after {RUNS_READ} watches"


@dataclass(frozen=True)
class WrittenConfig:
    patterns: list[tuple[Pattern, list[str]]]  # each with the names of its matches
    watches: dict[str, Draft]  # by name
    files: tuple[Path, ...]  # the config first; none if it had everything already
    warnings: list[str]


def write_config(
    settings: Settings,
    clock: Clock,
    targets: Sequence[str],
    workflows: Sequence[str],
    issue_repo: str | None,
    *,
    add: bool = False,
) -> WrittenConfig:
    """Writes the config, but only if every target could be read. Raises BotError."""
    path = settings.bot_config
    reading = _existing(path, add=add)
    config = reading.config if reading else NO_CONFIG
    try:
        targets, workflows = list(map(repo_or_glob, targets)), list(map(workflow_name, workflows))
        issue_repo = issue_repo and repo_name(issue_repo)
    except ValueError as error:
        raise BadInput(str(error)) from None
    inherited = (config.defaults.get("issue") or {}).get("repo")
    with bare_bot(settings, clock, scratch=True) as bot:
        found = propose(
            bot.collector, targets, workflows, issue_repo or (inherited and repo_name(inherited))
        )
        drafts = [draft for draft in found.drafts if not _is_watched(draft, config)]
        drafts[:RUNS_READ] = [with_latest_run(bot.collector, one) for one in drafts[:RUNS_READ]]
    if not found.patterns and not found.drafts:
        reasons = config_text.grouped(found.cautions)
        raise Refused("\n".join(["found nothing to watch", *reasons]))
    known = {pattern.label.casefold() for pattern in config.patterns}
    patterns = [one for one in found.patterns if one[0].label.casefold() not in known]
    watches = _named(drafts, config)
    about = [Caution(n, text) for n, d in watches.items() for text in config_text.warnings_about(d)]
    about += [Caution(name, _NOT_READ) for name in list(watches)[RUNS_READ:]]
    files: dict[Path, str] = {}
    own_repo = issue_repo if reading else None  # a new config has it in `defaults`
    entries = [config_text.pattern_text(one, len(names), own_repo) for one, names in patterns]
    for name, draft in watches.items():
        entries.append(config_text.watch_text(draft, name, _place(draft, path, files), own_repo))
    if not entries:
        return WrittenConfig([], {}, (), [])
    if reading:
        text = extended(path, reading, entries)
    else:
        common = [one for one in about if one.text in config_text.COMMON]
        text = config_text.config_text(
            entries, issue_repo, config_text.grouped([*found.cautions, *common])
        )
        if not os.path.lexists(schema := path.with_name(config_text.SCHEMA_FILE)):
            files[schema] = schema_text()
    for place, content in files.items():  # the config comes last, as it needs the others
        _create(place, content)
    (replace_config if reading else _create)(path, text)
    return WrittenConfig(
        patterns, watches, (path, *files), config_text.grouped([*found.cautions, *about])
    )


def _existing(path: Path, *, add: bool) -> ConfigReading | None:
    """The config to add to, if there is one. Raises BotError if it may not be or cannot be."""
    if not os.path.lexists(path):
        return None
    if not add:
        advice = "give --add to extend it, or set BOT_CONFIG to write another"
        raise Refused(f"{path} exists, and is left alone; {advice}")
    reading = read_config(path)
    if reading.faults:
        raise reading.faults[0]
    return reading


def _is_watched(draft: Draft, config: Config) -> bool:
    """Whether the config has the workflow already, by itself or through a pattern."""
    repo, file, title = draft.repo.casefold(), draft.workflow.file_name, draft.file.name
    listed = (
        watch.repo.casefold() == repo and names_workflow(watch.workflow, file, title)
        for watch in config.watches
    )
    matched = (
        matches_name(repo, pattern.repo)
        and not pattern.exclusions(repo, file)
        and (
            bool(draft.file.schedules)
            if pattern.workflow == "*"
            else pattern.fits_file(file, title)
        )
        for pattern in config.patterns
    )
    return any(listed) or any(matched)


def _named(drafts: Sequence[Draft], config: Config) -> dict[str, Draft]:
    """The drafts by name. A repository may have been given twice, and two names may coincide."""
    named: dict[str, Draft] = {}
    taken = {entry.name.casefold() for entry in config.entries}
    for draft in {(one.repo, one.workflow.id, one.branch): one for one in drafts}.values():
        base = default_name(draft.repo, draft.workflow.file_name).lstrip(".-")[:190]
        named[next(n for n in _variants(base) if n not in named and n not in taken)] = draft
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
