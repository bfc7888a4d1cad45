"""Carries out a plan's writes to the issue repository."""

from collections.abc import Iterator

from bot.decide.lifecycle import Move
from bot.model.status import Action
from bot.reconcile.plan import Plan
from bot.reconcile.writing.issue_writer import IssueWriter
from bot.reconcile.writing.posting import comment_once


class Capped(Exception):
    """Other workers used up the daily cap after this pass had made its plan."""


def apply(plan: Plan, writer: IssueWriter) -> Iterator[Action]:
    """Yields each action once it is done, so that an error loses none from the record."""
    tracker = plan.report.facts.tracker
    if not plan.may_write:
        return
    if not plan.report.facts.snoozed_until:
        writer.finish_creating(plan.report.facts.watch.name)
    if plan.move:
        yield from _move(plan, plan.move, writer)
    if not (issue := tracker.issue):
        return
    if plan.remark:
        writer.remark(issue, plan.remark)
        yield Action("edit", "recorded the snooze")
    for duplicate in tracker.duplicates:
        writer.close_duplicate(duplicate, issue)
        yield Action("close_duplicate", f"{duplicate.url} repeats {issue.url}")


def rehearse(plan: Plan) -> Iterator[Action]:
    """The actions that `apply` would take, with their text."""
    report, move, tracker = plan.report, plan.move, plan.report.facts.tracker
    if plan.retry:
        retry, launch = plan.retry
        yield Action(retry.kind, retry.reason, body=launch.request())
    if move and move.comment and plan.may_write:
        yield Action("comment", move.reason, body=report.comment(move.marker))
    if move:
        existing = tracker.issue if move.kind != "open" else None
        title = existing.title if existing else report.heading(move.marker).title
        kind = move.kind if plan.may_write else "preview"
        yield Action(kind, move.reason, title, report.section(move.marker))
    for duplicate in tracker.duplicates if plan.may_write else ():
        yield Action("close_duplicate", f"{duplicate.url} repeats the watch's issue")


def _move(plan: Plan, move: Move, writer: IssueWriter) -> Iterator[Action]:
    report, marker, issue = plan.report, move.marker, plan.report.facts.tracker.issue
    if move.kind == "open" or not issue:
        if not writer.create(marker.watch, report.heading(marker), report.section(marker)):
            raise Capped
        yield Action("open", move.reason)
        return
    # The comment goes first: once the marker is written, no later plan would ask for it.
    if move.comment:
        # A verdict with no start is dated by the pass, and the next try would get another key.
        since = f"{marker.since:%Y%m%dT%H%M%S}" if marker.since and report.verdict.since else ""
        place = f"{writer.tracker.repository.id}:{issue.number}"
        key = f"news:{place}:{marker.told}:{marker.news}:{since}"
        if comment_once(writer.bot, writer.lease, writer.api, issue, key, report.comment(marker)):
            yield Action("comment", move.reason)
    writer.edit(
        issue,
        lambda body: report.section(marker, body.others_length),
        move.kind if move.kind in ("reopen", "close") else "keep",
    )
    yield Action(move.kind, move.reason)
