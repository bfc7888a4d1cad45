"""Turns an issue's news into a notice for chat, so that chat follows the comments."""

from collections.abc import Callable

from bot.failures.evidence import Evidence
from bot.failures.records import Failure
from bot.health.records import State
from bot.health.status import Status
from bot.issues.assessment import Assessment
from bot.issues.records import Issue
from bot.notify.store import Notice
from bot.numbers.news import untold

NAMED = 3  # new failures or regressions in one notice


def notice_of(
    assessment: Assessment,
    known: Issue | None,
    issue: Issue | None,
    before: Status | None,
    status: Status,
    page_of: Callable[[str], str],
) -> Notice | None:
    """The notice for a pass that changed the issue from `known` to `issue`, if one is due.

    It is taken from the marker and not from the actions, so that a crash in between loses none.
    """
    if not issue or not issue.marker or not status.checked_at or issue.marker.news == "retried":
        return None
    if (
        known
        and known.marker
        and (known.number, known.marker.told) == (issue.number, issue.marker.told)
    ):
        return None
    read_before = before and before.read_at
    if not known and not status.actions and not (read_before and issue.is_open):
        return None  # old news, found with a new database
    reason, public = status.reason, assessment.public
    pages: tuple[str, ...] = ()
    if status.state is State.FAILING:
        new, names = _new_failures(public.evidence)
        reason += _listed("New", names)
        pages = tuple(filter(None, (page_of(one.id) for one in new[:NAMED])))
    if known and issue.marker.news == "changed":
        worse = untold(public.numbers, known.marker.open_regressions if known.marker else None)
        reason += _listed("Newly worse", [one.series.name for one in worse if one.series.name])
    key, news = f"{issue.url}:{issue.marker.told}", issue.marker.news
    at, state = status.checked_at, status.state.value
    return Notice(key, at, news, status.name, state, reason, issue.url, pages)


def _new_failures(evidence: Evidence) -> tuple[list[Failure], list[str]]:
    """The new failures, and what to name: their tests, and their causes if others failed before."""
    failing = [one for one in evidence.failures if one.lead.is_open and not one.lead.allowed]
    new = [one for one in failing if one.lead.status == "new" and not one.lead.quarantine]
    alone, symptoms = len(new) == len(failing), (one.lead.symptom for one in new)
    return new, [name for one in symptoms if (name := one.test or (not alone and one.cause))]


def _listed(heading: str, names: list[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return f". {heading}: {', '.join(names[:NAMED])}{more}" if names else ""
