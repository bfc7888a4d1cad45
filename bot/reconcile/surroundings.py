"""The first part of a look: all about a watch but its runs."""

from dataclasses import replace

from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.core.repos import ACTIONS_BOT, Repository
from bot.decisions.keeping import credible
from bot.experiments.collect import latest_experiment
from bot.github.budget import RESERVE
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import RateLimited, Rejected
from bot.health.snapshot import Snapshot
from bot.health.status import Snooze
from bot.health.verdict import assess
from bot.health.workflow_file import with_workflow
from bot.issues.collect import Depth, IssueFinder
from bot.issues.records import PassNotes
from bot.reconcile.collected import Collected
from bot.reconcile.store import Store


def look_around(
    github: GitHub,
    catalog: Catalog,
    store: Store,
    clock: Clock,
    watch: Watch,
    notes: PassNotes,
    snooze: Snooze | None,
    depth: Depth,
) -> Collected:
    """Reads the repositories, the issue and the workflow."""
    fresh = depth >= Depth.FRESH
    try:
        api = github.watched(watch, fresh=fresh)
        if depth is Depth.ROUTINE and api.credential.quota.share_left < RESERVE:
            raise RateLimited(api.credential.quota.resets_at)
        api, repository = catalog.repository(api, fresh)
        if repository.private:  # at once, since the next request may fail
            store.watches.hide(watch.name)
        issue_api, issue_repository = api, repository
        if watch.issue.repo:
            issue_api = github.repo(watch.issue.repo, fresh=fresh)
            issue_api, issue_repository = catalog.repository(issue_api, fresh)
    except (BadInput, Rejected):  # the bot may not see one of them, as when it has turned private
        store.watches.hide(watch.name)
        raise
    if watch.issue.repo and issue_repository.private:
        store.watches.hide(watch.name)
    notes = _still_valid(notes, watch, repository, issue_repository)
    trusted = (*watch.issue.previous_authors, *([ACTIONS_BOT] if watch.issue.adopt else []))
    identity, now = github.identity, clock.now()
    finder = IssueFinder(issue_api, issue_repository, identity, catalog, store.journal, now)
    tracker = finder.find(watch.name, trusted, notes, depth)
    tracker = tracker if watch.issue.adopt else replace(tracker, adoptable=())
    snoozes = filter(None, (snooze, tracker.marker.snooze if tracker.marker else None))
    snapshot = Snapshot(
        watch=watch,
        now=clock.now(),
        repository=repository,
        branch=watch.branch or repository.default_branch,
        identity=identity,
        reported=tracker.reported,
        snooze=max(snoozes, key=lambda one: one.set_at, default=None),
    )
    experiment = latest_experiment(snapshot, tracker.marker, store)
    snapshot = with_workflow(snapshot, catalog, api, seen=notes.workflow_seen, fresh=fresh)
    notes = replace(
        with_schedules_noted(notes, snapshot),
        workflow_seen=True,
        issue_repo=issue_repository.name,
        issue=tracker.issue,
        kept_elsewhere=tracker.kept_elsewhere.number if tracker.kept_elsewhere else None,
        closed_elsewhere=tracker.closed_elsewhere.number if tracker.closed_elsewhere else None,
        first_pass_at=notes.first_pass_at or now,
        last_issue=tracker.last_issue,
    )
    elsewhere = tracker.kept_elsewhere or tracker.closed_elsewhere
    decided = (elsewhere and elsewhere.marker) or tracker.marker
    snapshot = replace(
        snapshot, schedule_since=notes.schedules_changed_at, on_time_at=notes.on_time_at
    )
    return Collected(
        snapshot=snapshot,
        verdict=assess(snapshot),
        tracker=tracker,
        experiment=experiment.as_marker() if experiment else None,
        decisions=credible(decided.decisions, now) if decided else (),
        watched_since=notes.first_pass_at,
        api=api,
        issue_api=issue_api,
        notes=notes,
    )


def _still_valid(
    notes: PassNotes, watch: Watch, watched: Repository, target: Repository
) -> PassNotes:
    """What is left of the notes, if the config has pointed the watch elsewhere since."""
    issues, subject = f"{target.id}:", f"{watched.id}:{watch.workflow}:{watch.branch or ''}"
    if not notes.subject.startswith(issues):
        return PassNotes(issues + subject)
    if notes.subject != issues + subject:
        return PassNotes(issues + subject, issue=notes.issue, last_issue=notes.last_issue)
    return notes


def with_schedules_noted(notes: PassNotes, snapshot: Snapshot) -> PassNotes:
    """Notes when the `cron` lines were seen to change. A commit's date can be days before that."""
    if not snapshot.file:
        return notes
    schedules = tuple(f"{one.cron} {one.timezone}" for one in snapshot.file.schedules)
    if notes.schedules not in (None, schedules):
        notes = replace(notes, schedules_changed_at=snapshot.now)
    return replace(notes, schedules=schedules)
