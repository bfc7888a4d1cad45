"""Reads the logs, reports and numbers of a run that the watch's history leaves out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from bot.config.metrics import MetricSource
from bot.core.runs import Job, Run, as_it_ran
from bot.core.serialization import digest
from bot.experiments.judging import answer_by_tests, was_there
from bot.experiments.records import Answer
from bot.experiments.targets import Target, answer_by_level
from bot.failures.junit import is_due, read_junit
from bot.failures.records import Mark
from bot.failures.results import AttemptResults, results_of
from bot.github import runs
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.spare_reads import SpareReads
from bot.health.endings import WITH_A_LOG, job_endings
from bot.health.jobs import decides
from bot.issues.assessment import Assessment
from bot.logs.collect import UPLOAD_TIME, needs_reading, read_job
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport, RunReports
from bot.numbers.identity import values_by_series
from bot.numbers.records import Series, source_key
from bot.numbers.values import read_run
from bot.render.reasons import Reason

MOST_OTHER_LOGS = 3  # of failed jobs that may have blocked the sought one, or had its test
WAIT_FOR_A_LOG = timedelta(hours=1)


class NotYet(Exception):
    """A log or an artifact of a run that has ended cannot be read yet."""

    def __init__(self) -> None:
        super().__init__("a log of its run cannot be read yet")


class LogUnread(Exception):
    """An experiment's result would rest on a log that the bot has given up on."""

    def __init__(self, job: str) -> None:
        super().__init__(Reason("log_unread", {"job": job}).words())


def require_logs(results: AttemptResults, names: Collection[str]) -> None:
    """Raises LogUnread if one of these jobs ran to its end, and its log was not read whole."""
    for one in filter(None, map(results.job, names)):
        if one.report and one.report.log.unread and one.job.conclusion in ("success", "failure"):
            raise LogUnread(one.job.name)


@dataclass(frozen=True)
class RunReader:
    """Serves one look at a watch, and downloads each log once.

    With a `budget` it stops with NoSpareQuota when that is spent, and the next pass goes on.
    """

    assessment: Assessment
    api: Api
    rules: Rules
    budget: Budget | None = None

    @cached_property
    def _reads(self) -> SpareReads:
        prefix = f"trials:{self.assessment.snapshot.repository.id}"
        return SpareReads(self.api, self.budget, Detail.PRESENT, prefix)

    def run(self, run_id: int | None) -> Run | None:
        """A run that has ended, with its jobs and earlier attempts."""
        run = runs.run(self.api, run_id) if run_id else None
        return self.opened(run) if run and run.finished else None

    def opened(self, run: Run) -> Run:
        return runs.with_earlier_attempts(self.api, runs.with_jobs(self.api, run))

    def wait_for(self, run: Run) -> None:
        """Raises NotYet while what a run lacks may still come. After that it counts as unread."""
        if self.assessment.snapshot.now - run.updated_at < WAIT_FOR_A_LOG:
            raise NotYet

    def whole(self, run: Run, trial: Run | None = None) -> AttemptResults:
        """Reads every job that decides the watch's state. Raises NotYet.

        An older run's logs are awaited for as long as those of the `trial` that it is held against.
        """
        watch = self.assessment.watch
        results = self.results(run, {job.name for job in run.jobs or () if decides(watch, job)})
        if any(job.unread is Mark.UNREAD or job.junit_awaited for job in results.all_jobs()):
            self.wait_for(run)
        if any(job.report and job.report.download.again_at for job in results.all_jobs()):
            self.wait_for(trial or run)
        return results

    def answer(self, run: Run, target: Target, *, retry_is_bad: bool) -> Answer:
        """What the run says of a failure or a number. Raises NotYet."""
        if (series := target.series) and (levels := target.sought.levels):
            value = self.values(run, {series.id: series}).get(series.id)
            return Answer.NO_ANSWER if value is None else answer_by_level(value, *levels)
        results = self.results(run, [target.job], MOST_OTHER_LOGS)
        if not (answer := answer_by_tests(target, results, flaky=retry_is_bad)):
            self.wait_for(run)
            return Answer.NO_ANSWER
        if answer is Answer.ABSENT and target.good and (good := self.run(target.good.id)):
            before = self.results(good, [target.job], MOST_OTHER_LOGS)
            return Answer.NO_ANSWER if was_there(target, results, before) else answer
        return answer

    def results(
        self, run: Run, names: Collection[str], most_others: int | None = None
    ) -> AttemptResults:
        """Reads the failed jobs, and the named ones even if green: they may have skipped a test."""
        snapshot = self.assessment.snapshot
        jobs = [as_it_ran(job, run) for job in run.jobs or ()]
        named = [job for job in jobs if job.name in names and job.started]
        # GitHub calls a job cancelled when it runs out of time, too.
        red = {e.job.name for e in job_endings(run, snapshot.file) if e.ending in WITH_A_LOG}
        others = [job for job in jobs if job.name in red and job not in named]
        logs = {job.id: self._log(job) for job in (*named, *others[:most_others])}
        if any(logs[job.id].download.again_at for job in named):
            self.wait_for(run)
        junit = self._junit(run, jobs, logs)
        return results_of(run, run, snapshot, logs, junit, self.rules.fingerprint)

    def values(self, run: Run, wanted: Mapping[str, Series]) -> dict[str, float]:
        """The run's value for each of these series that it has, by their ids. Raises NotYet."""
        watch = self.assessment.watch
        keys = {series.source for series in wanted.values()}
        sources = [one for one in watch.metrics if source_key(one) in keys]
        if not sources:
            return {}
        return self._reads.once(
            f"values:{run.id}:{digest(run.progress, sources, sorted(wanted))}",
            dict[str, float],
            lambda _: False,
            lambda _: self._read_values(run, sources, wanted),
        )

    def _log(self, job: Job) -> JobReport:
        now = self.assessment.snapshot.now
        return self._reads.once(
            f"log:{job.id}",
            JobReport,
            # A person may ask again because GitHub now serves a log that was missing.
            lambda kept: kept.log.unread == "missing" or needs_reading(kept, self.rules, now),
            lambda before: read_job(self.api, job, self.rules, now, before),
        )

    def _junit(self, run: Run, jobs: list[Job], logs: dict[int, JobReport]) -> RunReports | None:
        """The run's test reports. They are laid over the logs, so they are kept beside those."""
        options, now = self.assessment.watch.tests, self.assessment.snapshot.now
        if not options:
            return None
        read = sorted(job for job, report in logs.items() if not report.download.again_at)
        return self._reads.once(
            f"reports:{run.id}:{run.attempt}:{digest(options, read)}",
            RunReports,
            lambda kept: is_due(run, kept, now),
            lambda before: read_junit(self.api, run, jobs, logs, options, now, before),
        )

    def _read_values(
        self, run: Run, sources: list[MetricSource], wanted: Mapping[str, Series]
    ) -> dict[str, float]:
        now = self.assessment.snapshot.now
        run = replace(run, jobs=tuple(as_it_ran(job, run) for job in run.jobs or ()))
        values: dict[str, float] = {}
        unread: set[str] = set()
        for found in read_run(self.api, run, sources, self.rules, now, wanted.values):
            read = values_by_series(found, wanted)
            values |= {one.id: value for one, value in read.items() if one.id in wanted}
            unread |= {found.place} if found.reading.problems else set()
        lacking = {one.place for one in wanted.values() if one.id not in values}
        if lacking & unread and now - run.updated_at < UPLOAD_TIME:
            raise NotYet
        return values
