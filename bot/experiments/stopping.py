"""Stops an experiment that can no longer tell anything, or cannot go on. This is pure."""

from collections.abc import Sequence
from datetime import timedelta

from bot.core.repos import Commit
from bot.experiments.kinds import KINDS
from bot.experiments.packages import packages_of
from bot.experiments.records import Experiment, Stop
from bot.experiments.targets import find_target, is_unread
from bot.issues.assessment import Assessment
from bot.render.reasons import Reason

LONGEST_EXPERIMENT = timedelta(days=30)
LONGEST_READING = timedelta(days=1)


def stopped_if_pointless(
    experiment: Experiment, commits: Sequence[Commit], assessment: Assessment
) -> Experiment:
    def given_up(code: str, **data: object) -> Experiment:
        return experiment.stopped(Stop.TROUBLE, Reason(code, data).words())

    if not experiment.is_running:
        return experiment
    snapshot, issue, sought = assessment.snapshot, assessment.tracker.issue, experiment.sought
    if not snapshot.workflow:
        return given_up("workflow_gone")
    kind, target = KINDS[experiment.kind], find_target(assessment, sought)
    unread = is_unread(assessment, sought)
    if kind.seeks and not (target.is_open or experiment.flaky if target else unread):
        findings = assessment.evidence.findings
        unseen = (job.name for one in findings if one.unread for job in one.jobs)
        if not (target or sought.is_number) and sought.job in unseen:
            return given_up("log_unread", job=sought.job)
        return experiment.stopped(Stop.FIXED)
    if issue and issue.closed_by_a_person and issue.ended_at > experiment.started_at:
        return experiment.stopped(Stop.CLOSED)
    way = kind.way(snapshot.watch, sought)
    if not way or way.branch != (experiment.ref if experiment.scratch else None):
        return given_up("config_changed", key=kind.section)
    if kind.searches_commits and not commits:
        return given_up("commits_gone")
    if packages_of(experiment, assessment) is None and not (
        unread or assessment.numbers.unfinished
    ):
        return given_up("packages_gone")
    if snapshot.now - experiment.started_at > LONGEST_EXPERIMENT:
        return given_up("took_too_long", days=LONGEST_EXPERIMENT.days)
    return experiment


def stopped_if_never_read(experiment: Experiment, assessment: Assessment) -> Experiment | None:
    """Stops one whose runs a poll could not read, if a database is still new long after them.

    What is read is kept in the database, so each poll that has lost it begins again.
    """
    last = experiment.trials[-1].at if experiment.trials else experiment.started_at
    if not experiment.is_running or (assessment.watched_since or last) - last < LONGEST_READING:
        return None
    return experiment.stopped(Stop.TROUBLE, Reason("never_read", {}).words()).revised()
