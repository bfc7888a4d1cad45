"""Turns an issue's news into a notice for chat, so that chat follows the comments."""

from bot.failures.evidence import Evidence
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
    if status.state is State.FAILING:
        reason += _new_failures(public.evidence)
    if known and issue.marker.news == "changed":
        worse = untold(public.numbers, known.marker.open_regressions if known.marker else None)
        reason += _listed("Newly worse", [one.series.name for one in worse if one.series.name])
    key, news = f"{issue.url}:{issue.marker.told}", issue.marker.news
    return Notice(key, status.checked_at, news, status.name, status.state.value, reason, issue.url)


def _new_failures(evidence: Evidence) -> str:
    """Lists the newly failing tests, and the new causes of a job that had failed before."""
    leads = [one.lead for one in evidence.failures if one.lead.is_open and not one.lead.allowed]
    new = [lead.symptom for lead in leads if lead.status == "new" and not lead.quarantine]
    alone = len(new) == len(leads)
    return _listed("New", [name for one in new if (name := one.test or (not alone and one.cause))])


def _listed(heading: str, names: list[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return f". {heading}: {', '.join(names[:NAMED])}{more}" if names else ""
