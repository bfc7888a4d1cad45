"""Reads a run's jobs, logs and test reports, without entering it in any watch's history."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.runs import Job, Run, as_it_ran
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.failures.job_results import JobResults
from bot.failures.junit import is_due, read_junit
from bot.failures.reader import ResultReader
from bot.failures.results import AttemptResults, results_of
from bot.failures.twins import without_shard_index
from bot.github import commits, runs
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.errors import Rejected
from bot.github.spare_reads import SpareReads
from bot.health.job_store import JobStore
from bot.health.records import Ending, JobEnding
from bot.health.snapshot import Snapshot
from bot.health.store import RunStore
from bot.logs.collect import needs_reading, read_job
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport, RunReports
from bot.logs.store import LogStore

OF_THE_SOURCE = ("compile", "link", "lint")  # kinds of cause that no other job can bring about
MOST_LOGS = 50  # of one run, in a pass. A fork decides how many jobs its run has


@dataclass
class RunReader:
    """Takes what the watch has stored of a run, and reads the rest from GitHub.

    A pass gives it a `budget`, and it then keeps what it reads in the cache. A command gives none.
    """

    api: Api
    database: Database
    rules: Rules
    snapshot: Snapshot
    budget: Budget | None = None

    @cached_property
    def reads(self) -> SpareReads:
        prefix = f"pulls:{self.snapshot.repository.id}"
        return SpareReads(self.api, self.budget, Detail.PAST, prefix)

    def opened(self, run: Run) -> Run:
        """The run with its jobs and its earlier attempts."""
        if run.jobs is not None and len(run.earlier) >= min(run.attempt - 1, 1):
            return run
        row = RunStore(self.database).by_id(self.snapshot.watch.name, [run.id]).get(run.id)
        if row and row.opened and run.finished and row.run.progress == run.progress:
            jobs = JobStore(self.database)
            return jobs.with_jobs(jobs.with_attempts([row.run]))[0]
        return self.reads.once(
            f"run:{run.id}:{digest(run.progress)}",
            Run,
            lambda kept: not kept.finished or kept.provisional,
            lambda _: runs.with_jobs(self.api, runs.with_earlier_attempts(self.api, run)),
        )

    def results(
        self, attempt: Run, latest: Run, names: Collection[str] | None = None
    ) -> AttemptResults:
        """What an attempt of the opened run `latest` shows.

        With `names`, only those jobs' logs and their shards' are read, unless reports need all.
        """
        snapshot, rules = self.snapshot, self.rules.fingerprint
        logs = LogStore(self.database).of_runs([attempt.id])
        unread = results_of(attempt, latest, snapshot, {}, None, rules)
        failed = ResultReader.failed_jobs(unread)
        failed += [job.job for job in unread.all_jobs() if _follows_a_failure(job)]
        if names is not None and not snapshot.watch.tests:
            shards = set(map(without_shard_index, names))
            failed = [job for job in failed if without_shard_index(job.name) in shards]
        for job in failed[: MOST_LOGS if self.budget else None]:
            if needs_reading(logs.get(job.id), self.rules, snapshot.now):
                logs[job.id] = self.log(job)
        junit = self.junit(attempt, latest, logs) if failed else None
        found = results_of(attempt, latest, snapshot, logs, junit, rules)
        jobs = {name: list(map(_with_its_own_fault, js)) for name, js in (found.jobs or {}).items()}
        return replace(found, jobs=jobs)

    def log(self, job: Job) -> JobReport:
        now = self.snapshot.now
        return self.reads.once(
            f"log:{job.id}",
            JobReport,
            lambda kept: needs_reading(kept, self.rules, now),
            lambda before: read_job(self.api, job, self.rules, now, before),
        )

    def junit(self, attempt: Run, latest: Run, logs: dict[int, JobReport]) -> RunReports | None:
        """The attempt's test reports, if the watch says where they are."""
        options, now = self.snapshot.watch.tests, self.snapshot.now
        if not options:
            return None
        stored = LogStore(self.database).test_reports([attempt.id], digest(options))
        if (found := stored.get((attempt.id, attempt.attempt))) and not is_due(attempt, found, now):
            return found
        jobs = [as_it_ran(job, latest) for job in attempt.jobs or ()]
        later = (one for one in (latest, *latest.earlier) if one.attempt > attempt.attempt)
        until = min((one.started_at for one in later), default=None)
        return self.reads.once(
            f"reports:{attempt.id}:{attempt.attempt}:{digest(options)}",
            RunReports,
            lambda kept: is_due(attempt, kept, now),
            lambda before: read_junit(self.api, attempt, jobs, logs, options, now, before, until),
        )

    def changed_files(self, base: str, tip: str) -> tuple[str, ...]:
        """The files that `tip` has changed since `base`. Empty if GitHub does not name them all."""

        def read(_: object) -> tuple[str, ...]:
            try:
                found = commits.compare(self.api, base, tip, 1)
            except Rejected:  # the token may not read commits
                return ()
            return found.files if found and not found.files_cut else ()

        return self.reads.once(f"files:{base}:{tip}", tuple[str, ...], lambda _: False, read)


def _follows_a_failure(job: JobResults) -> bool:
    """Whether it failed after a job that it needs, as one with `if: always()` can."""
    return not job.fault and job.job.conclusion == "failure"


def _with_its_own_fault(job: JobResults) -> JobResults:
    """Such a job mostly sums up the others. Where it tests or compiles, its failure counts."""
    if not _follows_a_failure(job):
        return job
    own = replace(job, fault=JobEnding(job.job, Ending.FAILED))
    has_failed_tests = own.tests and own.tests.results.failed
    return own if has_failed_tests or own.diagnosis.kind in OF_THE_SOURCE else job
