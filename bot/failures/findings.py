"""Groups a run's failed jobs by their cause."""

from collections import defaultdict
from dataclasses import replace

from bot.core.runs import Job
from bot.failures.evidence import Finding
from bot.failures.job_results import JobResults
from bot.failures.records import Leg
from bot.failures.results import AttemptResults
from bot.health.endings import WITH_A_LOG
from bot.logs.records import Cause

MOST_LOGS = 300  # of failed jobs in one attempt that are read; a matrix has at most 256 legs


def findings(attempt: AttemptResults, lead: Leg | None = None) -> tuple[Finding, ...]:
    """One for each cause, the lead's and then the commonest."""
    by_cause = defaultdict(list)
    for job in sorted(attempt.all_jobs(), key=lambda job: not lead or job.job.name != lead.job):
        if job.fault and not job.allowed:
            by_cause[job.diagnosis.signature or _unread(job)].append(job)
    found = [_finding(jobs) for jobs in by_cause.values()]
    if sum(bool(job.report) for jobs in by_cause.values() for job in jobs) >= MOST_LOGS:
        found = [replace(one, unread="jobs") if one.unread == "later" else one for one in found]
    if lead and lead.ran and found and found[0].jobs[0].name == lead.job:
        return (_about(found[0], lead), *sorted(found[1:], key=_commonest_first))
    return tuple(sorted(found, key=_commonest_first))


def _commonest_first(finding: Finding) -> tuple[bool, int]:
    return not finding.diagnosis.signature, -len(finding.jobs)


def _about(finding: Finding, lead: Leg) -> Finding:
    """The finding with the leading test's error, where the log's cause is another test's."""
    found, error = finding.diagnosis, lead.symptom.cause
    if not (lead.is_test and error and found.cause) or error in found.cause.text:
        return finding
    if len(found.failed_tests) < 2:
        return finding
    excerpt = found.excerpt if error in found.excerpt else ""
    narrowed = replace(
        found, cause=Cause(0, error), kind=lead.symptom.kind, context=(), excerpt=excerpt
    )
    return replace(finding, diagnosis=narrowed)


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
        has_unnamed_failures=any(job.has_unnamed_failures for job in jobs),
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
