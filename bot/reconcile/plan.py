"""Works out everything that a pass would write. This is pure: it needs no store and no server."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bot.commands.records import Request, RunResult
from bot.core.writes import Write
from bot.experiments.culprits import with_culprits
from bot.experiments.kinds import KINDS
from bot.experiments.plan import ExperimentFacts, ExperimentPlan, plan_experiment
from bot.experiments.records import Stop
from bot.issues import section
from bot.issues.assessment import Assessment, for_a_marker
from bot.issues.backlog import IN_BACKLOG
from bot.issues.lifecycle import Move, plan_issue, why_not_writable
from bot.issues.plan import IssuePlan, NewComment
from bot.issues.records import MARKER_VERSION, Marker
from bot.issues.watch_issue import WatchTopic
from bot.launches.records import PlannedLaunch
from bot.launches.retry_rules import Withheld, plan_retry, waits_for_its_retry
from bot.numbers.acceptances import acceptances_to_keep
from bot.reconcile.wording import WatchWording
from bot.render.reasons import Hold
from bot.render.templates import Templates


@dataclass(frozen=True)
class PlanFacts:
    """What has been read for a plan, beyond the assessment."""

    requests: tuple[Request, ...] = ()
    results: tuple[RunResult, ...] = ()
    objection: Withheld | None = None  # why a retry that is due cannot be sent
    experiment: ExperimentFacts = field(default_factory=ExperimentFacts)


@dataclass(frozen=True)
class Plan:
    """A command or a launch changes what there is to see, so after each a new plan is made."""

    issue: IssuePlan
    experiment: ExperimentPlan
    requests: tuple[Request, ...] = ()  # commands to answer
    results: tuple[RunResult, ...] = ()  # to add to earlier replies
    launches: tuple[PlannedLaunch, ...] = ()  # retries and trials, in the order of their sending
    experiment_result: NewComment | None = None
    settled: tuple[Write, ...] = ()  # journal entries whose outcome has now been seen
    holds: tuple[Hold, ...] = ()
    may_write: bool = True  # to the issue repository
    opens_the_way_for_an_experiment: bool = False  # `auto` waits for an open issue

    @property
    def writes(self) -> bool:
        others = self.requests or self.results or self.launches or self.experiment.writes
        return bool(others or (self.may_write and self.issue.writes))

    def with_holds(self, holds: Iterable[Hold | None]) -> "Plan":
        return replace(self, holds=(*self.holds, *filter(None, holds)))


def make_plan(templates: Templates, assessment: Assessment, facts: PlanFacts | None = None) -> Plan:
    """The plan for one watch."""
    facts = facts or PlanFacts()
    experiment = plan_experiment(facts.experiment, assessment)
    if experiment.record:
        assessment = with_culprits(replace(assessment, experiment=experiment.record.as_marker()))
    wording = _adopting(WatchWording(templates, assessment))
    assessment = wording.assessment
    snapshot, tracker = assessment.snapshot, assessment.tracker
    bar = why_not_writable(snapshot.repository, tracker)
    plan = Plan(
        IssuePlan(
            snapshot.watch.name, tracker, wording, remark=marker_to_record(assessment), quiet=True
        ),
        experiment,
        facts.requests,
        facts.results,
        launches=(experiment.trial,) if experiment.trial else (),
        settled=(*snapshot.identified, *tracker.confirmed),
        may_write=not bar,
    )
    if until := snapshot.snoozed_until:
        plan = plan.with_holds([Hold("snoozed", {"until": until})])
    elif bar and tracker.kept_elsewhere:  # retries are the other bot's business too
        plan = plan.with_holds([Hold("unwritable", {"why": bar.words(templates)})])
    else:
        plan = _with_retry_and_issue(plan, wording, facts.objection or plan_retry(assessment))
        if not bar:
            plan = replace(plan, experiment_result=_experiment_result(wording, experiment))
        elif plan.issue.move or plan.holds:
            plan = plan.with_holds([Hold("unwritable", {"why": bar.words(templates)})])
    return plan.with_holds([*facts.experiment.holds, experiment.hold])


def _with_retry_and_issue(
    plan: Plan, wording: WatchWording, retry: PlannedLaunch | Withheld | None
) -> Plan:
    assessment = wording.assessment
    snapshot, tracker, watch = assessment.snapshot, assessment.tracker, assessment.watch
    has_auto = any(options and options.auto for options in (watch.bisect, watch.fix))
    if isinstance(retry, Withheld):
        plan = plan.with_holds([Hold("not_retried", {"withheld": retry})])
        wording, retry = replace(wording, withheld=retry), None
    topic = WatchTopic(assessment, waits_for_its_retry(snapshot, assessment.verdict, retry))
    move = plan_issue(topic, tracker, snapshot.now)
    is_new = isinstance(move, Move) and move.kind == "open" and plan.may_write
    if is_new and assessment.waits_its_turn:
        move = IN_BACKLOG
    if isinstance(move, Hold):
        plan, move = plan.with_holds([move]), None
    comment = _comment(wording, move.marker) if move and move.comment else None
    issue = IssuePlan(plan.issue.name, tracker, wording, move, comment=comment).without_idle_edit()
    opens = plan.may_write and move and move.kind in ("open", "reopen", "adopt")
    return replace(
        plan,
        issue=issue if issue.move else replace(issue, remark=plan.issue.remark),
        launches=(retry, *plan.launches) if retry else plan.launches,
        opens_the_way_for_an_experiment=bool(opens and has_auto),
    )


def marker_to_record(assessment: Assessment) -> Marker | None:
    """The issue's marker with the present snooze, experiment and decisions, if it lacks one."""
    snapshot, numbers, marker = assessment.snapshot, assessment.numbers, assessment.tracker.marker
    if not marker or marker.v > MARKER_VERSION:
        return None
    outdated = marker.snooze and marker.snooze.until > snapshot.now
    snooze = snapshot.snooze if snapshot.snoozed_until or outdated else marker.snooze
    current = replace(
        marker,
        snooze=snooze,
        bisect=for_a_marker(assessment.experiment),
        decisions=assessment.decisions,
    )
    if numbers.accepted and not numbers.unjudged:
        current = replace(current, accepted=acceptances_to_keep(numbers))
    # A closed issue gets no other edit, which would put back a marker that was overwritten.
    issue = assessment.tracker.issue
    is_erased = issue and issue.digest == section.digest("")
    return current if current != marker or (is_erased and current.decisions) else None


def _comment(wording: WatchWording, marker: Marker) -> NewComment:
    # A verdict with no start is dated by the pass, and the next try would get another key.
    since = (
        f"{marker.since:%Y%m%dT%H%M%S}" if marker.since and wording.assessment.verdict.since else ""
    )
    return NewComment(f"{marker.told}:{marker.news}:{since}", wording.comment(marker))


def _experiment_result(wording: WatchWording, plan: ExperimentPlan) -> NewComment | None:
    """An experiment's one comment. Its end is no news after a person's stop, or a fix."""
    tracker, ended = wording.assessment.tracker, plan.record
    if not (ended and plan.winds_up and tracker.issue and tracker.marker):
        return None
    is_awaited = tracker.is_open or (ended.fix and ended.asked_by == "command")
    if not is_awaited or ended.stop not in (None, Stop.TROUBLE):
        return None
    key = f"{ended.kind}:{tracker.repository.id}:{tracker.issue.number}:{ended.key}"
    marker = replace(tracker.marker, bisect=ended.as_marker())
    return NewComment(key, wording.other_comment(KINDS[ended.kind].template, marker))


def _adopting(wording: WatchWording) -> WatchWording:
    """Counts an issue from create-an-issue as the watch's, if it has the very title."""
    assessment, tracker = wording.assessment, wording.assessment.tracker
    if not tracker.adoptable:
        return wording
    title = wording.heading(Marker(MARKER_VERSION, assessment.watch.name, "failing")).title
    found = sorted({i for i in tracker.adoptable if i.title == title}, key=lambda i: i.number)
    if not found:
        return wording
    if tracker.issue and tracker.issue.is_open:
        tracker = replace(tracker, duplicates=(*tracker.duplicates, *found))
    else:
        tracker = replace(tracker, issue=found[0], duplicates=tuple(found[1:]))
    return replace(wording, assessment=replace(assessment, tracker=tracker))
