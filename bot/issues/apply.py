"""Carries out what the lifecycle has planned for one issue, or shows what that would write."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from bot.core.serialization import digest
from bot.health.status import Action
from bot.issues.lifecycle import Move
from bot.issues.plan import IssuePlan, Wording
from bot.issues.records import Issue, Marker
from bot.issues.writer import IssueWriter


class Capped(Exception):
    """Other workers used up the daily cap after this pass had made its plan."""


def apply(plan: IssuePlan, writer: IssueWriter) -> Iterator[Action]:
    """Writes the plan, and yields each action once it is done so that an error loses none."""
    if not plan.quiet:
        writer.finish_creating(plan.name)
    if plan.move:
        yield from _move(plan, plan.move, writer)
    if not (issue := plan.tracker.issue):
        return
    if plan.remark:
        writer.remark(issue, plan.remark)
        yield Action("edit", f"recorded the {_what_changed(issue.marker, plan.remark)}")
    for duplicate in () if plan.quiet else plan.tracker.duplicates:
        writer.close_duplicate(duplicate, issue)
        yield Action("close_duplicate", f"{duplicate.url} repeats {issue.url}")


def rehearse(plan: IssuePlan, *, may_write: bool) -> Iterator[Action]:
    """The actions that `apply` would take, with their text."""
    wording, move, tracker = plan.wording, plan.move, plan.tracker
    if move and plan.comment and may_write:
        yield Action("comment", move.reason, body=plan.comment.text)
    if move:
        existing = tracker.issue if move.kind != "open" else None
        title = existing.title if existing else wording.heading(move.marker).title
        kind = move.kind if may_write else "preview"
        yield Action(kind, move.reason, title, wording.section(move.marker))
    for duplicate in tracker.duplicates if may_write and not plan.quiet else ():
        yield Action("close_duplicate", f"{duplicate.url} repeats the watch's issue")


def _move(plan: IssuePlan, move: Move, writer: IssueWriter) -> Iterator[Action]:
    wording, marker, issue = plan.wording, move.marker, plan.tracker.issue
    if move.kind == "open" or not issue:
        heading = wording.heading(marker)
        marker = replace(marker, title=digest(heading.title))
        if not writer.create(marker, heading, wording.section(marker)):
            raise Capped
        yield Action("open", move.reason)
        return
    # The comment goes first: once the marker is written, no later plan would ask for it.
    if plan.comment:
        key = f"news:{plan.tracker.repository.id}:{issue.number}:{plan.comment.key}"
        if writer.comment_once(issue, key, plan.comment.text):
            yield Action("comment", move.reason)
    was = plan.tracker.marker.state if plan.tracker.marker else None
    is_outdated = move.kind == "reopen" or bool(was and was != marker.state)
    title = _new_title(issue, marker, wording) if is_outdated else None
    marker = replace(marker, title=digest(title)) if title else marker
    writer.edit(
        issue, lambda body: wording.section(marker, body.others_length), _state(move), title
    )
    yield Action(move.kind, move.reason)


def _what_changed(old: Marker | None, new: Marker) -> str:
    if not old or old.snooze != new.snooze:
        return "snooze"
    if old.accepted != new.accepted:
        return "accepted level"
    return "decisions" if old.decisions != new.decisions or old == new else "experiment"


def _new_title(issue: Issue, marker: Marker, wording: Wording) -> str | None:
    """The title for the present state, unless a person has chosen the one that the issue has."""
    if (title := wording.heading(marker).title) == issue.title:
        return None
    if marker.title:
        return title if marker.title == digest(issue.title) else None
    return title if issue.title in wording.titles(marker) else None  # an earlier release wrote it


def _state(move: Move) -> Literal["keep", "reopen", "close", "dismiss"]:
    if move.kind == "close":
        return "close" if move.marker.news == "recovered" else "dismiss"
    return "reopen" if move.kind == "reopen" else "keep"
