"""Finds a watch's issue. No single listing is trusted to be complete or current."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum

from bot.core.repos import ACTIONS_BOT, Repository
from bot.core.writes import SETTLING_TIME, Write
from bot.database.journal import Journal
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.issues import listing
from bot.issues.dismissal import DISMISSED_FOR
from bot.issues.lifecycle import is_old
from bot.issues.other_bots import issue_of_another_bot
from bot.issues.records import (
    MARKER_VERSION,
    SUMMARY,
    Comment,
    Issue,
    IssueTracker,
    Marker,
    PassNotes,
)

DAY = timedelta(days=1)
CLOSED_ISSUES_REACH = timedelta(days=180)
CLOCK_SKEW = timedelta(minutes=2)

Fetch = Callable[[int], Issue | None]


class Depth(IntEnum):
    """How much care a look at GitHub takes."""

    ROUTINE = 0  # may use what another watch's pass has just read
    FRESH = 1  # something is known to have happened
    THOROUGH = 2  # before a write: also closed issues, and run listings without filters


@dataclass(frozen=True)
class IssueFinder:
    """Reads one issue repository, and writes nothing."""

    api: Api
    repository: Repository
    identity: str
    catalog: Catalog
    journal: Journal
    now: datetime

    def find(
        self, name: str, also_trusted: Sequence[str], notes: PassNotes, depth: Depth
    ) -> IssueTracker:
        """The issue whose marker has that name, and what else its lifecycle needs to know."""
        authors = list({a.casefold(): a for a in (*also_trusted, self.identity)}.values())

        def listed(state: str, since: datetime) -> list[Issue]:
            return [i for author in authors for i in listing.listed(self.api, author, state, since)]

        def own(candidates: Sequence[Issue]) -> dict[int, Issue]:
            return {issue.number: issue for issue in candidates if belongs(issue, name)}

        still_open = [
            issue
            for author in authors
            for issue in listing.open_issues(self.catalog, self.api, author, depth >= Depth.FRESH)
        ]
        found, lately = own(still_open), []
        if depth is Depth.THOROUGH:
            # The times are rounded so that the URLs, and with them the ETags, last.
            lately = listed("all", (self.now - DAY).replace(minute=0, second=0))
            found = own(lately) | found
            if not _ranked(found) and not notes.issue:
                found = own(listed("closed", self._closed_since)) | found
            found = own([issue for n in _worth_reading(found) if (issue := self._fetch(n))])
        known = notes.issue
        if known and known.author.casefold() in map(str.casefold, authors):
            current = _refreshed(self._fetch, known, found.pop(known.number, None), self.now, depth)
            found |= {current.number: current} if current else {}
        confirmed = tuple(self._creations_seen(name, found, notes.last_issue))
        last = self._follow_journal(name, found, max([notes.last_issue, *found]))
        ranked = _ranked(found)
        issue = ranked[0] if ranked else None
        unmarked = [i for i in still_open if not i.marker and i.number not in found]
        is_open = bool(issue and issue.is_open)
        opened = frozenset() if is_open else self._opened_today(lately, old=True)
        fresh = self._opened_today(lately, old=False) if opened else opened
        elsewhere = None if is_open else self._kept_elsewhere(name, authors, notes, depth)
        is_told = is_open or elsewhere or name == SUMMARY
        closed = None if is_told else self._closed_elsewhere(name, authors, notes, depth)
        return IssueTracker(
            repository=self.repository,
            identity=self.identity,
            issue=issue,
            duplicates=tuple(ranked[1:]),
            kept_elsewhere=elsewhere,
            closed_elsewhere=None
            if closed and issue and issue.ended_at >= closed.ended_at
            else closed,
            adoptable=tuple(i for i in unmarked if i.author == ACTIONS_BOT),
            last_issue=max([last, *found]),
            opened_today=opened - {write.key for write in confirmed},
            old_today=opened - fresh,
            summary_open=any(belongs(issue, SUMMARY) for issue in still_open),
            confirmed=confirmed,
        )

    def _kept_elsewhere(
        self, name: str, authors: Sequence[str], notes: PassNotes, depth: Depth
    ) -> Issue | None:
        """The watch's open issue from another bot. Only a thorough look searches for a new one."""

        def is_one(issue: Issue) -> bool:
            is_own = issue.author.casefold() in map(str.casefold, authors)
            return issue.is_open and belongs(issue, name) and not is_own

        known = self._fetch(notes.kept_elsewhere) if notes.kept_elsewhere else None
        if known and is_one(known):
            return known
        is_sought = depth is Depth.THOROUGH and name != SUMMARY  # each bot has its own summary
        return issue_of_another_bot(self.api, is_one) if is_sought else None

    def _closed_elsewhere(
        self, name: str, authors: Sequence[str], notes: PassNotes, depth: Depth
    ) -> Issue | None:
        """Another bot's last issue for the watch, if it was dismissed or keeps a quarantine.

        It is one that was seen while it was open, or else one of the action's.
        """
        number = notes.kept_elsewhere or notes.closed_elsewhere
        if depth is Depth.THOROUGH and ACTIONS_BOT not in authors:
            listed = listing.listed(self.api, ACTIONS_BOT, "closed", self._closed_since)
            theirs = {one.number: one for one in listed if belongs(one, name)}
            number = max([number or 0, *(one.number for one in _ranked(theirs))])
        last = self._fetch(number) if number else None
        if not last or last.is_open or not belongs(last, name):
            return None
        is_dismissed = last.dismissed and self.now - last.ended_at < DISMISSED_FOR
        return last if is_dismissed or last.keeps_a_quarantine(self.now) else None

    @property
    def _closed_since(self) -> datetime:
        return (self.now - CLOSED_ISSUES_REACH).replace(day=1, hour=0, minute=0, second=0)

    def _opened_today(self, shown: Sequence[Issue], *, old: bool) -> frozenset[int | str]:
        return journalled_today(self.journal, self.repository, self.now, old=old) | {
            issue.number
            for issue in shown
            if issue.marker
            and issue.created_at > self.now - DAY
            and (old or not is_old(issue.marker.since, issue.created_at))
            and not belongs(issue, SUMMARY)
            and (issue.author != ACTIONS_BOT or self.identity == ACTIONS_BOT)  # not adopted
        }

    def _fetch(self, number: int) -> Issue | None:
        """The issue, or None if it is gone. After a rename it only looks transferred."""
        if issue := listing.issue(self.api, number):
            return issue
        current, _ = self.catalog.repository(self.api, fresh=True)
        return listing.issue(current, number) if current.repo != self.api.repo else None

    def _creations_seen(self, name: str, found: dict[int, Issue], last: int) -> Iterator[Write]:
        """The creations that went unanswered and whose issues have now been found."""
        for number in sorted(n for n in found if n > last):
            write = self.journal.get(creation_key(self.repository, name, last))
            issue = found[number]
            if write and not write.made and issue.created_at >= write.at - CLOCK_SKEW:
                yield replace(write, outcome="done", made=number, url=issue.url)
            last = number

    def _follow_journal(self, name: str, found: dict[int, Issue], last: int) -> int:
        """Adds an issue that was created but is not listed yet, and skips one that is gone."""
        while (write := self.journal.get(creation_key(self.repository, name, last))) and write.made:
            if issue := self._fetch(write.made):
                blank = Marker(MARKER_VERSION, name, "failing")
                mine = belongs(issue, name)
                found[issue.number] = issue if mine else replace(issue, marker=blank)
            elif self.now - write.at < SETTLING_TIME:
                break
            last = write.made
        return last


def creation_key(repository: Repository, name: str, last_issue: int) -> str:
    """The journal's key for the issue after that one. Each issue may have one successor only."""
    return f"issue:{repository.id}:{name.casefold()}:after:{last_issue}"


def creation_scope(repository: Repository, *, old: bool = False) -> str:
    """Where the journal lists the issues opened there. Those about old trouble stand apart."""
    return f"issues:{repository.id}{':old' if old else ''}"


def journalled_today(
    journal: Journal, repository: Repository, now: datetime, *, old: bool
) -> frozenset[int | str]:
    """The issues opened there within a day: their numbers, or their keys while unknown.

    Those about old trouble are among them only with `old`.
    """
    scopes = {creation_scope(repository), creation_scope(repository, old=old)}
    return frozenset(w.made or w.key for one in scopes for w in journal.since(one, now - DAY))


def belongs(issue: Issue, name: str) -> bool:
    return bool(issue.marker and issue.marker.watch.casefold() == name.casefold())


def own_comments(identity: str, issue: Issue, comments: Iterable[Comment]) -> dict[str, Comment]:
    """The bot's comments by their keys. Anyone can copy a key, so the author is checked too."""
    authors = (identity.casefold(), issue.author.casefold())
    return {c.key: c for c in comments if c.key and c.author.casefold() in authors}


def _worth_reading(found: dict[int, Issue]) -> list[int]:
    """Every open one, the last few closed ones, and the newest, which the next issue follows."""
    numbers = sorted(found)
    closed = [n for n in numbers if not found[n].is_open and _phase(found[n]) != "duplicate"]
    return sorted({*(n for n in numbers if found[n].is_open), *closed[-3:], *numbers[-1:]})


def _refreshed(
    fetch: Fetch, known: Issue, listed: Issue | None, now: datetime, depth: Depth
) -> Issue | None:
    long_closed = not known.is_open and not listed and now - known.updated_at > DAY
    dismissed = known.dismissed and now - known.updated_at < DISMISSED_FOR
    silencing = dismissed or known.keeps_a_quarantine(now)
    if depth is Depth.ROUTINE and (listed == known or (long_closed and not silencing)):
        return known
    current = fetch(known.number)
    if not current or not known.marker or belongs(current, known.marker.watch):
        return current
    if current.marker and current.author == ACTIONS_BOT:
        return None  # another watch adopted it at the same moment, and wrote last
    return replace(current, marker=known.marker)  # something overwrote the body


def _phase(issue: Issue) -> str:
    return issue.marker.phase if issue.marker else ""


def _ranked(found: dict[int, Issue]) -> list[Issue]:
    """The watch's issue, and after it the duplicates to close."""
    real = [found[number] for number in sorted(found) if _phase(found[number]) != "duplicate"]
    still_open = [issue for issue in real if issue.is_open]
    return [i for i in still_open if _phase(i) == "failing"] or still_open[-1:] or real[-1:]
