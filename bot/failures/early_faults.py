"""Tells a fault that a step printed before its failed tests from the noise that it always prints.

One log cannot show which it is. It is a failure if it appeared while the tests were failing
already, if the green log before lacks it, or if the job failed by it alone just before or after.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.failures.job_results import JobResults
from bot.failures.records import Failure, Symptom
from bot.failures.results import AttemptResults
from bot.logs.complaints import has_line
from bot.logs.green_errors import was_absent
from bot.logs.records import Complaints


@dataclass
class _Past:
    """What one job's earlier attempts showed. The sets hold the keys of failures."""

    faults: set[str] = field(default_factory=set)
    noise: set[str] = field(default_factory=set)
    last_failures: set[str] = field(default_factory=set)
    said: Complaints | None = None  # beside its last failed tests, unless it has passed since
    failed_then: set[str] = field(default_factory=set)
    green: Complaints | None = None  # of the attempt before, if that passed its tests and was read

    def judged(self, job: JobResults) -> JobResults:
        """The job with those of its early faults that count."""
        if not job.fault and job.job.conclusion == "success":
            self.said, self.last_failures, self.green = None, set(), _tolerated(job)
        if not job.fault or not job.report or job.unread:
            return job
        printed = job.possible_faults
        self.faults |= printed.keys() & self.last_failures
        fresh = [
            key
            for key, symptom in printed.items()
            if key not in self.faults and key not in self.noise
            if self._is_new(job, symptom)
        ]
        self.faults.update(fresh[:1])  # the others tend to follow from the first
        self.noise |= printed.keys() - self.faults
        if counted := frozenset(printed.keys() & self.faults):
            job = replace(job, early_faults=counted)
        self.last_failures, self.green = set(job.failures), None
        if job.report and job.tests and job.tests.results.failed:
            self.said = None if job.report.log.unread else job.report.log.complaints
            self.failed_then = self.last_failures
        return job

    def _is_new(self, job: JobResults, symptom: Symptom) -> bool:
        """Whether the line would have been printed before, had its fault been there."""
        if self.green:
            return not symptom.hosts and was_absent(self.green, symptom.cause)
        # If other tests fail now, the script may only have got further.
        said = None if self.failed_then.isdisjoint(job.failures) else self.said
        return bool(said and not has_line(said, symptom.cause))


def _tolerated(job: JobResults) -> Complaints | None:
    """The errors in a green job's log, if that shows its tests and today's rules read it all."""
    report = job.report
    is_read = report and report.tests and report.rules == job.rules and not report.log.unread
    return report.log.complaints if report and is_read else None


@dataclass
class _Future:
    """What one job's later attempts showed."""

    faults: set[str] = field(default_factory=set)  # the keys of its next failures

    def judged(self, job: JobResults) -> JobResults:
        """The job with the early faults that went on until they were seen to be failures."""
        if job.job.conclusion == "success":
            self.faults = set()
        if not job.fault or not job.report or job.unread:
            return job
        if counted := frozenset((job.possible_faults.keys() & self.faults) - job.early_faults):
            job = replace(job, early_in_hindsight=counted)
        self.faults = set(job.failures)
        return job


def with_early_faults(
    attempts: Iterable[AttemptResults], stored: Sequence[Failure], start: int
) -> list[AttemptResults]:
    """The attempts, oldest first, with those faults counted. `start` is the first one's number."""
    pasts: dict[str, _Past] = defaultdict(_Past)
    for leg in (leg for failure in stored for leg in failure.legs):
        if leg.first.number <= start and (leg.is_open or leg.latest.number >= start):
            pasts[leg.job].faults.add(leg.key)
    futures: dict[str, _Future] = defaultdict(_Future)
    forward = [_judged(attempt, pasts) for attempt in attempts]
    return [_judged(attempt, futures) for attempt in reversed(forward)][::-1]


def _judged(attempt: AttemptResults, by: Mapping[str, _Past | _Future]) -> AttemptResults:
    jobs = {name: [*map(by[name].judged, its)] for name, its in (attempt.jobs or {}).items()}
    return replace(attempt, jobs=jobs) if jobs else attempt
