"""Creates and edits issues, keeping every word that people have written in them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from bot.decide.facts import Tracker
from bot.decide.lifecycle import DAILY_CAP
from bot.github import issues, writes
from bot.github.api import Api
from bot.github.errors import GitHubError
from bot.model.errors import BotError
from bot.model.issues import MARKER_VERSION, SUMMARY, Issue, Marker
from bot.model.writes import Write
from bot.reconcile.bot import Bot
from bot.reconcile.tracker import DAY, creation_key, creation_scope, opened_today
from bot.reconcile.writing.posting import clear_to_resend, send_once
from bot.render.templates import Heading
from bot.store import Lease
from bot.text import section

_STATES = {
    "keep": {},
    "reopen": {"state": "open"},
    "close": {"state": "closed", "state_reason": "completed"},
    "dismiss": {"state": "closed", "state_reason": "not_planned"},
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IssueWriter:
    bot: Bot
    lease: Lease
    api: Api
    tracker: Tracker

    def create(self, name: str, heading: Heading, body: str) -> int | None:
        """Its number, or None if other workers have used up the daily cap meanwhile."""
        bot, repository = self.bot, self.tracker.repository
        key = creation_key(repository, name, self.tracker.last_issue)
        clear_to_resend(bot, self.lease, bot.store.journal.get(key))
        self._owe(name, heading.assignees)
        write = Write(key, "issue", bot.clock.now())

        def send() -> Write:
            number, url = writes.create_issue(
                self.api, heading.title, body, heading.labels, heading.milestone
            )
            return replace(write, outcome="done", made=number, url=url)

        if name == SUMMARY:
            made = send_once(bot, self.lease, SUMMARY, write, send).made
        else:
            with bot.store.lock(creation_scope(repository), wait=60):
                opened = self.tracker.opened_today | opened_today(bot, repository)
                if len(opened - {key}) >= DAILY_CAP:  # its own earlier try was just cleared
                    return None
                made = send_once(bot, self.lease, creation_scope(repository), write, send).made
        bot.catalog.forget_issues(self.api, self.tracker.identity)
        if made:
            self._assign(name, made)
        return made

    def finish_creating(self, name: str) -> None:
        """Assigns a new issue, if a crash or a fault came between it and its assignees."""
        issue = self.tracker.issue
        young = issue and self.bot.clock.now() - issue.created_at < DAY
        if issue and young and issue.is_open and issue.author == self.tracker.identity:
            self._assign(name, issue.number)

    def edit(
        self,
        issue: Issue,
        new_section: Callable[[section.Body], str],
        state: Literal["keep", "reopen", "close", "dismiss"] = "keep",
    ) -> None:
        """Section and state change in one PATCH, so that the pair shows who acted last.

        GitHub has no compare-and-swap, so the body is read again the moment before.
        """
        self.api.credential.quota.await_write()
        current, body = issues.body(self.api, issue.number)
        if current.is_open != issue.is_open:
            raise BotError(
                f"{issue.url} was opened or closed during the pass; the next one goes on"
            )
        text = body.with_section(new_section(body))
        if len(text) > section.MAX_BODY:
            raise BotError(f"{issue.url} has no room left for the bot's section; shorten its text")
        self.lease.check()
        writes.edit_issue(self.api, issue.number, text, **_STATES[state])
        self.bot.catalog.forget_issues(self.api, issue.author)

    def remark(self, issue: Issue, marker: Marker) -> None:
        """Changes the marker and nothing that shows."""
        self.edit(issue, lambda body: section.fence(marker, body.text))

    def close_duplicate(self, issue: Issue, original: Issue) -> None:
        name = original.marker.watch if original.marker else ""
        text = self.bot.templates.part("duplicate.md", {"original": original.number})
        marker = Marker(MARKER_VERSION, name, "duplicate")
        self.edit(issue, lambda _: section.fence(marker, text), "dismiss")

    def _owe(self, name: str, logins: tuple[str, ...]) -> None:
        self.bot.store.cache.put(self._owed_key(name), tuple[str, ...], logins, DAY)

    def _owed_key(self, name: str) -> str:
        return f"assignees:{self.tracker.repository.id}:{name.casefold()}"

    def _assign(self, name: str, number: int) -> None:
        """Safe to repeat, so it needs no journal entry."""
        if logins := self.bot.store.cache.get(self._owed_key(name), tuple[str, ...]):
            try:
                writes.assign(self.api, number, logins)
            except GitHubError as error:
                log.warning("%s: %s; the next pass assigns the issue", name, error)
            else:
                self._owe(name, ())
