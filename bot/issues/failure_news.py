"""Holds a watch's failures against its issue's marker, and notes them there."""

from dataclasses import replace
from datetime import timedelta

from bot.failures.news import FailureNews, owners_of
from bot.failures.records import Told
from bot.health.records import State
from bot.issues.assessment import Assessment
from bot.issues.records import Marker

WAIT_FOR_LOGS = timedelta(hours=2)  # so that one run makes one comment, even when quota is short


def failure_news(assessment: Assessment) -> FailureNews:
    """What the watch's issue has yet to tell of its failures."""
    run, marker, snapshot = assessment.verdict.run, assessment.tracker.marker, assessment.snapshot
    newer = (one for one in snapshot.runs if not run or one.number >= run.number)
    ends = [one.updated_at for one in newer if one.finished]
    ends += [
        job.completed_at for one in snapshot.runs for job in one.jobs or () if job.completed_at
    ]
    return FailureNews(
        assessment.evidence,
        _told(assessment),
        deciding=(run.number, run.attempt) if run else (0, 0),
        may_wait=any(snapshot.now - end < WAIT_FOR_LOGS for end in ends),
        has_told_a_cause=bool(marker and marker.causes),
    )


def with_failures(
    news: FailureNews, assessment: Assessment, marker: Marker, old: Marker, *, opening: bool
) -> Marker:
    """The marker of an unhealthy watch, with its failures noted and their owners."""
    failing = assessment.verdict.state is State.FAILING
    # No comment tells of these failures, so their owners are mentioned in the body.
    silent = news.calling_for_an_issue if opening else news.found_late
    owners = dict.fromkeys((*marker.owners, *owners_of(silent, assessment.watch)))
    told = news.noted(afresh=opening or old.state != marker.state)
    if not failing or (old.reopened and not old.state):
        told = replace(told, reopened_by_a_flake=failing and news.is_only_flaky)
    return replace(marker, owners=tuple(owners), failures=told)


def _told(assessment: Assessment) -> Told:
    """What the marker says. One from an earlier release has told all up to its deciding run."""
    marker, runs = assessment.tracker.marker, assessment.snapshot.runs
    if not marker:
        return Told(seen=(0, 0))
    told, last = marker.failures or Told(), marker.run
    if last and runs and not last.is_of_workflow(runs[0]):  # the numbers do not compare
        return Told(digests=told.digests, seen=(0, 0), flaky=told.flaky)
    if last and not told.seen and (not marker.failures or marker.state != State.FAILING):
        return replace(told, through=(last.number, last.attempt))
    return told
