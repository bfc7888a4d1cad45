"""The one issue for the watches that the daily cap keeps from an issue of their own."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from markupsafe import Markup

from bot.decide.facts import Tracker
from bot.decide.lifecycle import DAILY_CAP, REOPEN_WITHIN
from bot.github import issues
from bot.model.errors import BadInput, BotError
from bot.model.issues import MARKER_VERSION, SUMMARY, Marker
from bot.model.status import Memory, Status
from bot.model.watch import Watch
from bot.reconcile.bot import Bot
from bot.reconcile.tracker import DAY, Depth, read_tracker
from bot.reconcile.writing.issue_writer import IssueWriter
from bot.render.issue import room_for
from bot.render.markdown import fit
from bot.text import section

TEMPLATE = "summary.md"

log = logging.getLogger(__name__)


def update_summaries(bot: Bot) -> None:
    """In each issue repository where a pass met the cap, or saw the summary open."""
    for repo in sorted(bot.summaries_due):
        bot.summaries_due.discard(repo)
        try:
            _update(bot, [w for w in bot.config.watches if w.issue_repo.casefold() == repo])
        except BotError as error:
            bot.summaries_due.add(repo)
            log.warning("the summary issue of %s: %s", repo, error)


def _update(bot: Bot, watches: Sequence[Watch]) -> None:
    api, repository = bot.catalog.repository(bot.github.repo(watches[0].issue_repo), fresh=True)
    key = f"{SUMMARY}:{api.transport.api_url}:{repository.id}"
    trusted = sorted({author for watch in watches for author in watch.issue.previous_authors})
    with bot.store.lock(key, wait=60) as lease:
        statuses = bot.store.watches.statuses(watches)
        capped = [
            (watch, status)
            for watch, status in zip(watches, statuses, strict=True)
            if status.capped and (repository.private or not status.private)
        ]
        memory = bot.store.cache.get(key, Memory) or Memory()
        tracker = read_tracker(bot, api, repository, SUMMARY, trusted, memory, Depth.THOROUGH)
        writer, issue = IssueWriter(bot, lease, api, tracker), tracker.issue
        context = {"cap": DAILY_CAP, "groups": _groups(capped)}
        marker = Marker(MARKER_VERSION, SUMMARY, "failing" if capped else "recovered")

        def text(others_length: int) -> str:
            body = section.without_markers(bot.templates.body(TEMPLATE, context))
            return section.fence(marker, fit(body, room_for(marker, others_length)))

        number = issue.number if issue else None
        writer.finish_creating(SUMMARY)
        match _move(tracker, bot.clock.now(), bool(capped), statuses):
            case "open":
                number = writer.create(SUMMARY, bot.templates.heading(TEMPLATE, context), text(0))
            case ("keep" | "reopen" | "close") as state if issue:
                if state != "keep" or section.digest(text(issue.others_length)) != issue.digest:
                    writer.edit(issue, lambda body: text(body.others_length), state)
        for duplicate in tracker.duplicates:
            writer.close_duplicate(duplicate, issue or duplicate)
        current = issues.issue(api, number) if number else None
        last = max(tracker.last_issue, number or 0)
        kept = current if current and current.marker else issue
        bot.store.cache.put(key, Memory, Memory(issue=kept, last_issue=last), timedelta(days=90))


def _move(
    tracker: Tracker, now: datetime, needed: bool, statuses: Sequence[Status]
) -> Literal["open", "keep", "reopen", "close", ""]:
    issue, marker = tracker.issue, tracker.marker
    if not issue or not marker:
        return "open" if needed else ""
    # With a new database, a watch that has not been read yet may belong in it.
    blind = any(not s.read_at and s.exit_code != BadInput.exit_code for s in statuses)
    if issue.is_open:
        if blind or marker.v > MARKER_VERSION:
            return ""
        if needed:
            return "keep"
        return "close" if marker.phase == "failing" else ""  # or else a person reopened it
    closed_for = now - (issue.closed_at or issue.updated_at)
    if not needed or (marker.phase == "failing" and closed_for < DAY):  # a person closed it
        return ""
    return "reopen" if closed_for <= REOPEN_WITHIN else "open"


def _groups(capped: Sequence[tuple[Watch, Status]]) -> list[dict[str, Any]]:
    by_cause = defaultdict(list)
    for watch, status in capped:
        by_cause[status.capped].append((watch, status))
    groups = []
    for cause, members in sorted(by_cause.items(), key=lambda item: (-len(item[1]), item[0])):
        state, _, detail = cause.partition(":")
        lines = [
            finding.diagnosis.cause.text
            for watch, status in members
            for finding in status.evidence.findings[:1]
            if finding.diagnosis.cause and watch.issue.logs
        ]
        groups.append(
            {
                "state": state,
                "cause": detail if state == "stuck" else next(iter(lines), ""),
                "watches": [
                    {"name": s.name, "url": Markup(s.run_url or ""), "reason": s.reason}
                    for _, s in members
                ],
            }
        )
    return groups
