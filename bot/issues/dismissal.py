"""Whether a person's closing of a watch's issue still stands."""

from dataclasses import replace
from datetime import timedelta

from bot.health.records import State
from bot.issues.assessment import Assessment
from bot.issues.failure_news import failure_news
from bot.issues.quarantined import state_is_quarantined
from bot.issues.records import Issue
from bot.render.reasons import Hold

DISMISSED_FOR = timedelta(days=14)


def dismissal(assessment: Assessment, issue: Issue) -> Hold | None:
    """Closing it as "not planned" or "duplicate" silences what it had told, and nothing else."""
    if not issue.closed_by_a_person:
        return None
    verdict, closed = assessment.verdict, issue.ended_at
    if issue.dismissed and _has_untold_trouble(assessment, issue):
        return None
    if issue.dismissed and assessment.snapshot.now - closed < DISMISSED_FOR:
        if verdict.state is State.REGRESSED and assessment.tracker.open_regressions:
            # Its runs were green all along, so one more of them changes nothing.
            return Hold("regression_dismissed", {"days": DISMISSED_FOR.days})
        if not verdict.last_green or verdict.last_green.updated_at <= closed:
            return Hold("dismissed", {"days": DISMISSED_FOR.days})
    if not verdict.latest_at or verdict.latest_at <= closed:
        return Hold("closed")
    return None


def dismissal_elsewhere(assessment: Assessment) -> Hold | None:
    """A dismissal of another bot's issue for the watch stands as if the issue were this bot's."""
    issue = assessment.tracker.closed_elsewhere
    if not issue or not issue.dismissed:
        return None
    return dismissal(replace(assessment, tracker=replace(assessment.tracker, issue=issue)), issue)


def _has_untold_trouble(assessment: Assessment, issue: Issue) -> bool:
    """Whether a failure, a fall of a number, a wait or the kind of trouble is new."""
    marker, verdict, told = issue.marker, assessment.verdict, assessment.tracker.open_regressions
    assert marker
    falls = (one.falls[-1].first.number for one in assessment.numbers.regressions)
    has_fallen = any(not told or run > told.through for run in falls)
    if not marker.failures or not marker.failures.seen:
        # Under 0.3 a dismissal silenced all but a new fall, and an upgrade must reopen nothing.
        since = max(assessment.watched_since or assessment.snapshot.now, issue.ended_at)
        has_broken = any(leg.first.at > since for _, leg in failure_news(assessment).unmentioned)
        return has_broken or (has_fallen and bool(told) and verdict.state is State.REGRESSED)
    told_until = issue.ended_at - assessment.watch.queued_limit
    # A watch that is failing again may have only failures that the issue has told of.
    is_another_kind = verdict.state not in (marker.state, State.FAILING, State.REGRESSED)
    is_new = is_another_kind or any(wait.since > told_until for wait in verdict.waits)
    return (
        has_fallen
        or bool(failure_news(assessment).unmentioned)
        or (is_new and not state_is_quarantined(assessment))
    )
