"""Whether a watch's trouble lies in quarantined failures and jobs alone."""

from collections.abc import Iterator
from datetime import timedelta

from bot.decisions.subjects import subjects_of
from bot.failures.records import UNEXPLAINED, WHOLE_RUN, Leg, Mark
from bot.health.jobs import root_faults
from bot.health.records import State
from bot.health.silence import silence
from bot.issues.assessment import Assessment

WAIT_FOR_LOGS = timedelta(days=1)


def state_is_quarantined(assessment: Assessment) -> bool:
    """Whether the watch is `failing` or `stuck` only for what is quarantined, or also flaky."""
    verdict, in_force = assessment.verdict, assessment.in_force
    if not in_force.notes:
        return False
    if verdict.state is State.STUCK:
        parked = map(in_force.quarantine, subjects_of((), verdict.waits))
        # `stuck` outranks `missed`, so a parked job would hide that nothing runs at all.
        return bool(verdict.waits) and all(parked) and not silence(assessment.snapshot, verdict)
    failed = _failed_in_the_deciding_run(assessment)
    return (
        verdict.state is State.FAILING
        and _names_every_failed_job(assessment)
        and any(leg.quarantine for leg in failed)
        and not any(leg.calls_for_an_issue for leg in failed)
    )


def only_quarantined_are_left(assessment: Assessment) -> bool:
    """Whether nothing else is wrong with the watch either."""
    return (
        state_is_quarantined(assessment)
        and _names_every_failed_job(assessment)
        and not assessment.numbers.regressions
        and not any(leg.calls_for_an_issue for leg in _legs(assessment))
    )


def others_have_passed(assessment: Assessment, runs: int) -> bool:
    """Whether all that is not quarantined has been well in that many of the latest runs."""
    others = (leg for leg in _legs(assessment) if not leg.quarantine and not leg.allowed)
    return not any(Mark.FAILED in leg.marks[-runs:] for leg in others)


def may_be_quarantined(assessment: Assessment) -> bool:
    """Whether logs that have yet to be read may show that only quarantined failures are left."""
    run, now = assessment.verdict.run, assessment.snapshot.now
    is_recent = bool(run and now - run.updated_at < WAIT_FOR_LOGS)
    issue = assessment.tracker.issue
    has_a_quarantine = bool(issue and issue.keeps_a_quarantine(now))
    sure = (leg for leg in _legs(assessment) if leg.calls_for_an_issue and leg.key != UNEXPLAINED)
    return assessment.evidence.awaited and is_recent and has_a_quarantine and not any(sure)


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
