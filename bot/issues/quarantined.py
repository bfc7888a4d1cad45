"""Whether a watch's trouble lies in quarantined failures and jobs alone."""

from collections.abc import Iterator
from datetime import timedelta

from bot.decisions.subjects import subjects_of
from bot.failures.records import REPORTS_LISTED_WITHIN, UNEXPLAINED, WHOLE_RUN, Leg, Mark
from bot.health.jobs import decides, root_faults
from bot.health.records import State
from bot.health.silence import silence
from bot.health.verdict import live_runs
from bot.issues.assessment import Assessment

WAIT_FOR_LOGS = timedelta(days=1)


def state_is_quarantined(assessment: Assessment) -> bool:
    """Whether the watch is `failing` or `stuck` only for what is quarantined, or also flaky."""
    verdict, in_force = assessment.verdict, assessment.in_force
    if not in_force.notes:
        return False
    if verdict.state is State.STUCK:
        parked = map(in_force.quarantine, subjects_of((), verdict.waits))
        # A wait outranks silence and a hang, so a parked job would hide those.
        hides_more = silence(assessment.snapshot, verdict) or hanging_jobs(assessment)
        return bool(verdict.waits) and all(parked) and not hides_more
    failed = _failed_in_the_deciding_run(assessment)
    return (
        verdict.state is State.FAILING
        and _names_every_failed_job(assessment)
        and any(leg.quarantine for leg in failed)
        and not any(leg.calls_for_an_issue for leg in failed)
    )


def hanging_jobs(assessment: Assessment) -> list[str]:
    """The jobs that have run for too long, in the live runs or in the deciding one."""
    snapshot, verdict = assessment.snapshot, assessment.verdict
    runs = [*live_runs(snapshot, verdict), *filter(None, [verdict.run])]
    jobs = (job for run in runs for job in run.jobs or () if decides(snapshot.watch, job))
    unended = (job for job in jobs if job.started and job.conclusion in (None, "cancelled"))
    now, limit = snapshot.now, snapshot.watch.running_limit
    return sorted({j.name for j in unended if (j.completed_at or now) - j.started_at > limit})


def only_quarantined_are_left(assessment: Assessment) -> bool:
    """Whether nothing else is wrong with the watch either."""
    return (
        state_is_quarantined(assessment)
        and _names_every_failed_job(assessment)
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
    others = [leg for leg in _legs(assessment) if leg.calls_for_an_issue]
    if assessment.evidence.awaited and now - run.updated_at < WAIT_FOR_LOGS:
        return all(leg.key == UNEXPLAINED for leg in others)
    # Without its report, a job whose log names no tests seems to fail in a new way.
    hidden = {
        (leg.job, leg.symptom.step) for leg in _legs(assessment) if leg.quarantine and not leg.ran
    }
    is_early = bool(assessment.watch.tests) and now - run.updated_at < REPORTS_LISTED_WITHIN
    causes = {(leg.job, leg.symptom.step) for leg in others if not leg.is_test}
    return is_early and len(causes) == len(others) > 0 and causes <= hidden


def _is_left(leg: Leg, assessment: Assessment) -> bool:
    """What the issue was closed for is unexplained once its log and the database are gone."""
    marker = assessment.tracker.marker
    closed_in = marker.run.number if marker and marker.run and marker.news == "quarantined" else 0
    return leg.calls_for_an_issue and (leg.key != UNEXPLAINED or leg.latest.number > closed_in)


def _names_every_failed_job(assessment: Assessment) -> bool:
    """Whether it is known what failed in each of the deciding run's failed jobs."""
    deciding, file = assessment.verdict.deciding, assessment.snapshot.file
    if not deciding:
        return True
    jobs = {fault.job.name for fault in root_faults(deciding.endings, file)}
    jobs -= {wait.job.name for wait in deciding.waits}
    jobs = jobs or ({WHOLE_RUN} if deciding.state is State.FAILING else set())
    return jobs <= {leg.job for leg in _failed_in_the_deciding_run(assessment)}


def _failed_in_the_deciding_run(assessment: Assessment) -> list[Leg]:
    run = assessment.verdict.run
    place = (run.number, run.attempt) if run else (0, 0)
    return [leg for leg in _legs(assessment) if leg.latest.place >= place]


def _legs(assessment: Assessment) -> Iterator[Leg]:
    return (leg for failure in assessment.evidence.failures for leg in failure.legs)
