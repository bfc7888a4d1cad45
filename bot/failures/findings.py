"""Groups the deciding run's failed jobs by their cause."""

from collections import defaultdict
from dataclasses import replace

from bot.core.runs import Job
from bot.failures.evidence import Finding
from bot.failures.results import AttemptResults, JobResults
from bot.health.endings import WITH_A_LOG

MOST_LOGS = 300  # of failed jobs in one attempt that are read; a matrix has at most 256 legs


def findings(showing: AttemptResults) -> tuple[Finding, ...]:
    """One for each cause, the commonest first. Each has the tests of all the jobs that share it."""
    by_cause = defaultdict(list)
    for namesakes in (showing.jobs or {}).values():
        for job in namesakes:
            if job.fault and not job.allowed:
                by_cause[job.diagnosis.signature or _unread(job)].append(job)
    found = [_finding(jobs) for jobs in by_cause.values()]
    if sum(bool(job.report) for jobs in by_cause.values() for job in jobs) >= MOST_LOGS:
        found = [replace(one, unread="jobs") if one.unread == "later" else one for one in found]
    return tuple(sorted(found, key=lambda one: (not one.diagnosis.signature, -len(one.jobs))))


def _finding(jobs: list[JobResults]) -> Finding:
    first = jobs[0]
    assert first.fault
    tests = dict.fromkeys(name for job in jobs for name in _failed_tests(job))
    return Finding(
        jobs=tuple(_with_failed_step_only(job.fault.job) for job in jobs if job.fault),
        ending=first.fault.ending,
        guessed=first.fault.guessed,
        diagnosis=replace(first.diagnosis, failed_tests=tuple(tests)),
        unread=_unread(first),
        blocked_host=first.report.download.blocked_host if first.report else "",
    )


def _failed_tests(job: JobResults) -> list[str]:
    if job.tests and job.tests.results.failed:
        return [test.name for test in job.tests.results.failed]
    return list(job.diagnosis.failed_tests)


def _unread(job: JobResults) -> str:
    if job.report:
        return job.report.log.unread
    return "later" if job.fault and job.fault.ending in WITH_A_LOG else ""


def _with_failed_step_only(job: Job) -> Job:
    failed = job.failed_step
    return replace(job, steps=tuple(step for step in job.steps if step.name == failed))
