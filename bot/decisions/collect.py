"""Reads people's issues: whether those that track failures are open, and which ones name tests."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from bot.core.serialization import digest
from bot.decisions.mentions import offers_from
from bot.decisions.records import Decision, Offer
from bot.failures.records import Failure
from bot.github.api import Api
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.github.repos import moment

MOST_PAGES = 10  # of 100 open issues and pull requests, those that changed last
_LOOK_AGAIN_AFTER, _KEEP_OFFERS = timedelta(hours=1), timedelta(days=14)
_MARKER = "<!-- nightly-health-bot"


@dataclass(frozen=True)
class IssueState:
    is_a_persons: bool  # it is no pull request, and none of the bot's issues
    closed_at: datetime | None = None
    closed_as_fixed: bool = False


@dataclass(frozen=True)
class _Offers:
    """The offers for one watch, and digests of what they were made from."""

    at: datetime
    tests: str
    issues: str
    offers: tuple[Offer, ...]


def issue_state(api: Api, number: int) -> IssueState:
    """Raises NotFound."""

    def parse(data: Any) -> IssueState:
        if data["state"] == "open":
            return IssueState(_is_a_persons(data))
        as_fixed = data.get("state_reason") not in ("not_planned", "duplicate")
        closed_at = moment(data.get("closed_at") or data["updated_at"])
        return IssueState(_is_a_persons(data), closed_at, as_fixed)

    return api.get(api.url(f"/issues/{number}"), parse, IssueState)


def with_issue_states(
    decisions: Sequence[Decision], watched: Api, issue_api: Api, now: datetime
) -> Iterator[Decision]:
    """The decisions, each with what has become of its issue. A deleted one counts as closed."""
    for one in decisions:
        state = IssueState(True, one.closed_at, one.closed_as_fixed)
        try:
            if one.issue:
                home = watched if one.issue.in_watched_repo else issue_api
                state = issue_state(home, one.issue.number)
        except NotFound:
            state = IssueState(True, one.closed_at or now)
        except (Rejected, Unanswered):
            pass  # what was known stands
        told = one.closing_told and state.closed_at == one.closed_at
        yield replace(
            one, closed_at=state.closed_at, closed_as_fixed=state.closed_as_fixed, closing_told=told
        )


def read_offers(
    api: Api, watch: str, failures: Sequence[Failure], now: datetime, may_read: Callable[[], bool]
) -> tuple[Offer, ...]:
    """The open issues that name failing tests. People's text is searched, and never stored."""
    failing = (one for one in failures if one.status != "fixed")
    tests = {one.id: test for one in failing if (test := one.lead.symptom.test)}
    if not tests:
        return ()
    key, asked = f"offers:{api.repo}:{watch}", digest(sorted(tests))
    known = api.cache.get(key, _Offers)
    same = known if known and known.tests == asked else None
    if not (same and now - same.at < _LOOK_AGAIN_AFTER) and may_read():
        with suppress(Rejected, Unanswered):
            # The first page changes with any open issue, and costs no quota while none does.
            url = api.url("/issues", state="open", sort="updated", per_page=100)
            issues = api.get(url, lambda items: digest(_texts(items)), str)
            if same and same.issues == issues:
                known = replace(same, at=now)
            else:
                pages = islice(api.pages(url, _texts), MOST_PAGES)
                texts = sorted(text for page in pages for text in page.value)
                known = _Offers(now, asked, issues, tuple(offers_from(tests, texts)))
            api.cache.put(key, _Offers, known, _KEEP_OFFERS)
    return known.offers if known else ()


def _texts(items: Any) -> list[tuple[int, str]]:
    people = filter(_is_a_persons, items)
    return [(one["number"], f"{one['title']}\n{one.get('body') or ''}") for one in people]


def _is_a_persons(data: Any) -> bool:
    return not data.get("pull_request") and _MARKER not in (data.get("body") or "")
