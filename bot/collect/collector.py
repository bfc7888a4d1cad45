"""Takes one look at a watch: brings its stored history up to date, and assesses it."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.collect.bisects import latest_bisect
from bot.collect.budget import Budget, Detail, no_details
from bot.collect.commits import CommitReader
from bot.collect.common import in_common, share_causes
from bot.collect.evidence import EvidenceCollector
from bot.collect.numbers import NumberCollector
from bot.collect.runs import RunCollector
from bot.collect.workflow import schedule_start, with_schedules_noted, with_workflow
from bot.decide.facts import Facts
from bot.decide.pace import RESERVE
from bot.decide.regressions import with_regressions
from bot.decide.retry import wants_retry
from bot.decide.verdict import assess
from bot.diagnosis import Rules
from bot.github import issues, refs, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import RateLimited, Unanswered
from bot.issues.tracker import Depth, IssueFinder
from bot.model.clock import Clock
from bot.model.evidence import Evidence, Numbers
from bot.model.issues import Issue, Snooze
from bot.model.repos import ACTIONS_BOT, Repository
from bot.model.runs import FAILED
from bot.model.status import Memory
from bot.model.verdict import State, Verdict
from bot.model.watch import Watch
from bot.model.writes import SETTLING_TIME
from bot.store import Damaged, Store

LOCK_WAIT = 180  # seconds that a command waits for a pass that is under way

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """What one look found, and the means to go on reading."""

    facts: Facts
    verdict: Verdict
    evidence: Evidence
    api: Api
    issue_api: Api
    memory: Memory
    crowded: bool = False  # as in Coverage


@dataclass(frozen=True)
class Collector:
    github: GitHub
    catalog: Catalog
    store: Store
    clock: Clock
    rules: Rules
    history: timedelta  # how far back runs are kept
    watches: Collection[Watch] = ()  # all that the bot has

    def look(
        self,
        watch: Watch,
        memory: Memory,
        snooze: Snooze | None,
        depth: Depth,
        budget: Budget | None,
    ) -> View:
        """Reads the watch, under its lock. With no budget it reads the verdict and no evidence."""
        view = self._look_around(watch, memory, snooze, depth)
        if not view.facts.workflow:
            return view
        try:
            return self._look_at_runs(view, depth, budget)
        except Damaged:
            log.warning("%s: its stored history is damaged, and is read again", watch.name)
            self.store.runs.forget(watch.name)
            return self._look_at_runs(view, depth, budget)

    def look_now(
        self, watch: Watch, depth: Depth = Depth.FRESH, budget: Budget | None = None
    ) -> View:
        """The same outside a pass, for a command. It takes the lock itself."""
        with self.store.lock(watch.name, LOCK_WAIT):
            stored = self.store.watches.get(watch.name)
            return self.look(watch, stored.memory, stored.snooze, depth, budget)

    def _look_around(
        self, watch: Watch, memory: Memory, snooze: Snooze | None, depth: Depth
    ) -> View:
        """Reads the repositories, the issue and the workflow."""
        fresh, catalog = depth >= Depth.FRESH, self.catalog
        api = self.github.watched(watch, fresh=fresh)
        if depth is Depth.ROUTINE and api.credential.quota.share_left < RESERVE:
            raise RateLimited(api.credential.quota.resets_at)
        api, repository = catalog.repository(api, fresh)
        issue_api, issue_repository = api, repository
        if watch.issue.repo:
            issue_api = self.github.repo(watch.issue.repo, fresh=fresh)
            issue_api, issue_repository = catalog.repository(issue_api, fresh)
        if repository.private or issue_repository.private:
            self.store.watches.hide(watch.name)
        memory = _still_valid(memory, watch, repository, issue_repository)
        trusted = (*watch.issue.previous_authors, *([ACTIONS_BOT] if watch.issue.adopt else []))
        identity, now = self.github.identity, self.clock.now()
        finder = IssueFinder(
            issue_api, issue_repository, identity, catalog, self.store.journal, now
        )
        tracker = finder.find(watch.name, trusted, memory, depth)
        snoozes = filter(None, (snooze, tracker.marker.snooze if tracker.marker else None))
        facts = Facts(
            watch=watch,
            now=self.clock.now(),
            repository=repository,
            branch=watch.branch or repository.default_branch,
            tracker=tracker if watch.issue.adopt else replace(tracker, adoptable=()),
            snooze=max(snoozes, key=lambda one: one.set_at, default=None),
            only_watch=len(self.watches) <= 1,
        )
        facts = replace(facts, bisect=latest_bisect(facts, self.store))
        facts = with_workflow(facts, catalog, api, seen=memory.workflow_seen, fresh=fresh)
        memory = replace(
            with_schedules_noted(memory, facts),
            workflow_seen=True,
            issue_repo=issue_repository.name,
            issue=tracker.issue,
            last_issue=tracker.last_issue,
        )
        facts = replace(facts, schedule_since=memory.schedules_changed_at)
        return View(facts, assess(facts), Evidence(), api, issue_api, memory)

    def _look_at_runs(self, view: View, depth: Depth, budget: Budget | None) -> View:
        api, evidence = view.api, Evidence()
        collector = RunCollector(api, self.store, view.facts, self.history, budget or no_details())
        collector.read_the_verdict(routine=depth is Depth.ROUTINE)
        while self._is_outdated(collector.window.facts, collector.window.verdict, api):
            collector.mark_deciding_run_outdated()
        if budget:
            issue = view.facts.tracker.issue
            if not collector.window.verdict.state.healthy and not (issue and issue.is_open):
                budget.hurry()
            refusals = budget.refusals
            collector.read_details()
            evidence = EvidenceCollector(api, self.store, self.rules, collector, budget).collect(
                refusals
            )
        if view.facts.watch.metrics:
            evidence = replace(evidence, numbers=self._numbers(api, collector, budget))
        if budget:
            collector.save(evidence.rests_on)
            evidence = self._with_what_is_common(view, evidence, budget)
        facts, verdict = collector.window.facts, collector.window.shown()
        if verdict.detail == "slot":
            facts = replace(facts, schedule_since=schedule_start(facts, self.catalog, api))
            verdict = assess(facts)
        verdict = with_regressions(verdict, evidence.numbers, facts)
        facts = self._with_what_a_plan_needs(facts, verdict, api, view.issue_api)
        crowded = collector.coverage.crowded
        return replace(view, facts=facts, verdict=verdict, evidence=evidence, crowded=crowded)

    def has_more_in_common(self, view: View) -> bool:
        """Whether other watches' passes have changed what this one shares since that look."""
        found, causes = view.evidence, view.evidence.causes
        return in_common(self.store, self.watches, view.facts, found, causes) != found.common

    def _with_what_is_common(self, view: View, evidence: Evidence, budget: Budget) -> Evidence:
        causes = tuple(share_causes(self.store, view.facts.watch, evidence))
        common = in_common(self.store, self.watches, view.facts, evidence, causes)
        shown = view.facts.tracker.marker.common if view.facts.tracker.marker else None
        # When hundreds of watches break at once, the edits that link them wait for spare quota.
        if (
            common != shown
            and causes
            and not budget.allows(Detail.PRESENT, view.api.credential.quota)
        ):
            common = shown
        return replace(evidence, causes=causes, common=common)

    def _numbers(self, api: Api, collector: RunCollector, budget: Budget | None) -> Numbers:
        if not budget:
            return self.store.numbers.get(collector.window.facts.watch.name)
        return NumberCollector(api, self.store, self.rules, collector, budget).collect()

    def _is_outdated(self, facts: Facts, verdict: Verdict, api: Api) -> bool:
        """Whether the deciding run is a red one of a commit that a green run had left behind."""
        run, green = verdict.run, verdict.last_green
        if not run or not green or verdict.state is not State.FAILING or verdict.streak_length > 1:
            return False
        found = CommitReader(api, no_details()).compare(green.sha, run.sha, None)
        # Where the branch itself was set back to that commit, the run is not late.
        behind = bool(found and found.status == "behind")
        return behind and refs.branch_tip(api, facts.branch) != run.sha

    def _with_what_a_plan_needs(
        self, facts: Facts, verdict: Verdict, api: Api, issue_api: Api
    ) -> Facts:
        watch, tracker, run = facts.watch, facts.tracker, verdict.run
        has_one = tracker.issue and tracker.issue.is_open
        just_failed = (
            run and run.conclusion in FAILED and facts.now - run.updated_at < SETTLING_TIME
        )
        if watch.issue.adopt and just_failed and not has_one:  # its step has only just filed
            unlisted = (i for i in issues.unlisted(issue_api) if i.author == ACTIONS_BOT)
            fresh = (issue for issue in unlisted if issue.is_open and not issue.marker)
            tracker = replace(tracker, adoptable=(*tracker.adoptable, *fresh))
        if watch.remind_after and tracker.issue and has_one and tracker.issue.comments:
            tracker = replace(tracker, touched_at=_last_touched(issue_api, tracker.issue))
        other = watch.dispatch.workflow if wants_retry(facts, verdict) else None
        target = self.catalog.workflow(api, other) if other else None
        nearby = tuple(runs.newest(api, target.id)) if target else ()
        return replace(facts, tracker=tracker, dispatch_target_runs=nearby)


def _last_touched(api: Api, issue: Issue) -> datetime | None:
    """When a person last commented. If GitHub does not say, the issue's last change stands in."""
    try:
        comments = issues.comments(api, issue.number, None)
    except Unanswered:
        return issue.updated_at
    return max((one.created_at for one in comments if one.is_by_a_person), default=None)


def _still_valid(memory: Memory, watch: Watch, watched: Repository, target: Repository) -> Memory:
    """What is left of the memory, if the config has pointed the watch elsewhere since."""
    issues, subject = f"{target.id}:", f"{watched.id}:{watch.workflow}:{watch.branch or ''}"
    if not memory.subject.startswith(issues):
        return Memory(issues + subject)
    if memory.subject != issues + subject:
        return Memory(issues + subject, issue=memory.issue, last_issue=memory.last_issue)
    return memory
