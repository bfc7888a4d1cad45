"""Reads GitHub into the facts about one watch, and assesses them. Writes nothing to GitHub."""

from dataclasses import dataclass, replace

from bot.decide.facts import Facts, Tracker, default_events
from bot.decide.pace import RESERVE, may_read_history
from bot.decide.verdict import assess
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.errors import NotFound, RateLimited
from bot.model.errors import BadInput, did_you_mean, nearest
from bot.model.issues import Marker, Snooze
from bot.model.repos import ACTIONS_BOT, Repository
from bot.model.runs import Run
from bot.model.status import Memory
from bot.model.verdict import Verdict
from bot.model.watch import HISTORY, Watch
from bot.reconcile import listing
from bot.reconcile.bot import Bot
from bot.reconcile.spending import read_spends
from bot.reconcile.tracker import Depth, read_tracker
from bot.store import Store


@dataclass(frozen=True)
class View:
    facts: Facts
    verdict: Verdict
    api: Api
    issue_api: Api
    memory: Memory


def observe(
    bot: Bot,
    watch: Watch,
    memory: Memory,
    snooze: Snooze | None = None,
    depth: Depth = Depth.ROUTINE,
) -> View:
    fresh = depth >= Depth.FRESH
    api = bot.github.watched(watch, fresh=fresh)
    if depth is Depth.ROUTINE and api.credential.quota.share_left < RESERVE:
        raise RateLimited(api.credential.quota.resets_at)
    api, repository = bot.catalog.repository(api, fresh)
    issue_api, issue_repository = api, repository
    if watch.issue.repo:
        issue_api = bot.github.repo(watch.issue.repo, fresh=fresh)
        issue_api, issue_repository = bot.catalog.repository(issue_api, fresh)
    memory = _still_valid(memory, watch, repository, issue_repository)
    trusted = (*watch.issue.previous_authors, *([ACTIONS_BOT] if watch.issue.adopt else []))
    tracker = read_tracker(bot, issue_api, issue_repository, watch.name, trusted, memory, depth)
    snoozes = filter(None, (snooze, tracker.marker.snooze if tracker.marker else None))
    facts = Facts(
        watch=watch,
        now=bot.clock.now(),
        repository=repository,
        branch=watch.branch or repository.default_branch,
        tracker=tracker if watch.issue.adopt else replace(tracker, adoptable=()),
        snooze=max(snoozes, key=lambda one: one.set_at, default=None),
    )
    facts = _with_workflow(bot, api, facts, memory, fresh)
    memory = _remembered(memory, facts)
    if not facts.workflow:
        return View(facts, assess(facts), api, issue_api, memory)
    facts = replace(facts, schedule_since=memory.schedules_changed_at)
    facts, verdict = _with_runs(bot, api, facts, depth, memory.newest_run)
    memory = replace(memory, newest_run=max((run.number for run in facts.recent), default=0))
    if verdict.detail == "slot" and not _schedule_has_run(bot, api, facts):
        facts, verdict = _from_schedule_start(api, facts)
    return View(facts, verdict, api, issue_api, memory)


def observe_now(bot: Bot, watch: Watch, depth: Depth = Depth.FRESH) -> View:
    """Outside a pass."""
    stored = bot.store.watches.get(watch.name)
    return observe(bot, watch, stored.memory, stored.snooze, depth)


def fill_history(bot: Bot, view: View) -> None:
    """Reads older runs' jobs while there is quota to spare."""
    unread = [run for run in view.facts.runs if run.finished and run.jobs is None]
    quota = view.api.credential.quota
    if unread and may_read_history(len(unread), quota.share_left, quota.hour_gone):
        facts = listing.opened(view.api, view.facts, unread)
        _keep(bot.store, facts, view.verdict, ())


def missing_workflow(bot: Bot, api: Api, name: str) -> BadInput:
    names = [workflow.file_name for workflow in bot.catalog.workflows(api)]
    hint = did_you_mean(name, names) or f"; it has {', '.join(sorted(names)[:15]) or 'none'}"
    return BadInput(f"{api.repo} has no workflow {name!r}{hint}")


def _with_workflow(bot: Bot, api: Api, facts: Facts, memory: Memory, fresh: bool) -> Facts:
    name = facts.watch.workflow
    workflow = bot.catalog.workflow(api, name, fresh)
    if workflow and not workflow.path.startswith(repos.WORKFLOWS):  # Dependabot's, or Pages'
        return replace(facts, workflow=workflow)
    if workflow and (parsed := bot.catalog.file(api, workflow.path, facts.branch, fresh)):
        return replace(facts, workflow=workflow, file=parsed.file, file_problem=parsed.problem)
    if memory.workflow_seen or _issues_workflow_is_gone(bot, api, facts):
        names = [path.rpartition("/")[2] for path in bot.catalog.versions(api, facts.branch)]
        return replace(facts, successor=nearest(name, names) or "")
    if workflow:
        raise BadInput(f"{api.repo} has no {workflow.path} on a branch {facts.branch!r}")
    raise missing_workflow(bot, api, name)


def _issues_workflow_is_gone(bot: Bot, api: Api, facts: Facts) -> bool:
    """If the open issue's workflow is still there, it is the config that is wrong."""
    issue = facts.tracker.issue
    if not issue or not issue.is_open:
        return False
    files = bot.catalog.versions(api, facts.repository.default_branch)
    present = {workflow.id for workflow in bot.catalog.workflows(api) if workflow.path in files}
    return not (issue.marker and issue.marker.run and issue.marker.run.workflow in present)


def _with_runs(
    bot: Bot, api: Api, facts: Facts, depth: Depth, newest_seen: int
) -> tuple[Facts, Verdict]:
    assert facts.workflow
    home = f"{facts.repository.url}/".casefold()  # after a rename, the stored links are outdated
    kept = bot.store.cache.runs(facts.watch.name)
    stored = tuple(run for run in kept if run.url.casefold().startswith(home))
    pages = runs.pages(api, facts.workflow.id)
    first = next(pages)
    seen = {run.event for run in (*stored, *first.value)}
    events = facts.watch.events or default_events(facts.file, seen)
    facts = replace(facts, events=events, recent=tuple(first.value))
    facts = read_spends(bot, api, facts)
    pinned = _pinned(facts.tracker, depth) | {run.id for run in stored[HISTORY:]}
    gap = all(run.number > newest_seen + 1 for run in first.value)
    more = pages if gap or depth is Depth.THOROUGH else None
    facts = replace(facts, runs=listing.gather(api, facts, first, more, stored, pinned))
    facts, verdict = listing.with_jobs(api, facts)
    _keep(bot.store, facts, verdict, stored)
    return facts, verdict


def _pinned(tracker: Tracker, depth: Depth) -> set[int]:
    marker: Marker | None = tracker.marker
    if not marker or not tracker.issue or not (tracker.issue.is_open or depth is Depth.THOROUGH):
        return set()
    return set(filter(None, (marker.run.id if marker.run else None, marker.green)))


def _keep(store: Store, facts: Facts, verdict: Verdict, stored: tuple[Run, ...]) -> None:
    needed = [run.id for run in (verdict.run, verdict.last_green) if run]
    kept = tuple(
        listing.storable(run, facts.now)
        for position, run in enumerate(facts.runs)
        if position < HISTORY or run.id in needed
    )
    if kept != stored:
        store.cache.put_runs(facts.watch.name, kept)


def _schedule_has_run(bot: Bot, api: Api, facts: Facts) -> bool:
    """Whether the last scheduled run came from today's `cron` lines, whatever else has changed."""
    run = next((run for run in facts.runs if run.event == "schedule"), None)
    then = bot.catalog.file(api, run.path, run.sha) if run else None
    return bool(then and then.file and then.file.schedules == facts.schedules)


def _from_schedule_start(api: Api, facts: Facts) -> tuple[Facts, Verdict]:
    """The schedule is at most as old as the file's last change."""
    assert facts.workflow
    try:
        dates = [commit.date for commit in repos.commits(api, facts.branch, facts.workflow.path, 1)]
    except NotFound:  # the commit history is a refinement; silence is worth reporting without it
        dates = []
    since = max(filter(None, (*dates, facts.schedule_since)), default=None)
    facts = replace(facts, schedule_since=since)
    return facts, assess(facts)


def _still_valid(memory: Memory, watch: Watch, watched: Repository, target: Repository) -> Memory:
    """The config may have pointed this watch somewhere else since the last pass."""
    issues, subject = f"{target.id}:", f"{watched.id}:{watch.workflow}:{watch.branch or ''}"
    if not memory.subject.startswith(issues):
        return Memory(issues + subject)
    if memory.subject != issues + subject:
        return Memory(issues + subject, issue=memory.issue, last_issue=memory.last_issue)
    return memory


def _remembered(memory: Memory, facts: Facts) -> Memory:
    memory = replace(
        memory,
        workflow_seen=True,
        issue=facts.tracker.issue,
        last_issue=facts.tracker.last_issue,
    )
    if not facts.file:
        return memory
    # A commit's date can be days before its merge, so the time of seeing the change is kept too.
    schedules = tuple(f"{s.cron} {s.timezone}" for s in facts.file.schedules)
    if memory.schedules not in (None, schedules):
        memory = replace(memory, schedules_changed_at=facts.now)
    return replace(memory, schedules=schedules)
