"""The last part of a look: what is read only for certain verdicts and settings."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from bot.core.errors import BadInput
from bot.core.repos import ACTIONS_BOT
from bot.core.runs import FAILED
from bot.core.writes import SETTLING_TIME
from bot.experiments.pins.commits import read_pins
from bot.github import refs, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected, Unanswered
from bot.health.status import HeldPackage
from bot.issues import listing
from bot.issues.collect import Depth
from bot.issues.records import Issue
from bot.launches.chains import started_by_draft
from bot.launches.retry_rules import wants_retry
from bot.reconcile.collected import Collected


def with_what_a_plan_needs(collected: Collected, catalog: Catalog) -> Collected:
    """Adds the issues to adopt, when a person last commented, and the runs that bar a retry."""
    snapshot, verdict = collected.snapshot, collected.verdict
    api, issue_api = collected.api, collected.issue_api
    watch, tracker, run = snapshot.watch, collected.tracker, verdict.run
    has_one = tracker.issue and tracker.issue.is_open
    just_failed = run and run.conclusion in FAILED and snapshot.now - run.updated_at < SETTLING_TIME
    if watch.issue.adopt and just_failed and not has_one:  # its step has only just filed
        unlisted = (i for i in listing.unlisted(issue_api) if i.author == ACTIONS_BOT)
        fresh = (issue for issue in unlisted if issue.is_open and not issue.marker)
        tracker = replace(tracker, adoptable=(*tracker.adoptable, *fresh))
    if watch.remind_after and tracker.issue and has_one and tracker.issue.comments:
        tracker = replace(tracker, touched_at=_last_touched(issue_api, tracker.issue))
    other = watch.dispatch.workflow if wants_retry(snapshot, verdict) else None
    target = catalog.workflow(api, other) if other else None
    nearby = tuple(runs.newest(api, target.id)) if target else ()
    return replace(
        collected, tracker=tracker, snapshot=replace(snapshot, dispatch_target_runs=nearby)
    )


def with_what_fixes_need(collected: Collected, catalog: Catalog, depth: Depth) -> Collected:
    """Adds the bot's pins, the tip and the workflows that a draft starts. None holds up a pass."""
    options, api, branch = collected.watch.fix, collected.api, collected.snapshot.branch
    if not options:
        return collected
    with suppress(BadInput, Rejected, Unanswered):
        found = read_pins(api, options.pins, branch)
        pins = (HeldPackage(file, pin.since, pin.name, pin.version) for file, pin in found)
        collected = replace(collected, pins=tuple(pins))
    with suppress(BadInput, Rejected, Unanswered):
        if depth is Depth.THOROUGH or collected.evidence.failures or collected.numbers.regressions:
            starts = tuple(started_by_draft(catalog, api, branch))
            collected = replace(collected, draft_starts=starts)
        legs = (leg for one in collected.evidence.failures for leg in one.legs if leg.is_open)
        if collected.numbers.regressions or any(leg.status != "flaky" for leg in legs):
            collected = replace(collected, tip=refs.branch_tip(api, branch) or "")
    return collected


def _last_touched(api: Api, issue: Issue) -> datetime | None:
    """When a person last commented. If GitHub does not say, the issue's last change stands in."""
    try:
        comments = listing.comments(api, issue.number, None)
    except Unanswered:
        return issue.updated_at
    return max((one.created_at for one in comments if one.is_by_a_person), default=None)
