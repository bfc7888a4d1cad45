"""Finds a watch's issue. No single listing is trusted to be complete or current."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from enum import IntEnum
from functools import partial

from bot.decide.facts import Tracker
from bot.decide.lifecycle import DISMISSED_FOR
from bot.github import issues
from bot.github.api import Api
from bot.model.issues import MARKER_VERSION, SUMMARY, Issue, Marker
from bot.model.repos import ACTIONS_BOT, Repository
from bot.model.status import Memory
from bot.model.writes import SETTLING_TIME
from bot.reconcile.bot import Bot

DAY = timedelta(days=1)
CLOSED_ISSUES_REACH = timedelta(days=180)
CLOCK_SKEW = timedelta(minutes=2)

Fetch = Callable[[int], Issue | None]


class Depth(IntEnum):
    ROUTINE = 0  # may use what another watch's pass has just read
    FRESH = 1  # something is known to have happened
    THOROUGH = 2  # before a write: also closed issues, and run listings without filters


def read_tracker(
    bot: Bot,
    api: Api,
    repository: Repository,
    name: str,
    also_trusted: Sequence[str],
    memory: Memory,
    depth: Depth,
) -> Tracker:
    now, identity = bot.clock.now(), bot.github.identity
    authors = list({a.casefold(): a for a in (*also_trusted, identity)}.values())
    fetch = partial(_fetch, bot, api)

    def listed(state: str, since: datetime) -> list[Issue]:
        return [issue for author in authors for issue in issues.listed(api, author, state, since)]

    def own(candidates: Sequence[Issue]) -> dict[int, Issue]:
        return {issue.number: issue for issue in candidates if belongs(issue, name)}

    still_open = [
        issue
        for author in authors
        for issue in bot.catalog.open_issues(api, author, depth >= Depth.FRESH)
    ]
    found, lately = own(still_open), []
    if depth is Depth.THOROUGH:
        # The times are rounded so that the URLs, and with them the ETags, last.
        lately = listed("all", (now - DAY).replace(minute=0, second=0))
        found = own(lately) | found
        if not _ranked(found) and not memory.issue:
            month = (now - CLOSED_ISSUES_REACH).replace(day=1, hour=0, minute=0, second=0)
            found = own(listed("closed", month)) | found
        found = own([issue for number in _worth_reading(found) if (issue := fetch(number))])
    known = memory.issue
    if known and known.author.casefold() in map(str.casefold, authors):
        current = _refreshed(fetch, known, found.pop(known.number, None), now, depth)
        found |= {current.number: current} if current else {}
    _settle_journal(bot, repository, name, found, memory.last_issue)
    last = _follow_journal(bot, fetch, repository, name, found, max([memory.last_issue, *found]))
    ranked = _ranked(found)
    issue = ranked[0] if ranked else None
    has_open = issue and issue.is_open
    unmarked = [i for i in still_open if not i.marker and i.number not in found]
    return Tracker(
        repository=repository,
        identity=identity,
        issue=issue,
        duplicates=tuple(ranked[1:]),
        adoptable=tuple(i for i in unmarked if i.author == ACTIONS_BOT),
        last_issue=max([last, *found]),
        opened_today=frozenset() if has_open else opened_today(bot, repository, lately),
        summary_open=any(belongs(issue, SUMMARY) for issue in still_open),
    )


def creation_key(repository: Repository, name: str, last_issue: int) -> str:
    """A watch's issues form a chain, and each may have one successor only."""
    return f"issue:{repository.id}:{name.casefold()}:after:{last_issue}"


def creation_scope(repository: Repository) -> str:
    return f"issues:{repository.id}"


def opened_today(
    bot: Bot, repository: Repository, shown: Sequence[Issue] = ()
) -> frozenset[int | str]:
    since = bot.clock.now() - DAY
    journalled = bot.store.journal.since(creation_scope(repository), since)
    return frozenset(write.made or write.key for write in journalled) | {
        issue.number
        for issue in shown
        if issue.marker
        and issue.created_at > since
        and not belongs(issue, SUMMARY)
        and (issue.author != ACTIONS_BOT or bot.github.identity == ACTIONS_BOT)  # not adopted
    }


def belongs(issue: Issue, name: str) -> bool:
    return bool(issue.marker and issue.marker.watch.casefold() == name.casefold())


def _fetch(bot: Bot, api: Api, number: int) -> Issue | None:
    """None if it is gone. One in a repository that was just renamed only looks transferred."""
    if issue := issues.issue(api, number):
        return issue
    current, _ = bot.catalog.repository(api, fresh=True)
    return issues.issue(current, number) if current.repo != api.repo else None


def _worth_reading(found: dict[int, Issue]) -> list[int]:
    """Every open one, the last few closed ones, and the newest, which the next issue follows."""
    numbers = sorted(found)
    closed = [n for n in numbers if not found[n].is_open and _phase(found[n]) != "duplicate"]
    return sorted({*(n for n in numbers if found[n].is_open), *closed[-3:], *numbers[-1:]})


def _refreshed(
    fetch: Fetch, known: Issue, listed: Issue | None, now: datetime, depth: Depth
) -> Issue | None:
    long_closed = not known.is_open and not listed and now - known.updated_at > DAY
    silencing = known.dismissed and now - known.updated_at < DISMISSED_FOR
    if depth is Depth.ROUTINE and (listed == known or (long_closed and not silencing)):
        return known
    current = fetch(known.number)
    if not current or not known.marker or belongs(current, known.marker.watch):
        return current
    if current.marker and current.author == ACTIONS_BOT:
        return None  # another watch adopted it at the same moment, and wrote last
    return replace(current, marker=known.marker)  # something overwrote the body


def _settle_journal(
    bot: Bot, repository: Repository, name: str, found: dict[int, Issue], last: int
) -> None:
    """Records an issue whose creation went unanswered, so that the daily cap counts it once."""
    for number in sorted(n for n in found if n > last):
        write, issue = bot.store.journal.get(creation_key(repository, name, last)), found[number]
        if write and not write.made and issue.created_at >= write.at - CLOCK_SKEW:
            bot.store.journal.record(replace(write, outcome="done", made=number, url=issue.url))
        last = number


def _follow_journal(
    bot: Bot, fetch: Fetch, repository: Repository, name: str, found: dict[int, Issue], last: int
) -> int:
    """Adds an issue that was created but is not listed yet, and passes over one that is gone."""
    while (write := bot.store.journal.get(creation_key(repository, name, last))) and write.made:
        if issue := fetch(write.made):
            blank = Marker(MARKER_VERSION, name, "failing")
            found[issue.number] = issue if belongs(issue, name) else replace(issue, marker=blank)
        elif bot.clock.now() - write.at < SETTLING_TIME:
            break
        last = write.made
    return last


def _phase(issue: Issue) -> str:
    return issue.marker.phase if issue.marker else ""


def _ranked(found: dict[int, Issue]) -> list[Issue]:
    """The watch's issue, and after it the duplicates to close."""
    real = [found[number] for number in sorted(found) if _phase(found[number]) != "duplicate"]
    still_open = [issue for issue in real if issue.is_open]
    return [i for i in still_open if _phase(i) == "failing"] or still_open[-1:] or real[-1:]
