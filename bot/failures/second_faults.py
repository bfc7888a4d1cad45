"""Tells a second fault, which a step printed beside its cause or its failed tests, from noise.

One log cannot show which it is. Any line is a failure if the job failed by it just before or after.
One before failed tests is also a failure if the log before, be it red or green, lacks it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.failures.job_results import JobResults
from bot.failures.records import UNEXPLAINED, Failure, Symptom
from bot.failures.results import AttemptResults
from bot.logs.complaints import has_line
from bot.logs.green_errors import was_absent
from bot.logs.records import Complaints

Causes = dict[str, Symptom]  # by the keys that they have as failures


@dataclass
class _Past:
    """What one job's earlier attempts showed. The sets hold the keys of failures."""

    tolerated: list[Complaints]  # what its green logs complain of
    faults: set[str] = field(default_factory=set)
    noise: set[str] = field(default_factory=set)
    causes: Causes = field(default_factory=dict)  # its failures that are no tests, since it passed
    said: Complaints | None = None  # beside its last failed tests, unless it has passed since
    failed_then: set[str] = field(default_factory=set)
    green: Complaints | None = None  # of the attempt before, if that passed its tests and was read

    def judged(self, job: JobResults) -> JobResults:
        """The job with those of its second faults that count."""
        if not job.fault and job.job.conclusion == "success":
            self.said, self.causes, self.green = None, {}, _tolerated(job)
        if not job.fault or not job.report or job.unread:
            return job
        printed = job.possible_faults
        self.faults |= printed.keys() & self.causes.keys()
        fresh = [
            key
            for key, symptom in printed.items()
            if key not in self.faults and key not in self.noise
            if self._is_new(job, symptom)
        ]
        self.faults.update(fresh[:1])  # the others tend to follow from the first
        self.noise |= printed.keys() - self.faults
        counted = {key: printed[key] for key in printed.keys() & self.faults}
        if counted := counted | _still_printed(self.causes, job):
            job = replace(job, second_faults=counted)
        self.causes, self.green = self.causes | _causes_of(job, self.tolerated), None
        if job.report and job.tests and job.tests.results.failed:
            self.said = None if job.report.log.unread else job.report.log.complaints
            self.failed_then = set(job.failures)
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

    tolerated: list[Complaints]
    causes: Causes = field(default_factory=dict)  # its next failures that are no tests

    def judged(self, job: JobResults) -> JobResults:
        """The job with the second faults that went on until they were seen to be failures."""
        if job.job.conclusion == "success":
            self.causes = {}
        if not job.fault or not job.report or job.unread:
            return job
        if counted := _still_printed(self.causes, job):
            job = replace(job, faults_in_hindsight=counted)
        self.causes = _causes_of(job, self.tolerated)
        return job


def _causes_of(job: JobResults, tolerated: Sequence[Complaints]) -> Causes:
    """Its failures that are no tests, less the lines that it also prints when it passes."""
    causes = (
        (key, one.symptom) for key, one in job.failures.items() if key.startswith(UNEXPLAINED)
    )
    return {key: one for key, one in causes if not any(has_line(g, one.cause) for g in tolerated)}


def _still_printed(causes: Causes, job: JobResults) -> Causes:
    """Those causes of a neighbouring attempt that the job printed, but does not name."""
    return job.printed({key: one for key, one in causes.items() if key not in job.failures})


def with_second_faults(
    attempts: Sequence[AttemptResults], stored: Sequence[Failure], start: int
) -> list[AttemptResults]:
    """The attempts, oldest first, with those faults counted. `start` is the first one's number."""
    tolerated: dict[str, list[Complaints]] = {
        name: [] for one in attempts for name in one.jobs or ()
    }
    for job in (job for attempt in attempts for job in attempt.all_jobs()):
        if job.report and job.job.conclusion == "success":
            tolerated[job.job.name].append(job.report.log.complaints)
    pasts = {name: _Past(said) for name, said in tolerated.items()}
    futures = {name: _Future(said) for name, said in tolerated.items()}
    legs = [leg for failure in stored for leg in failure.legs if leg.job in pasts]
    together = Counter((leg.job, leg.latest.id) for leg in legs)
    for leg in legs:
        if leg.first.number <= start and (leg.is_open or leg.latest.number >= start):
            pasts[leg.job].faults.add(leg.key)
            # A job's only cause was no second fault, and today's rules may choose another line.
            if not leg.is_test and together[leg.job, leg.latest.id] > 1:
                pasts[leg.job].causes[leg.key] = leg.symptom
    forward = [_judged(attempt, pasts) for attempt in attempts]
    return [_judged(attempt, futures) for attempt in reversed(forward)][::-1]


def _judged(attempt: AttemptResults, by: Mapping[str, _Past | _Future]) -> AttemptResults:
    jobs = {name: [*map(by[name].judged, its)] for name, its in (attempt.jobs or {}).items()}
    return replace(attempt, jobs=jobs) if jobs else attempt
