"""Whether a watch's trouble lies in quarantined failures and jobs alone.

A quarantine must hide nothing that it was not made for. So wherever it is not known what failed,
the answer is no.
"""

from collections.abc import Iterator
from datetime import timedelta

from bot.decisions.subjects import subjects_of
from bot.failures.records import REPORTS_LISTED_WITHIN, UNEXPLAINED, WHOLE_RUN, Leg, Mark
from bot.health.jobs import decides, root_faults
from bot.health.records import State
from bot.health.silence import silence
from bot.health.verdict import live_runs
from bot.issues.assessment import Assessment

LOGS_AWAITED_FOR = timedelta(days=1)  # before an issue reopens for what may be quarantined


def state_is_quarantined(assessment: Assessment) -> bool:
    """Whether the watch is `failing` or `stuck` only for what is quarantined, or also flaky."""
    state = assessment.verdict.state
    if not assessment.in_force.notes:
        return False
    if state is State.STUCK:
        return _only_quarantined_jobs_wait(assessment)
    return state is State.FAILING and _only_quarantined_legs_failed(assessment)


def only_quarantined_are_left(assessment: Assessment) -> bool:
    """Whether its state is quarantined, and no number or older failure calls for an issue."""
    return (
        state_is_quarantined(assessment)
        and _knows_all_that_failed(assessment)
        and not assessment.numbers.regressions
        and not any(_is_left(leg, assessment) for leg in _legs(assessment))
    )


def others_have_passed(assessment: Assessment, runs: int) -> bool:
    """Whether all that is not quarantined has been well in that many of the latest runs."""
    others = (leg for leg in _legs(assessment) if not leg.quarantine and not leg.allowed)
    return not any(Mark.FAILED in leg.marks[-runs:] for leg in others)


def may_be_quarantined(assessment: Assessment) -> bool:
    """Whether a log or report that is still to come may show that all is quarantined."""
    run, issue, now = assessment.verdict.run, assessment.tracker.issue, assessment.snapshot.now
    if not (run and issue and issue.keeps_a_quarantine(now)):
        return False
    age, legs = now - run.updated_at, list(_legs(assessment))
    others = [leg for leg in legs if leg.calls_for_an_issue]
    if assessment.evidence.awaited and age < LOGS_AWAITED_FOR:
        return all(leg.key == UNEXPLAINED for leg in others)
    if not (others and assessment.watch.tests and age < REPORTS_LISTED_WITHIN):
        return False
    # Until its report is listed, a step whose log names no tests seems to fail in a new way.
    steps = {(leg.job, leg.symptom.step) for leg in legs if leg.quarantine and not leg.ran}
    return all(not leg.is_test and (leg.job, leg.symptom.step) in steps for leg in others)


def hanging_jobs(assessment: Assessment) -> list[str]:
    """The jobs that have run for too long, in the live runs or in the deciding one."""
    snapshot, verdict = assessment.snapshot, assessment.verdict
    runs = [*live_runs(snapshot, verdict), *filter(None, [verdict.run])]
    jobs = (job for run in runs for job in run.jobs or () if decides(snapshot.watch, job))
    unended = (job for job in jobs if job.started and job.conclusion in (None, "cancelled"))
    now, limit = snapshot.now, snapshot.watch.running_limit
    return sorted({j.name for j in unended if (j.completed_at or now) - j.started_at > limit})


def _only_quarantined_jobs_wait(assessment: Assessment) -> bool:
    verdict = assessment.verdict
    quarantines = [assessment.in_force.quarantine(one) for one in subjects_of((), verdict.waits)]
    # A wait outranks silence and a hang in the verdict, so a quarantined one would hide those.
    hides_more = silence(assessment.snapshot, verdict) or hanging_jobs(assessment)
    return bool(quarantines) and all(quarantines) and not hides_more


def _only_quarantined_legs_failed(assessment: Assessment) -> bool:
    failed = _failed_in_the_deciding_run(assessment)
    return (
        _knows_all_that_failed(assessment)
        and any(leg.quarantine for leg in failed)
        and not any(leg.calls_for_an_issue for leg in failed)
    )


def _is_left(leg: Leg, assessment: Assessment) -> bool:
    """Whether the leg calls for an issue, and is not what the issue was closed for.

    Once the database is lost and the logs have expired, the quarantined failures of the run that
    closed the issue look like unexplained ones.
    """
    marker = assessment.tracker.marker
    closed_in = marker.run.number if marker and marker.run and marker.news == "quarantined" else 0
    return leg.calls_for_an_issue and (leg.key != UNEXPLAINED or leg.latest.number > closed_in)


def _knows_all_that_failed(assessment: Assessment) -> bool:
    """Whether each of the deciding run's failed jobs has named all its failures."""
    deciding, file = assessment.verdict.deciding, assessment.snapshot.file
    if not deciding:
        return True
    if any(finding.has_unnamed_failures for finding in assessment.evidence.findings):
        return False
    jobs = {fault.job.name for fault in root_faults(deciding.endings, file)}
    jobs -= {wait.job.name for wait in deciding.waits}
    if not jobs and deciding.state is State.FAILING:
        jobs = {WHOLE_RUN}
    return jobs <= {leg.job for leg in _failed_in_the_deciding_run(assessment)}


def _failed_in_the_deciding_run(assessment: Assessment) -> list[Leg]:
    """The legs that failed in that run, or in a later one that has no result yet."""
    run = assessment.verdict.run
    place = (run.number, run.attempt) if run else (0, 0)
    return [leg for leg in _legs(assessment) if leg.latest.place >= place]


def _legs(assessment: Assessment) -> Iterator[Leg]:
    return (leg for failure in assessment.evidence.failures for leg in failure.legs)
