"""Reads a repository's workflows, and drafts a watch for each one that runs on a schedule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice, pairwise

from bot.config.watch import EVENTS, Watch
from bot.core.errors import BadInput
from bot.core.names import repo_name, workflow_name
from bot.core.repos import Repository, Workflow
from bot.github import repos
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.health.snapshot import default_events
from bot.issues.lifecycle import why_not_writable
from bot.issues.records import IssueTracker
from bot.launches.chains import Chain, chain_after
from bot.onboarding.adoption import Adoption, try_adoption
from bot.onboarding.callers import Caller, find_callers
from bot.reconcile.collect import Collector
from bot.workflow import WorkflowFile, slots_after
from bot.workflow.specs import DispatchStep

SLOTS_COMPARED = 200  # enough to cross a weekend, even for a schedule that fires twice an hour


@dataclass(frozen=True)
class Source:
    """A place where the latest run has numbers."""

    kind: str  # job or artifact
    glob: str
    count: int
    example: str


@dataclass(frozen=True)
class Draft:
    """A watch to propose."""

    repo: str
    workflow: Workflow
    file: WorkflowFile
    events: tuple[str, ...] = ()  # where the default would not fit
    branch: str = ""  # where it is not the default one
    started_by: str = ""  # the scheduled workflow that dispatches it
    expect_every: timedelta | None = None
    adoption: Adoption | None = None
    not_adopted: str = ""  # why not, if there is such a step
    chain: Chain = field(default_factory=Chain)  # what a dispatch of it starts in turn
    called: tuple[str, ...] = ()  # the workflows that were asked for, and run as part of this one
    jobs: tuple[str, ...] = ()  # globs over their jobs
    tests: tuple[str, ...] = ()  # globs over the artifacts that hold JUnit reports
    metrics: tuple[Source, ...] = ()
    untried: tuple[str, ...] = ()  # likely artifacts and jobs that were too many to read
    run_unread: str = ""  # why `tests` and `metrics` could not be sought


@dataclass(frozen=True)
class Caution:
    """A warning and what it is about. Warnings with the same text are shown as one."""

    subject: str
    text: str


@dataclass
class Survey:
    """The watches drafted for one repository, with its warnings."""

    drafts: list[Draft] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    unscheduled: list[str] = field(default_factory=list)  # files that could be watched as well


def survey(
    collector: Collector, repo: str, wanted: Sequence[str], issue_repo: str | None
) -> Survey:
    """Drafts the scheduled workflows, or those that are `wanted`. Raises BotError."""
    github, catalog = collector.github, collector.catalog
    api, repository = catalog.repository(github.repo(repo, issue_repo))
    target = catalog.repository(github.repo(issue_repo))[1] if issue_repo else repository
    found = _workflows(collector, api, repository, target, wanted)
    for draft in list(found.drafts):
        for follower in _followers(collector, draft, issue_repo):
            found.drafts += [follower] if isinstance(follower, Draft) else []
            found.cautions += [follower] if isinstance(follower, Caution) else []
    if found.drafts and (
        bar := why_not_writable(repository, IssueTracker(target, github.identity))
    ):
        found.cautions.append(
            Caution(repository.name, bar.words().replace(repository.name, "the repository"))
        )
    return found


def _workflows(
    collector: Collector,
    api: Api,
    repository: Repository,
    target: Repository,
    wanted: Sequence[str],
) -> Survey:
    """A wanted workflow that only runs when it is called gives way to its callers."""
    catalog = collector.catalog
    workflows = (
        list({w.id: w for name in wanted if (w := catalog.workflow(api, name))}.values())
        if wanted
        else [w for w in catalog.workflows(api) if w.path.startswith(repos.WORKFLOWS)]
    )
    found, stand_ins = Survey(), dict[str, list[tuple[str, Caller]]]()
    for workflow in sorted(workflows, key=lambda workflow: workflow.path):
        parsed = catalog.file(api, workflow.path, repository.default_branch)
        file, subject = parsed.file if parsed else None, f"{api.repo}/{workflow.file_name}"
        if parsed and not file:
            found.cautions.append(Caution(api.repo, f"left out, as unreadable: {parsed.problem}"))
        elif not file or (file.runs_only_the_bot and not wanted):
            continue  # GitHub also lists the workflows of other branches
        elif callers := find_callers(catalog, api, file, repository.default_branch):
            for caller in callers if wanted else ():
                stand_ins.setdefault(caller.file_name, []).append((workflow.file_name, caller))
        elif not (wanted or file.schedules):
            found.unscheduled += [workflow.file_name] if _followable(file) else []
        elif reason := _unwatchable(workflow, file, asked=bool(wanted)):
            found.cautions.append(Caution(subject, f"left out, since it {reason}"))
        else:
            found.drafts.append(_draft(collector, api, repository, target, workflow, file))
    drafted = {draft.workflow.file_name for draft in found.drafts}
    for name, calls in stand_ins.items():
        if name not in drafted and (calling := catalog.workflow(api, name)):
            draft = _draft(collector, api, repository, target, calling, calls[0][1].file)
            jobs = tuple(dict.fromkeys(glob for _, caller in calls for glob in caller.jobs))
            found.drafts.append(replace(draft, called=tuple(one for one, _ in calls), jobs=jobs))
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
    collector: Collector,
    api: Api,
    repository: Repository,
    target: Repository,
    workflow: Workflow,
    file: WorkflowFile,
) -> Draft:
    fitting = default_events(file, ())[0] in file.events
    branch = repository.default_branch
    chain = chain_after(collector.catalog, api, file, branch, branch)
    draft = Draft(api.repo, workflow, file, () if fitting else _followable(file), chain=chain)
    if not file.issue_step:
        return draft
    if target.id != repository.id:
        return replace(draft, not_adopted=f"the bot's issues go to {target.name}")
    watch = Watch(repo=api.repo, workflow=workflow.file_name, events=draft.events)
    try:
        return replace(draft, adoption=try_adoption(collector, watch, file.issue_step.filename))
    except (BadInput, Rejected, Unanswered) as error:
        return replace(draft, not_adopted=str(error))


def _followers(
    collector: Collector, starter: Draft, issue_repo: str | None
) -> Iterator[Draft | Caution]:
    """The workflows that a scheduled one dispatches. Its own green run says nothing of theirs."""
    subject = f"{starter.repo}/{starter.workflow.file_name}"
    for dispatch in starter.file.dispatches:
        try:
            follower = _follower(collector, starter, dispatch, issue_repo)
        except (BadInput, Rejected, ValueError) as error:
            yield Caution(subject, f"it dispatches {dispatch.workflow}, which is left out: {error}")
            continue
        if not follower.file.schedules:  # otherwise it is a nightly in its own right
            yield follower


def _follower(
    collector: Collector, starter: Draft, dispatch: DispatchStep, issue_repo: str | None
) -> Draft:
    catalog, repo = collector.catalog, repo_name(dispatch.repo or starter.repo)
    api, repository = catalog.repository(collector.github.repo(repo, issue_repo))
    branch = dispatch.ref or repository.default_branch
    if not (workflow := catalog.workflow(api, workflow_name(dispatch.workflow))):
        raise catalog.no_such_workflow(api, dispatch.workflow)
    parsed = catalog.file(api, workflow.path, branch)
    if not parsed or not parsed.file or not parsed.file.dispatchable:
        raise BadInput(f"it cannot be dispatched on {branch}")
    now = collector.clock.now()
    return Draft(
        api.repo,
        workflow,
        parsed.file,
        events=("workflow_dispatch",),
        branch="" if branch == repository.default_branch else branch,
        started_by=starter.workflow.file_name,
        expect_every=_longest_gap(starter.file, now) if dispatch.always else None,
        chain=chain_after(catalog, api, parsed.file, branch, branch),
    )


def _longest_gap(file: WorkflowFile, now: datetime) -> timedelta | None:
    slots = islice(slots_after(file.schedules, now), SLOTS_COMPARED)
    return max((later - earlier for earlier, later in pairwise(slots)), default=None)
