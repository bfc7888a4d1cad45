"""Creates and edits issues, keeping every word that people have written in them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from bot.core.errors import BotError
from bot.core.writes import Write
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.github import writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import GitHubError, Rejected
from bot.github.posting import Poster
from bot.issues import listing, section
from bot.issues.collect import DAY, creation_key, creation_scope, journalled_today, own_comments
from bot.issues.lifecycle import DAILY_CAP, is_old
from bot.issues.records import MARKER_VERSION, SUMMARY, Issue, IssueTracker, Marker
from bot.render.markdown import fit
from bot.render.templates import Heading, Templates

_STATES = {
    "keep": {},
    "reopen": {"state": "open"},
    "close": {"state": "closed", "state_reason": "completed"},
    "dismiss": {"state": "closed", "state_reason": "not_planned"},
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IssueWriter:
    """Writes to one issue repository, for as long as the poster's lock is held."""

    api: Api
    tracker: IssueTracker
    poster: Poster
    database: Database
    catalog: Catalog
    templates: Templates

    def create(self, marker: Marker, heading: Heading, body: str) -> int | None:
        """Opens an issue and returns its number, or None if the daily cap was used up meanwhile."""
        poster, repository, name = self.poster, self.tracker.repository, marker.watch
        old = is_old(marker.since, poster.clock.now())
        key = creation_key(repository, name, self.tracker.last_issue)
        poster.clear_to_resend(poster.journal.get(key))
        self._note_assignees(name, heading.assignees)
        write = Write(key, "issue", poster.clock.now())

        def send() -> Write:
            number, url = writes.create_issue(
                self.api, heading.title, body, heading.labels, heading.milestone
            )
            return replace(write, outcome="done", made=number, url=url)

        if name == SUMMARY:
            made = poster.send_once(SUMMARY, write, send).made
        else:
            with self.database.lock(creation_scope(repository), wait=60):
                lately = journalled_today(poster.journal, repository, poster.clock.now(), old=old)
                # Its own earlier try was just cleared, and does not count.
                if len((self.tracker.counted(old=old) | lately) - {key}) >= DAILY_CAP:
                    return None
                made = poster.send_once(creation_scope(repository, old=old), write, send).made
        listing.forget_open_issues(self.catalog, self.api, self.tracker.identity)
        if made:
            self._assign(name, made)
        return made

    def finish_creating(self, name: str) -> None:
        """Assigns a new issue, if a crash or a fault came between it and its assignees."""
        issue = self.tracker.issue
        young = issue and self.poster.clock.now() - issue.created_at < DAY
        if issue and young and issue.is_open and issue.author == self.tracker.identity:
            self._assign(name, issue.number)

    def comment_once(self, issue: Issue, key: str, text: str) -> bool:
        """Posts a comment unless one with its key is there. Returns whether it did."""
        poster = self.poster
        earlier = poster.journal.get(key)
        if earlier and earlier.outcome != "unknown":
            return False
        found = listing.comments(self.api, issue.number, None) if issue.comments or earlier else []
        if key in own_comments(self.tracker.identity, issue, found):
            return False
        poster.clear_to_resend(earlier)
        write = Write(key, "comment", poster.clock.now())

        def send() -> Write:
            try:
                writes.comment(self.api, issue.number, section.keyed(key, text))
            except Rejected as error:
                if not any(words in error.said.lower() for words in ("locked", "is disabled")):
                    raise
                return replace(write, outcome="refused", refusal=error.said)  # the body still tells
            return replace(write, outcome="done")

        return poster.send_once("comments", write, send).outcome == "done"

    def complete_comment(self, comment_id: int, key: str, text: str) -> None:
        """Rewrites one of the bot's comments for the last time. That is safe to repeat."""
        self.poster.lease.check()
        writes.edit_comment(self.api, comment_id, section.keyed(key, text, final=True))

    def edit(
        self,
        issue: Issue,
        new_section: Callable[[section.Body], str],
        state: Literal["keep", "reopen", "close", "dismiss"] = "keep",
        title: str | None = None,
    ) -> None:
        """Rewrites the bot's section, and perhaps opens or closes the issue.

        Both go in one PATCH, so that the pair shows who acted last.
        GitHub has no compare-and-swap, so the body is read again the moment before.
        """
        self.api.credential.quota.await_write()
        current, body = listing.body(self.api, issue.number)
        # What a comment has just told must be noted, or it would undo the person's dismissal.
        stays_closed = state == "keep" and current.closed_by_a_person
        if current.is_open != issue.is_open and not stays_closed:
            raise BotError(
                f"{issue.url} was opened or closed during the pass; the next one goes on"
            )
        if current.marker and issue.marker and current.marker.bisect != issue.marker.bisect:
            raise BotError(f"another process has just advanced the experiment of {issue.url}")
        if current.marker and issue.marker and current.marker.decisions != issue.marker.decisions:
            raise BotError(f"another process has just changed the decisions in {issue.url}")
        text = body.with_section(new_section(body))
        if len(text) > section.MAX_BODY:
            raise BotError(f"{issue.url} has no room left for the bot's section; shorten its text")
        self.poster.lease.check()
        retitled = {"title": title} if title and current.title == issue.title else {}
        writes.edit_issue(self.api, issue.number, text, **_STATES[state], **retitled)
        listing.forget_open_issues(self.catalog, self.api, issue.author)

    def remark(self, issue: Issue, marker: Marker) -> None:
        """Changes the marker. What shows stays, as far as there is room for it."""

        def with_marker(body: section.Body) -> str:
            room = section.room_for(marker, body.others_length)
            return section.fence(marker, fit(body.text.strip(), room))

        self.edit(issue, with_marker)

    def close_duplicate(self, issue: Issue, original: Issue) -> None:
        text = self.templates.part("duplicate.md", {"original": original.number})
        marker = Marker(
            MARKER_VERSION, original.marker.watch if original.marker else "", "duplicate"
        )
        self.edit(issue, lambda _: section.fence(marker, text), "dismiss")

    def _note_assignees(self, name: str, logins: tuple[str, ...]) -> None:
        """Keeps the logins that a new issue has yet to be assigned to."""
        Cache(self.database).put(self._assignees_key(name), tuple[str, ...], logins, DAY)

    def _assignees_key(self, name: str) -> str:
        return f"assignees:{self.tracker.repository.id}:{name.casefold()}"

    def _assign(self, name: str, number: int) -> None:
        """Assigns the noted logins. That is safe to repeat, so it needs no journal entry."""
        if logins := Cache(self.database).get(self._assignees_key(name), tuple[str, ...]):
            try:
                writes.assign(self.api, number, logins)
            except GitHubError as error:
                log.warning("%s: %s; the next pass assigns the issue", name, error)
            else:
                self._note_assignees(name, ())
