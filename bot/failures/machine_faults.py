"""Keeps a fault of the machine one failure, or many, while its size hovers around ten tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.failures.errors import MANY_TESTS, error_signature, machine_fault
from bot.failures.job_results import JobResults
from bot.failures.records import Failure
from bot.failures.results import AttemptResults

HOVERING = range(MANY_TESTS // 2, MANY_TESTS * 2)

Groupings = dict[str, dict[str, bool]]  # by job and error, whether the tests are one failure


def steadily_grouped(
    attempts: Sequence[AttemptResults], stored: Sequence[Failure]
) -> Iterator[AttemptResults]:
    """The attempts, with each such fault grouped as it was in the one before."""
    groupings = _before(attempts[0].at.number, stored)
    for attempt in attempts:
        jobs = {
            name: [_regrouped(job, groupings) for job in namesakes]
            for name, namesakes in (attempt.jobs or {}).items()
        }
        yield replace(attempt, jobs=jobs) if jobs else attempt


def _regrouped(job: JobResults, groupings: Groupings) -> JobResults:
    before, faults = groupings[job.job.name], job.machine_faults
    kept = {e: before[e] for e, count in faults.items() if e in before and count in HOVERING}
    if job.tests or not job.fault:  # a broken build ends nothing
        groupings[job.job.name] = {e: count >= MANY_TESTS for e, count in faults.items()} | kept
    return replace(job, groupings=kept) if kept else job


def _before(number: int, stored: Sequence[Failure]) -> Groupings:
    """How the faults were grouped that began before that run, and lasted into it."""
    groupings: Groupings = defaultdict(dict)
    for leg in (leg for failure in stored for leg in failure.legs):
        lasted = leg.first.number < number and (leg.is_open or leg.latest.number >= number)
        if lasted and (leg.symptom.tests_lost or machine_fault(leg.symptom.cause)):
            error = error_signature(leg.symptom.cause, leg.symptom.hosts)
            groupings[leg.job][error] = bool(leg.symptom.tests_lost)
    return groupings
