"""Works out everything that a pass would write. A dry run stops here."""

from dataclasses import dataclass, replace

from bot.decide.facts import Facts
from bot.decide.lifecycle import Hold, Move, barred, is_behind, plan_issue
from bot.decide.retry import Retry, Withheld, plan_retry, wants_retry
from bot.github import issues, runs
from bot.github.errors import Rejected
from bot.model.errors import BadInput, Refused
from bot.model.evidence import Evidence
from bot.model.issues import MARKER_VERSION, Marker
from bot.model.repos import ACTIONS_BOT
from bot.model.runs import FAILED
from bot.model.writes import SETTLING_TIME
from bot.reconcile.bot import Bot
from bot.reconcile.dispatching.launch import Launch
from bot.reconcile.dispatching.prepare import prepare_rerun, prepare_watch_dispatch
from bot.reconcile.observe import View
from bot.reconcile.spending import just_started
from bot.render.issue import Report
from bot.text import section


@dataclass(frozen=True)
class Plan:
    report: Report
    move: Move | None = None
    retry: tuple[Retry, Launch] | None = None
    remark: Marker | None = None  # a snooze to record in the issue
    holds: tuple[Hold, ...] = ()
    may_write: bool = True  # to the issue repository

    @property
    def writes(self) -> bool:
        to_issues = self.move or self.remark or self.report.facts.tracker.duplicates
        return bool(self.retry or (self.may_write and to_issues))


def make_plan(bot: Bot, view: View, evidence: Evidence) -> Plan:
    report = _adopting(view, Report(bot.templates, view.facts, view.verdict, evidence))
    facts, marker = report.facts, report.facts.tracker.marker
    bar = barred(facts.repository, facts.tracker)
    if until := facts.snoozed_until:
        quiet = replace(facts, tracker=replace(facts.tracker, duplicates=()))
        hold = Hold(f"snoozed until {until:%Y-%m-%d %H:%M} UTC")
        return Plan(
            replace(report, facts=quiet),
            remark=snooze_to_record(facts),
            holds=(hold,),
            may_write=not bar,
        )
    retry, withheld = _retry(bot, view, evidence)
    report = replace(report, withheld=withheld)
    holds = []
    if withheld:
        holds.append(Hold(report.why_not_retried()))
    move = plan_issue(facts, view.verdict, evidence.signatures)
    if isinstance(move, Hold):
        holds.append(move)
        move = None
    if move and move.kind == "edit" and (issue := facts.tracker.issue):
        unchanged = section.digest(report.section(move.marker, issue.others_length)) == issue.digest
        move = None if unchanged else move
    remark = snooze_to_record(facts) if marker and not move else None
    if bar and (move or holds):
        holds.append(Hold(bar))
    return Plan(report, move, retry, remark, tuple(holds), may_write=not bar)


def snooze_to_record(facts: Facts) -> Marker | None:
    marker = facts.tracker.marker
    if not marker or marker.v > MARKER_VERSION or marker.snooze == facts.snooze:
        return None
    outdated = marker.snooze and marker.snooze.until > facts.now
    return replace(marker, snooze=facts.snooze) if facts.snoozed_until or outdated else None


def _adopting(view: View, report: Report) -> Report:
    """Counts an issue from create-an-issue as the watch's, if it has the very title."""
    facts, tracker = report.facts, report.facts.tracker
    candidates = list(tracker.adoptable)
    run, has_one = view.verdict.run, tracker.issue and tracker.issue.is_open
    just_failed = run and run.conclusion in FAILED and facts.now - run.updated_at < SETTLING_TIME
    if facts.watch.issue.adopt and just_failed and not has_one:  # its step has only just filed
        fresh = issues.unlisted(view.issue_api)
        candidates += [i for i in fresh if i.is_open and i.author == ACTIONS_BOT and not i.marker]
    if not candidates:
        return report
    title = report.heading(Marker(MARKER_VERSION, facts.watch.name, "failing")).title
    found = sorted({i for i in candidates if i.title == title}, key=lambda i: i.number)
    if not found:
        return report
    if has_one:
        tracker = replace(tracker, duplicates=(*tracker.duplicates, *found))
    else:
        tracker = replace(tracker, issue=found[0], duplicates=tuple(found[1:]))
    return replace(report, facts=replace(facts, tracker=tracker))


def _retry(
    bot: Bot, view: View, evidence: Evidence
) -> tuple[tuple[Retry, Launch] | None, Withheld | None]:
    facts, verdict = view.facts, view.verdict
    if not wants_retry(facts, verdict) or is_behind(facts, verdict):
        return None, None
    other = facts.watch.dispatch.workflow
    target = bot.catalog.workflow(view.api, other) if other else None
    retry = plan_retry(facts, verdict, evidence, runs.newest(view.api, target.id) if target else ())
    if not isinstance(retry, Retry):
        return None, retry
    try:
        if retry.kind == "rerun" and verdict.run:
            launch = prepare_rerun(bot, view.api, verdict.run.id, facts.watch, all_jobs=False)
        else:
            launch = prepare_watch_dispatch(bot, facts.watch, lambda: verdict)
        launch.check(yes=False, force=False)
    except (BadInput, Refused, Rejected) as error:
        return None, Withheld("guard", str(error).partition("\n")[0].removesuffix("."))
    if just_started(bot, launch.repository, launch.workflow_id, launch.ref):
        return None, Withheld("live")
    return (retry, launch), None
