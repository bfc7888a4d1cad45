"""The one lifecycle of every issue: when it is opened, edited, reopened and closed.

docs/internals/lifecycle.md describes what this decides. What differs between a watch's issue and
the summary issue is in their `Topic`.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, Protocol

from bot.core.repos import Repository, is_bot
from bot.issues.records import MARKER_VERSION, SUMMARY, Issue, IssueTracker, Marker, News
from bot.render.reasons import Hold, Reason

REOPEN_WITHIN = timedelta(days=7)
OLD_AFTER = timedelta(days=7)
DAILY_CAP = 10


@dataclass(frozen=True)
class Move:
    """One change to an issue, with the marker that it leaves there."""

    kind: Literal["open", "adopt", "edit", "reopen", "close"]
    reason: str
    marker: Marker
    comment: bool = False  # tell the marker's news


CAPPED = Hold("capped", {"cap": DAILY_CAP})


class Topic(Protocol):
    """What an issue is about, as far as its lifecycle needs to know."""

    @property
    def name(self) -> str:
        """The name in the issue's marker."""

    @property
    def reason(self) -> str:
        """How things stand, in a few words."""

    @property
    def troubled(self) -> bool:
        """Whether there is anything for an issue to tell."""

    @property
    def closing_news(self) -> News:
        """Whether an issue that is closed now has recovered, or has only lost its subject."""

    def doubt(self) -> Hold | None:
        """Why too little is known to touch the issue at all, if so."""

    def too_soon(self) -> Hold | None:
        """Why the trouble does not call for an issue yet, if so."""

    def dismissal(self, closed: Issue) -> Hold | None:
        """Whether a person's closing of the issue still stands."""

    def is_over(self, marker: Marker) -> bool:
        """Whether the trouble that the open issue tells of has ended."""

    def comments_on(self, marker: Marker) -> bool:
        """Whether the reopening or closing that leaves this marker is worth a comment."""

    def marker(self, old: Marker, *, opening: bool) -> Marker:
        """The marker for how things stand now."""

    def edit(self, old: Marker, new: Marker) -> Move:
        """The edit that brings the open issue up to date, with a comment if there is news."""


def plan_issue(topic: Topic, tracker: IssueTracker, now: datetime) -> Move | Hold | None:
    """What to do with the topic's issue, or why to do nothing."""
    issue, marker = tracker.issue, tracker.marker
    if marker and marker.v > MARKER_VERSION:
        return Hold("newer_version")
    if doubt := topic.doubt():
        return doubt
    if issue and issue.is_open:
        return _while_open(topic, issue)
    if not topic.troubled:
        return None
    if held := topic.too_soon() or (issue and topic.dismissal(issue)):
        return held
    if issue and marker and now - _quiet_since(issue, now) <= REOPEN_WITHIN:
        earlier = replace(marker, state="", causes=(), reopened=marker.reopened + 1)
        told = with_news(topic.marker(earlier, opening=False), "reopened")
        return Move("reopen", topic.reason, told, comment=topic.comments_on(told))
    first = replace(_blank(topic), previous=issue.number if issue else None)
    first = topic.marker(first, opening=True)
    if topic.name != SUMMARY and len(tracker.counted(old=is_old(first.since, now))) >= DAILY_CAP:
        return CAPPED
    return Move("open", topic.reason, first)


def is_old(since: datetime | None, at: datetime | None) -> bool:
    """Whether trouble that began then was old at that time."""
    return bool(since and at and at - since > OLD_AFTER)


def why_not_writable(watched: Repository, tracker: IssueTracker) -> Reason | None:
    """Why nothing may be written to the issue repository, if so."""
    if elsewhere := why_kept_elsewhere(tracker):
        return elsewhere
    target, identity = tracker.repository, tracker.identity
    bars = {
        "issue_repo_public": watched.private and not target.private,
        "issue_repo_foreign": not is_bot(identity) and not target.can_triage,
        "issue_repo_archived": target.archived,
        "issue_repo_without_issues": not target.has_issues,
    }
    names = {"watched": watched.name, "target": target.name, "identity": identity}
    return next((Reason(code, names) for code, holds in bars.items() if holds), None)


def why_kept_elsewhere(tracker: IssueTracker) -> Reason | None:
    """Says so if another bot keeps the watch's issue, and what to set."""
    issue = tracker.kept_elsewhere
    return Reason("kept_elsewhere", {"url": issue.url, "author": issue.author}) if issue else None


def with_news(marker: Marker, news: News) -> Marker:
    return replace(marker, told=marker.told + 1, news=news)


def _while_open(topic: Topic, issue: Issue) -> Move | Hold:
    # An adopted issue was filed by a run that may still be going; no earlier green answers it.
    old = issue.marker or replace(_blank(topic), since=issue.created_at)
    if old.phase == "recovered" and (not topic.troubled or topic.too_soon()):
        return Hold("reopened")
    new = topic.marker(old, opening=not issue.marker)
    if topic.is_over(old):
        recovered = replace(with_news(new, topic.closing_news), phase="recovered")
        return Move("close", topic.reason, recovered, comment=topic.comments_on(recovered))
    if not issue.marker:
        return Move("adopt", "github-actions[bot] opened it under the same title", new)
    return topic.edit(old, new)


def _quiet_since(closed: Issue, now: datetime) -> datetime:
    """An issue that was closed for a quarantine goes on when that ends, however long it lasts."""
    is_set_aside = closed.marker and closed.marker.news == "quarantined"
    return (is_set_aside and closed.quarantined_until(now)) or closed.ended_at


def _blank(topic: Topic) -> Marker:
    return Marker(MARKER_VERSION, topic.name, "failing")
