"""What one run of the branch shows of one failure of a pull request."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from bot.changes.records import Link, Symptoms
from bot.changes.touched import ChangedFiles, is_document
from bot.failures.job_results import JobResults
from bot.failures.occurrences import Occurrence
from bot.failures.records import WHOLE_RUN, Mark
from bot.failures.results import AttemptResults
from bot.failures.twins import without_shard_index
from bot.logs.tests.names import steady_form
from bot.pulls.likeness import Likeness, compare


class Shown(Enum):
    SAME = auto()  # it failed in that job, with that error
    ALIKE = auto()  # it failed, and the logs leave open whether in the same way
    OTHER = auto()  # it failed with another error
    PASSED = auto()
    LACKED = auto()  # the job names all its tests, and has no such test
    SKIPPED = auto()  # the job ran, and skipped the test
    UNREAD = auto()  # the job failed, and its log does not tell how
    NOTHING = auto()  # the test or its job did not run


_BY_LIKENESS = {
    Likeness.SAME: Shown.SAME,
    Likeness.DOUBTFUL: Shown.ALIKE,
    Likeness.OTHER: Shown.OTHER,
}


@dataclass(frozen=True)
class OwnFailure:
    """A failure in one job of a pull request's run."""

    run: AttemptResults
    job: str
    key: str
    found: Occurrence
    tries: int = 1  # in how many attempts of the run that job has failed

    def shown_by(self, attempt: AttemptResults) -> Shown:
        """What that attempt of a run on the branch shows of it, in the same job."""
        if self.job == WHOLE_RUN:  # GitHub does not say why a run could not start
            started = Shown.PASSED if attempt.jobs else Shown.NOTHING
            return Shown.ALIKE if attempt.could_not_start else started
        shown = {self._in_job(job) for job in (attempt.jobs or {}).get(self.job, ())}
        if len(shown) > 1:  # jobs that share a name cannot be told apart
            return Shown.ALIKE if shown & {Shown.SAME, Shown.ALIKE} else Shown.NOTHING
        found = shown.pop() if shown else Shown.NOTHING
        if found in (Shown.PASSED, Shown.LACKED) and self._is_in_another_shard(attempt):
            return Shown.ALIKE
        return found

    def jobs_with_it(self, attempt: AttemptResults) -> list[str]:
        """The names of the attempt's jobs in which it fails with the same error."""
        failed = (job for job in attempt.all_jobs() if job.fault)
        return [job.job.name for job in failed if self._in_job(job) is Shown.SAME]

    def is_test_in(self, files: Iterable[str]) -> bool:
        """Whether it is a test whose file is one of these."""
        touched = ChangedFiles(files).pointed_to(Symptoms(tests=(self.found.test or "",)))
        return any(one.link is Link.TEST_FILE for some in touched for one in some)

    @property
    def is_of_code(self) -> bool:
        """Whether no document can have caused it. One can fail a linter, or hold a doctest."""
        if test := self.found.test:
            return not is_document(test.partition("::")[0])
        return self.found.symptom.kind in ("compile", "link")

    def _in_job(self, job: JobResults) -> Shown:
        symptom = self.found.symptom
        if (theirs := self._counterpart(job)) and theirs.mark is Mark.FAILED:
            return _BY_LIKENESS[compare(self.found, theirs)]
        if self.key in job.possible_faults:
            return Shown.ALIKE
        mark = job.mark(self.key, symptom)
        if mark in (Mark.PASSED, Mark.RETRIED):
            return Shown.PASSED
        if mark in (Mark.UNREAD, Mark.UNKNOWN):
            return Shown.UNREAD
        if mark is Mark.ABSENT:
            return Shown.LACKED if job.lacks(self.key) else Shown.SKIPPED
        in_that_step = job.fault and job.symptom.cause and job.symptom.step == symptom.step
        return Shown.OTHER if in_that_step and not symptom.test else Shown.NOTHING

    def _counterpart(self, job: JobResults) -> Occurrence | None:
        """The job's failure of that test, whose name may hold an address or a temporary path."""
        if self.key in job.failures or self._form == self.key or job.names_as_passed(self.key):
            return job.failures.get(self.key)
        if not self.found.test:
            return None
        ours, theirs = (
            each.failures_by_form.get(self._form, [])
            for each in (self.run.job(self.job) or job, job)
        )
        return theirs[0] if len(theirs) >= len(ours) and theirs else None

    def _is_in_another_shard(self, attempt: AttemptResults) -> bool:
        """Whether it fails in a job that differs in a number, and from which it may have moved."""
        own, shards = attempt.job(self.job), without_shard_index(self.job)
        if not self.found.test or (own and own.names_as_passed(self.key)):
            return False
        others = (name for name in self.jobs_with_it(attempt) if name != self.job)
        jobs = (self.run.job(name) for name in others if without_shard_index(name) == shards)
        return any(not job or self.key not in job.failures for job in jobs)

    @cached_property
    def _form(self) -> str:
        return steady_form(self.key)
