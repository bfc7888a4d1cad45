"""Works out everything that a pass would write. This is pure: it needs no store and no server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.commands.records import Order, Request, RunResult, plan_order
from bot.core.writes import Write
from bot.experiments.records import Stop
from bot.experiments.steps import Step
from bot.issues.assessment import Assessment
from bot.issues.lifecycle import plan_issue, why_not_writable
from bot.issues.plan import IssuePlan, NewComment
from bot.issues.records import MARKER_VERSION, Marker
from bot.issues.watch_issue import WatchTopic
from bot.launches.retry_rules import Retry, Withheld, plan_retry, waits_for_its_retry
from bot.numbers.regressions import acceptances_to_keep
from bot.reconcile.wording import WatchWording
from bot.render.reasons import Hold
from bot.render.templates import Templates


@dataclass(frozen=True)
class Plan:
    """Orders, a retry and a probe change the snapshot, so after each the issue is planned again."""

    issue: IssuePlan
    orders: tuple[Order, ...] = ()
    results: tuple[RunResult, ...] = ()  # to add to earlier replies
    retry: Retry | None = None
    settled: tuple[Write, ...] = ()  # journal entries whose outcome has now been seen
    holds: tuple[Hold, ...] = ()
    may_write: bool = True  # to the issue repository
    step: Step | None = None  # of the watch's bisect; the issue's marker has it before it is taken
    ending: NewComment | None = None  # with which that step ends the bisect

    @property
    def writes(self) -> bool:
        steps = self.step and self.step.writes
        return bool(
            self.orders
            or self.results
            or self.retry
            or steps
            or (self.may_write and self.issue.writes)
        )


def make_plan(
    templates: Templates,
    assessment: Assessment,
    requests: Sequence[Request] = (),
    objection: Withheld | None = None,
    step: Step | None = None,
    results: Sequence[RunResult] = (),
) -> Plan:
    """The plan for one watch. `objection` is why a retry that is due cannot be sent, if so."""
    if step:
        assessment = replace(assessment, experiment=step.bisect.as_marker())
    wording = _adopting(WatchWording(templates, assessment))
    assessment = wording.assessment
    snapshot, verdict, tracker = assessment.snapshot, assessment.verdict, assessment.tracker
    name = snapshot.watch.name
    bar = why_not_writable(snapshot.repository, tracker)
    plan = Plan(
        IssuePlan(name, tracker, wording, remark=marker_to_record(assessment), quiet=True),
        orders=tuple(plan_order(request, assessment) for request in requests),
        results=tuple(results),
        settled=(*snapshot.identified, *tracker.confirmed),
        may_write=not bar,
        step=step,
    )
    if until := snapshot.snoozed_until:
        return replace(plan, holds=(Hold("snoozed", {"until": until}),))
    retry = objection or plan_retry(assessment)
    holds = []
    if isinstance(retry, Withheld):
        holds.append(Hold("not_retried", {"withheld": retry}))
        wording, retry = replace(wording, withheld=retry), None
    topic = WatchTopic(assessment, waits_for_its_retry(snapshot, verdict, retry))
    move = plan_issue(topic, tracker, snapshot.now)
    if isinstance(move, Hold):
        holds.append(move)
        move = None
    comment = _comment(wording, move.marker) if move and move.comment else None
    issue = IssuePlan(name, tracker, wording, move, comment=comment).without_idle_edit()
    if not issue.move:
        issue = replace(issue, remark=plan.issue.remark)
    if bar and (issue.move or holds):
        holds.append(Hold("unwritable", {"why": bar}))
    ending = None if bar else _ending(wording, step)
    return replace(plan, issue=issue, retry=retry, holds=tuple(holds), ending=ending)


def marker_to_record(assessment: Assessment) -> Marker | None:
    """The issue's marker with the present snooze, bisect and acceptances, if it lacks one."""
    snapshot, numbers, marker = assessment.snapshot, assessment.numbers, assessment.tracker.marker
    if not marker or marker.v > MARKER_VERSION:
        return None
    outdated = marker.snooze and marker.snooze.until > snapshot.now
    snooze = snapshot.snooze if snapshot.snoozed_until or outdated else marker.snooze
    current = replace(marker, snooze=snooze, bisect=assessment.experiment)
    if numbers.accepted and not numbers.unjudged:
        current = replace(current, accepted=acceptances_to_keep(numbers))
    return current if current != marker else None


def _comment(wording: WatchWording, marker: Marker) -> NewComment:
    # A verdict with no start is dated by the pass, and the next try would get another key.
    since = (
        f"{marker.since:%Y%m%dT%H%M%S}" if marker.since and wording.assessment.verdict.since else ""
    )
    return NewComment(f"{marker.told}:{marker.news}:{since}", wording.comment(marker))


def _ending(wording: WatchWording, step: Step | None) -> NewComment | None:
    """A bisect's one comment. Its end is no news after a person's stop, or a fix."""
    issue = wording.assessment.tracker.issue
    if not (step and step.winds_up and issue and issue.is_open and issue.marker):
        return None
    if step.bisect.stop not in (None, Stop.TROUBLE):
        return None
    key = f"bisect:{wording.assessment.tracker.repository.id}:{issue.number}:{step.bisect.key}"
    return NewComment(
        key, wording.bisect_result(replace(issue.marker, bisect=step.bisect.as_marker()))
    )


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
