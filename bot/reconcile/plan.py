"""Works out everything that a pass would write. This is pure: it needs no store and no server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.decide.bisects import Step
from bot.decide.commands import Order, Request, RunResult, plan_order
from bot.decide.facts import Facts
from bot.decide.lifecycle import Hold, plan_issue, why_not_writable
from bot.decide.regressions import with_acceptances
from bot.decide.retry import Retry, Withheld, plan_retry, waits_for_its_retry
from bot.decide.watch_issue import WatchTopic
from bot.issues.plan import Comment, IssuePlan
from bot.model.bisects import Stop
from bot.model.evidence import Evidence, Numbers
from bot.model.issues import MARKER_VERSION, Marker
from bot.model.verdict import Verdict
from bot.model.writes import Write
from bot.render.issue import Report
from bot.render.templates import Templates


@dataclass(frozen=True)
class Plan:
    """Orders, a retry and a probe change the facts, so after each the issue is planned again."""

    issue: IssuePlan
    orders: tuple[Order, ...] = ()
    results: tuple[RunResult, ...] = ()  # to add to earlier replies
    retry: Retry | None = None
    settled: tuple[Write, ...] = ()  # journal entries whose outcome has now been seen
    holds: tuple[Hold, ...] = ()
    may_write: bool = True  # to the issue repository
    step: Step | None = None  # of the watch's bisect; the issue's marker has it before it is taken
    ending: Comment | None = None  # with which that step ends the bisect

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
    facts: Facts,
    verdict: Verdict,
    evidence: Evidence,
    requests: Sequence[Request] = (),
    objection: Withheld | None = None,
    step: Step | None = None,
    results: Sequence[RunResult] = (),
) -> Plan:
    """The plan for one watch. `objection` is why a retry that is due cannot be sent, if so."""
    facts = replace(facts, bisect=step.bisect) if step else facts
    report = _adopting(Report(templates, facts, verdict, evidence))
    facts, tracker, name = report.facts, report.facts.tracker, facts.watch.name
    bar = why_not_writable(facts.repository, tracker)
    plan = Plan(
        IssuePlan(
            name, tracker, report, remark=marker_to_record(facts, evidence.numbers), quiet=True
        ),
        orders=tuple(plan_order(request, facts) for request in requests),
        results=tuple(results),
        settled=(*facts.identified, *tracker.confirmed),
        may_write=not bar,
        step=step,
    )
    if until := facts.snoozed_until:
        return replace(plan, holds=(Hold(f"snoozed until {until:%Y-%m-%d %H:%M} UTC"),))
    retry = objection or plan_retry(facts, verdict, evidence)
    holds = []
    if isinstance(retry, Withheld):
        report, retry = replace(report, withheld=retry), None
        holds.append(Hold(report.why_not_retried()))
    topic = WatchTopic(facts, verdict, evidence, waits_for_its_retry(facts, verdict, retry))
    move = plan_issue(topic, tracker, facts.now)
    if isinstance(move, Hold):
        holds.append(move)
        move = None
    comment = _comment(report, move.marker) if move and move.comment else None
    issue = IssuePlan(name, tracker, report, move, comment=comment).without_idle_edit()
    if not issue.move:
        issue = replace(issue, remark=plan.issue.remark)
    if bar and (issue.move or holds):
        holds.append(Hold(bar))
    ending = None if bar else _ending(report, step)
    return replace(plan, issue=issue, retry=retry, holds=tuple(holds), ending=ending)


def marker_to_record(facts: Facts, numbers: Numbers | None = None) -> Marker | None:
    """The issue's marker with the present snooze, bisect and acceptances, if it lacks one."""
    marker = facts.tracker.marker
    if not marker or marker.v > MARKER_VERSION:
        return None
    outdated = marker.snooze and marker.snooze.until > facts.now
    snooze = facts.snooze if facts.snoozed_until or outdated else marker.snooze
    current = replace(marker, snooze=snooze, bisect=facts.bisect)
    if numbers and numbers.accepted:
        current = with_acceptances(current, numbers)
    return current if current != marker else None


def _comment(report: Report, marker: Marker) -> Comment:
    # A verdict with no start is dated by the pass, and the next try would get another key.
    since = f"{marker.since:%Y%m%dT%H%M%S}" if marker.since and report.verdict.since else ""
    return Comment(f"{marker.told}:{marker.news}:{since}", report.comment(marker))


def _ending(report: Report, step: Step | None) -> Comment | None:
    """A bisect's one comment. Its end is no news after a person's stop, or a fix."""
    issue = report.facts.tracker.issue
    if not (step and step.winds_up and issue and issue.is_open and issue.marker):
        return None
    if step.bisect.stop not in (None, Stop.TROUBLE):
        return None
    key = f"bisect:{report.facts.tracker.repository.id}:{issue.number}:{step.bisect.key}"
    return Comment(key, report.bisect_result(replace(issue.marker, bisect=step.bisect)))


def _adopting(report: Report) -> Report:
    """Counts an issue from create-an-issue as the watch's, if it has the very title."""
    facts, tracker = report.facts, report.facts.tracker
    if not tracker.adoptable:
        return report
    title = report.heading(Marker(MARKER_VERSION, facts.watch.name, "failing")).title
    found = sorted({i for i in tracker.adoptable if i.title == title}, key=lambda i: i.number)
    if not found:
        return report
    if tracker.issue and tracker.issue.is_open:
        tracker = replace(tracker, duplicates=(*tracker.duplicates, *found))
    else:
        tracker = replace(tracker, issue=found[0], duplicates=tuple(found[1:]))
    return replace(report, facts=replace(facts, tracker=tracker))
