"""Gets the jobs and logs of a watch's runs, from the store or as far as the budget allows."""

from bot.core.runs import RECENT_RUNS, Job, Run, as_it_ran
from bot.database.connection import Database
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.health.collect import RunCollector
from bot.health.job_store import JobStore
from bot.health.store import RunStore
from bot.logs.diagnosis.rules import Rules
from bot.logs.records import Environment
from bot.logs.reports import JobReport
from bot.logs.store import LogStore
from bot.numbers.values import read_and_store_log


class Postponed(Exception):
    """The budget allows no more reading in this pass."""


class RunEvidence:
    """Serves one look at one watch."""

    def __init__(
        self, api: Api, database: Database, rules: Rules, collector: RunCollector, budget: Budget
    ) -> None:
        self.api, self.database = api, database
        self.watch, self.now = collector.recent.snapshot.watch, collector.recent.snapshot.now
        self.awaits_a_log = False  # an environment was asked for that a later pass may have
        self._rules, self._collector, self._budget = rules, collector, budget
        self._runs, self._jobs = RunStore(database), JobStore(database)

    def spend(self, detail: Detail) -> None:
        """Raises Postponed unless the budget allows one more request."""
        if not self._budget.allows(detail, self.api.credential.quota):
            raise Postponed

    def stored_run(self, run_id: int) -> Run | None:
        row = self._runs.by_id(self.watch.name, [run_id]).get(run_id)
        return row.run if row else None

    def jobs(self, run: Run, detail: Detail) -> list[Job] | None:
        """The run's jobs, or None if GitHub does not give them yet. Raises Postponed."""
        if not self._is_opened(run):
            self.spend(detail)
            self._collector.open([run], detail)
            self._collector.refresh()
            if not self._is_opened(run):
                return None
        [whole] = self._jobs.with_jobs(self._jobs.with_attempts([run]))
        return [as_it_ran(job, whole) for job in whole.jobs or ()]

    def skipped_jobs(self, run_id: int) -> set[str] | None:
        """The names of a run's skipped jobs, or None if its jobs cannot be had now."""
        try:
            run = self.stored_run(run_id)
            jobs = self.jobs(run, Detail.PRESENT) if run else None
        except Postponed:
            return None
        return None if jobs is None else {job.name for job in jobs if job.conclusion == "skipped"}

    def read_log(self, run: Run, job: Job, report: JobReport | None, detail: Detail) -> JobReport:
        """Reads a log and stores its numbers, unless `report` says to wait. Raises Postponed."""
        if report and report.download.again_at and not report.download.is_due(self.now):
            return report
        self.spend(detail)
        api, database = self.api, self.database
        return read_and_store_log(
            api, database, self.watch, run, job, self._rules, self.now, report
        )

    def environment(self, run_id: int, job: Job) -> Environment | None:
        """The packages and the machine that a job's log shows, if it can be read."""
        report, run = LogStore(self.database).of_runs([run_id]).get(job.id), self.stored_run(run_id)
        try:
            if run and (not report or report.download.again_at):
                report = self.read_log(run, job, report, Detail.PRESENT)
        except Postponed:
            return None
        self.awaits_a_log |= bool(report and report.download.awaited)
        return report.log.environment if report and not report.log.unread else None

    def reuses_runners(self, name: str, until: int) -> bool:
        """Whether a job ran twice on one runner up to that run, so that a name means a machine."""
        rows = [row for row in self._runs.since(self.watch.name) if row.run.number <= until]
        runs = self._jobs.with_jobs([row.run for row in rows[:RECENT_RUNS] if row.opened])
        jobs = (job for run in runs for job in run.jobs or () if job.name == name)
        runners = [job.runner for job in jobs if job.runner]
        return len(set(runners)) < len(runners)

    def _is_opened(self, run: Run) -> bool:
        return any(row.opened for row in self._runs.by_id(self.watch.name, [run.id]).values())
