"""The runs through which a watch's failures are followed, with their logs and test reports."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from bot.core.runs import RECENT_RUNS, Job, Run, RunRef, as_it_ran
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.failures.findings import MOST_LOGS
from bot.failures.job_results import JobResults
from bot.failures.junit import is_due, read_junit
from bot.failures.results import AttemptResults, results_of
from bot.failures.twins import without_shard_index
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.health.collect import RunCollector
from bot.health.endings import WITH_A_LOG
from bot.health.job_store import JobStore
from bot.health.jobs import spec_of
from bot.health.records import StoredRun
from bot.health.runs_to_read import MOST_RUNS_OPENED, SHOWN
from bot.health.store import RunStore
from bot.logs.collect import needs_reading
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport, RunReports
from bot.logs.store import LogStore

# Downloads a job's log and stores what it says. The last argument is what an earlier try gave.
ReadLog = Callable[[Run, Job, JobReport | None], JobReport]


class ResultReader:
    """Loads the runs from the store, and reads from GitHub what they lack when it is asked to."""

    def __init__(
        self,
        api: Api,
        database: Database,
        rules: Rules,
        collector: RunCollector,
        budget: Budget,
        read_log: ReadLog,
    ) -> None:
        self._api, self._rules = api, rules
        self._run_store, self._job_store = RunStore(database), JobStore(database)
        self._log_store = LogStore(database)
        self._collector, self._budget, self._fetch_log = collector, budget, read_log
        self._watch = collector.recent.snapshot.watch
        self._names: set[str] | None = None  # of the jobs worth loading; None for all
        self._logs: dict[int, JobReport] = {}
        self._junit: dict[tuple[int, int], RunReports] = {}
        self._tried: set[object] = set()  # nothing is fetched twice in one look
        self._made: dict[int, list[AttemptResults]] = {}
        self._runs: dict[int, Run] = {}  # those in hand, and others that a range has asked for
        self._floor = 0
        self.runs: list[Run] = []  # newest first
        self.has_older = False  # whether older runs are stored, within the bound
        self.retries_due_later = False

    def load(self, floor: int, failed_before: Collection[str]) -> None:
        """Takes in hand the recent runs whose jobs tell something, and all from `floor` on."""
        stored, watch, loaded = self._run_store, self._watch, self._collector.recent.with_jobs
        rows, self._floor = stored.window(watch.name, RECENT_RUNS, floor), floor
        self.has_older = bool(rows) and stored.has_before(watch.name, rows[-1].run.number)
        self.has_older &= len(rows) < MOST_RUNS_OPENED
        rows = [row for row in rows if self._tells_something(row)]
        if not (watch.jobs or watch.ignore_jobs or watch.must_run or watch.tests):
            latest = [job for run in loaded.values() for job in run.jobs or ()]
            names = self._job_store.names_that_failed([row.run for row in rows])
            names |= {*failed_before, *(j.name for j in latest if j.conclusion != "success")}
            shards = set(map(without_shard_index, names))
            names |= {job.name for job in latest if without_shard_index(job.name) in shards}
            if names != self._names:  # the runs in hand lack those jobs where they passed
                self._names, self._runs = names, {}
        self._take([row for row in rows if row.run.id not in self._runs])
        self.runs = [self._runs[row.run.id] for row in rows]

    def load_older(self) -> None:
        """Takes another stretch of older runs in hand."""
        rows = self._run_store.window(self._watch.name, RECENT_RUNS, self._floor)
        deeper = self._run_store.newest(self._watch.name, len(rows) + RECENT_RUNS)
        self.load(deeper[-1].run.number, self._names or ())

    def all(self) -> list[AttemptResults]:
        """Every attempt of the runs in hand, oldest first."""
        return [one for run in reversed(self.runs) for one in self.of(run.id)]

    def of(self, run_id: int) -> list[AttemptResults]:
        """The attempts of one run, oldest first."""
        if run_id not in self._made:
            run, snapshot = self._runs[run_id], self._collector.recent.snapshot
            self._made[run_id] = [
                results_of(one, run, snapshot, self._logs, self.junit(one), self._rules.fingerprint)
                for one in _attempts(run)
            ]
        return self._made[run_id]

    def junit(self, attempt: Run) -> RunReports | None:
        return self._junit.get((attempt.id, attempt.attempt))

    def job(self, at: RunRef, name: str) -> JobResults | None:
        """The job of that name in that attempt, if its run is stored."""
        if at.id not in self._runs:
            self._take(self._run_store.by_id(self._watch.name, [at.id]).values())
        attempts = self.of(at.id) if at.id in self._runs else ()
        return next((one.job(name) for one in attempts if one.at.attempt == at.attempt), None)

    def other_shards(self, name: str) -> list[tuple[RunRef, str]]:
        """The newest attempt with each of the jobs that differ from this one in a shard's index."""
        newest, shard = self.all()[-1], without_shard_index(name)
        return [(newest.at, job) for job in newest.jobs or () if without_shard_index(job) == shard]

    def read_job(self, at: RunRef, name: str, detail: Detail) -> bool:
        """Reads one job's log, even a green one. Returns whether it read anything."""
        self.job(at, name)
        read = self._open(at.id, detail)
        if (found := self.job(at, name)) and found.job.started and found.job.conclusion:
            read |= self._read_log(at.id, found.job, detail)
        return read

    def read_for_retries(self) -> bool:
        """Reads the recent green logs of the jobs that are seen, or told, to retry tests."""
        recent = [one for run in self.runs[:RECENT_RUNS] for one in self.of(run.id)]
        jobs = [(one.at, job) for one in recent for job in one.all_jobs()]
        retrying = {job.job.name for _, job in jobs if job.retries_tests}
        file = self._collector.recent.snapshot.file
        if file and any(spec.retries_tests for spec in file.jobs.values()):
            specs = ((job.job.name, spec_of(job.job, file)) for _, job in jobs)
            retrying |= {name for name, spec in specs if spec and spec.retries_tests}
        green = (
            (at, job.job.name)
            for at, job in jobs
            if job.job.name in retrying and job.job.conclusion == "success" and not job.junit
        )
        return bool(sum(self.read_job(at, name, Detail.PAST) for at, name in green))

    def reuses_runners(self, name: str) -> bool:
        """Whether a job has run twice on one runner, so that its runners are no throwaways."""
        jobs = (job for one in self.all() for job in (one.jobs or {}).get(name, ()))
        runners = list({one.job.id: one.job.runner for one in jobs if one.job.runner}.values())
        return len(set(runners)) < len(runners)

    def read(self, run_id: int, detail: Detail, names: Collection[str] | None = None) -> bool:
        """Reads a run's jobs, failed logs and reports. Returns whether it read anything.

        With `names`, only the logs of those jobs are read, unless reports need the others.
        """
        read = self._open(run_id, detail)
        for one in reversed(self.of(run_id) if run_id in self._runs else ()):
            # A job that it lacks may have had another name then.
            every = names is None or self._watch.tests or not all(map(one.job, names))
            for job in self.failed_jobs(one)[:MOST_LOGS]:
                if every or job.name in (names or ()):
                    read |= self._read_log(run_id, job, detail)
        if self._watch.tests and run_id in self._runs and self._has_its_logs(run_id):
            read |= self._read_junit(self._runs[run_id], detail)
        return read

    def read_one_log(self, attempt: Run) -> None:
        """Reads the first failed job's log whatever the budget, so that an issue has a cause."""
        for one in self.of(attempt.id) if attempt.id in self._runs else ():
            for job in self.failed_jobs(one)[:1] if one.at.attempt == attempt.attempt else ():
                self._read_log(attempt.id, job, None)

    @staticmethod
    def failed_jobs(one: AttemptResults) -> list[Job]:
        """The attempt's failed jobs that have a log, those that decide first."""
        failed = [job for job in one.all_jobs() if job.fault and job.fault.ending in WITH_A_LOG]
        return [job.job for job in sorted(failed, key=lambda job: job.allowed)]

    def _tells_something(self, row: StoredRun) -> bool:
        deciding = self._collector.recent.verdict.run
        if not row.result:  # it is live, though some of its jobs or an earlier attempt have ended
            live = self._collector.recent.with_jobs.get(row.run.id)
            return bool(
                (live and _has_begun_to_end(live)) or (deciding and deciding.id == row.run.id)
            )
        return bool(row.result.state) or (row.opened and row.result.detail != "outdated")

    def _take(self, rows: Iterable[StoredRun]) -> None:
        """Loads these runs' jobs and what has been read about them."""
        rows, loaded = list(rows), self._collector.recent.with_jobs
        bare = self._job_store.with_attempts([row.run for row in rows])
        opened = {row.run.id for row in rows if row.opened} - set(loaded)
        filled = self._job_store.with_jobs([run for run in bare if run.id in opened], self._names)
        self._runs |= {run.id: loaded.get(run.id, run) for run in (*bare, *filled)}
        ids = [row.run.id for row in rows]
        self._logs |= self._log_store.of_runs(ids)
        if self._watch.tests:
            self._junit |= self._log_store.test_reports(ids, digest(self._watch.tests))
        for run_id in ids:
            self._made.pop(run_id, None)

    def _open(self, run_id: int, detail: Detail) -> bool:
        run = self._runs.get(run_id)
        if not run or run.jobs is not None or not run.finished:
            return False
        if not self._collector.open([run], detail):
            return False
        self._collector.refresh()
        self._runs.pop(run_id)
        self.load(self._floor, self._names or ())
        if run_id not in self._runs:
            self._take(self._run_store.by_id(self._watch.name, [run_id]).values())
        return True

    def _read_log(self, run_id: int, job: Job, detail: Detail | None) -> bool:
        now, before = self._collector.recent.snapshot.now, self._logs.get(job.id)
        wanted = job.id not in self._tried and needs_reading(before, self._rules, now)
        if read := wanted and (not detail or self._allows(detail)):
            self._tried.add(job.id)
            run = self._runs[run_id]
            self._logs[job.id] = self._fetch_log(run, job, before)
            self._made.pop(run_id, None)
        report = self._logs.get(job.id)
        self.retries_due_later |= bool(report and report.download.again_at)
        return read

    def _read_junit(self, run: Run, detail: Detail) -> bool:
        options, now, read = self._watch.tests, self._collector.recent.snapshot.now, False
        attempts = _attempts(run)
        for attempt, following in zip(attempts, [*attempts[1:], None], strict=True):
            before, key = self.junit(attempt), (run.id, attempt.attempt)
            due = key not in self._tried and is_due(attempt, before, now)
            if options and due and attempt.jobs is not None and self._allows(detail):
                jobs = [as_it_ran(job, run) for job in attempt.jobs]
                until = following.started_at if following else None
                found = read_junit(
                    self._api,
                    attempt,
                    jobs,
                    self._logs,
                    options,
                    now,
                    before,
                    until,
                    self._reporting_jobs(),
                )
                self._log_store.put_test_reports(*key, digest(options), found)
                self._junit[key] = found
                read |= not before or replace(before, listed_at=now) != found
                self._tried.add(key)
                self._made.pop(run.id, None)
            self.retries_due_later |= bool(
                (kept := self._junit.get(key)) and (kept.download.again_at or kept.lacking)
            )
        return read

    def _reporting_jobs(self) -> set[str]:
        """The names of the jobs that have had a report in the last few runs."""
        attempts = (one for run in self.runs[:SHOWN] for one in _attempts(run))
        reports = ((one, self.junit(one)) for one in attempts)
        return {j.name for one, had in reports if had for j in one.jobs or () if j.id in had.by_job}

    def _has_its_logs(self, run_id: int) -> bool:
        """Reports are laid over the failed jobs' logs once, so they wait for those."""
        jobs = (job for one in self.of(run_id) for job in self.failed_jobs(one)[:MOST_LOGS])
        return all(job.id in self._logs and not self._logs[job.id].download.awaited for job in jobs)

    def _allows(self, detail: Detail) -> bool:
        return self._budget.allows(detail, self._api.credential.quota)


def _has_begun_to_end(attempt: Run) -> bool:
    return any(job.conclusion for job in attempt.jobs or ())


def _attempts(run: Run) -> list[Run]:
    """The run's attempts that have ended, or some of whose jobs have, oldest first."""
    return [
        attempt
        for attempt in (*run.earlier[::-1], run)
        if attempt.finished or _has_begun_to_end(attempt)
    ]
