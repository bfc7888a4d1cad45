"""Reads a repository's workflows, and drafts a watch for each one that runs on a schedule."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.decide.facts import Tracker, default_events
from bot.decide.lifecycle import why_not_writable
from bot.github import repos
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.model.errors import BadFile, BadInput
from bot.model.evidence import Evidence
from bot.model.names import workflow_name
from bot.model.repos import Repository, Workflow
from bot.model.watch import EVENTS, IssueOptions, Watch
from bot.onboarding.templates import Rehearsal, rehearse
from bot.render.templates import Templates
from bot.service.assembly import Bot
from bot.text.files import decode
from bot.workflow import WorkflowFile


@dataclass(frozen=True)
class Adoption:
    """The template that the workflow's create-an-issue step uses."""

    path: str
    text: str
    tried: Rehearsal


@dataclass(frozen=True)
class Draft:
    repo: str
    workflow: Workflow
    file: WorkflowFile
    events: tuple[str, ...] = ()  # where the default would not fit
    adoption: Adoption | None = None
    not_adopted: str = ""  # why not, if there is such a step


@dataclass
class Survey:
    drafts: list[Draft] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unscheduled: list[str] = field(default_factory=list)  # files that could be watched as well


def survey(bot: Bot, repo: str, wanted: Sequence[str], issue_repo: str | None) -> Survey:
    """With `wanted`, those workflows in place of the scheduled ones. Raises BotError."""
    api, repository = bot.catalog.repository(bot.github.repo(repo, issue_repo))
    target = bot.catalog.repository(bot.github.repo(issue_repo))[1] if issue_repo else repository
    workflows = (
        list({w.id: w for name in wanted if (w := bot.catalog.workflow(api, name))}.values())
        if wanted
        else [w for w in bot.catalog.workflows(api) if w.path.startswith(repos.WORKFLOWS)]
    )
    found = Survey()
    for workflow in sorted(workflows, key=lambda workflow: workflow.path):
        parsed = bot.catalog.file(api, workflow.path, repository.default_branch)
        file = parsed.file if parsed else None
        if parsed and not file:
            found.warnings.append(
                f"{api.repo}: left out, since it cannot be read: {parsed.problem}"
            )
        elif not file:
            continue  # GitHub also lists the workflows of other branches
        elif not (wanted or file.schedules):
            found.unscheduled += [workflow.file_name] if _followable(file) else []
        elif reason := _unwatchable(workflow, file, asked=bool(wanted)):
            found.warnings.append(f"{api.repo}: left out {workflow.file_name}, which {reason}")
        else:
            found.drafts.append(_draft(bot, api, repository, target, workflow, file))
    if found.drafts and (
        reason := why_not_writable(repository, Tracker(target, bot.github.identity))
    ):
        found.warnings.append(reason)
    return found


def _followable(file: WorkflowFile) -> tuple[str, ...]:
    return tuple(event for event in EVENTS if event in file.events)


def _unwatchable(workflow: Workflow, file: WorkflowFile, *, asked: bool) -> str:
    if not _followable(file):
        return f"runs only on {', '.join(file.events)}"
    if workflow.state in ("disabled_manually", "disabled_fork") and not asked:
        return "is disabled"
    if workflow_name(workflow.file_name) != workflow.file_name:
        return "has a name that would be read as a path"
    return ""


def _draft(
    bot: Bot,
    api: Api,
    repository: Repository,
    target: Repository,
    workflow: Workflow,
    file: WorkflowFile,
) -> Draft:
    fitting = default_events(file, ())[0] in file.events
    draft = Draft(api.repo, workflow, file, () if fitting else _followable(file))
    if not file.issue_step:
        return draft
    if target.id != repository.id:
        return replace(draft, not_adopted=f"the bot's issues go to {target.name}")
    try:
        return replace(
            draft, adoption=_adoption(bot, api, repository, draft, file.issue_step.filename)
        )
    except (BadInput, Rejected, Unanswered) as error:
        return replace(draft, not_adopted=str(error))


def _adoption(bot: Bot, api: Api, repository: Repository, draft: Draft, path: str) -> Adoption:
    """Only a template that renders against the real facts is worth saving."""
    path = re.sub(r"^(?:\$\{\{ *github\.workspace *\}\}/|\./)+", "", path)
    if "${{" in path or ".." in path.split("/") or path.endswith("/"):
        raise BadFile(path, None, "is not a fixed path in the repository")
    if not (found := repos.file(api, path, repository.default_branch)):
        raise BadFile(path, None, f"is not on {repository.default_branch}")
    text = decode(found[1], path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.md")
        copy.write_text(text, encoding="utf-8")
        watch = Watch(
            repo=api.repo,
            workflow=draft.workflow.file_name,
            events=draft.events,
            issue=IssueOptions(template=copy.name),
        )
        try:
            tried = rehearse(
                Templates(None, copy.parent), bot.collector.look_now(watch), Evidence()
            )
        except BadFile as error:
            raise BadFile(path, error.line, error.problem) from None
    if not tried.title and not tried.unset_in_title:
        raise BadFile(path, None, "its title renders empty")
    return Adoption(path, text, tried)
