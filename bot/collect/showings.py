"""The runs through which a watch's failures are followed, with their logs and test reports."""

from collections.abc import Collection, Iterable

from bot.collect.budget import Budget, Detail
from bot.collect.junit import read_junit
from bot.collect.logs import needs_reading
from bot.collect.runs import RunCollector
from bot.collect.values import read_and_store_log
from bot.decide.findings import MOST_LOGS
from bot.decide.reading import MOST_RUNS_OPENED
from bot.decide.showing import WITH_A_LOG, JobShowing, Showing, as_it_ran, showing
from bot.diagnosis import Rules
from bot.github.api import Api
from bot.model.failures import Sighting
from bot.model.history import StoredRun
from bot.model.records import digest
from bot.model.reports import JobReport, RunReports
from bot.model.runs import Job, Run
from bot.model.watch import RECENT_RUNS
from bot.store import Store


class Showings:
    """Loads the runs from the store, and reads from GitHub what they lack when it is asked to."""

    def __init__(
        self, api: Api, store: Store, rules: Rules, collector: RunCollector, budget: Budget
    ) -> None:
        self._api, self._store, self._rules = api, store, rules
        self._collector, self._budget = collector, budget
        self._watch = collector.window.facts.watch
        self._names: set[str] | None = None  # of the jobs worth loading; None for all
        self._logs: dict[int, JobReport] = {}
        self._junit: dict[tuple[int, int], RunReports] = {}
        self._tried: set[object] = set()  # nothing is fetched twice in one look
        self._made: dict[int, list[Showing]] = {}
        self._runs: dict[int, Run] = {}  # those in hand, and others that a range has asked for
        self._floor = 0
        self.runs: list[Run] = []  # newest first
        self.has_older = False  # whether older runs are stored, within the bound
        self.retries_due_later = False

    def load(self, floor: int, failed_before: Collection[str]) -> None:
        """Takes in hand the recent runs with a result, and all from the number `floor` on."""
        stored, watch = self._store.runs, self._watch
        rows, self._floor = stored.window(watch.name, RECENT_RUNS, floor), floor
        self.has_older = bool(rows) and stored.has_before(watch.name, rows[-1].run.number)
        self.has_older &= len(rows) < MOST_RUNS_OPENED
        rows = [row for row in rows if self._tells_something(row)]
        if not (watch.jobs or watch.ignore_jobs or watch.must_run or watch.tests):
            unsettled = (
                job for run in self._collector.window.with_jobs.values() for job in run.jobs or ()
            )
            names = self._store.jobs.names_that_failed([row.run for row in rows])
            names |= {*failed_before, *(j.name for j in unsettled if j.conclusion != "success")}
            if names != self._names:  # the runs in hand lack those jobs where they passed
                self._names, self._runs = names, {}
        self._take([row for row in rows if row.run.id not in self._runs])
        self.runs = [self._runs[row.run.id] for row in rows]

    def load_older(self) -> None:
        """Takes another stretch of older runs in hand."""
        rows = self._store.runs.window(self._watch.name, RECENT_RUNS, self._floor)
        deeper = self._store.runs.newest(self._watch.name, len(rows) + RECENT_RUNS)
        self.load(deeper[-1].run.number, self._names or ())

    def all(self) -> list[Showing]:
        """Every attempt of the runs in hand, oldest first."""
        return [one for run in reversed(self.runs) for one in self.of(run.id)]

    def of(self, run_id: int) -> list[Showing]:
        """The finished attempts of one run, oldest first."""
        if run_id not in self._made:
            run, facts = self._runs[run_id], self._collector.window.facts
            self._made[run_id] = [
                showing(one, run, facts, self._logs, self.junit(one), self._rules.fingerprint)
                for one in _attempts(run)
            ]
        return self._made[run_id]

    def junit(self, attempt: Run) -> RunReports | None:
        return self._junit.get((attempt.id, attempt.attempt))

    def job(self, at: Sighting, name: str) -> JobShowing | None:
        """The job of that name in that attempt, if its run is stored."""
        if at.id not in self._runs:
            self._take(self._store.runs.by_id(self._watch.name, [at.id]).values())
        attempts = self.of(at.id) if at.id in self._runs else ()
        jobs = next((one.jobs for one in attempts if one.at.attempt == at.attempt), None)
        return next(iter((jobs or {}).get(name, ())), None)

    def job_with_log(self, at: Sighting, name: str, detail: Detail) -> JobShowing | None:
        """The same, after reading its run's jobs and its log if the budget allows."""
        self.job(at, name)
        self._open(at.id, detail)
        if (found := self.job(at, name)) and found.job.started:
            self._read_log(at.id, found.job, detail)
        return self.job(at, name)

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
            for job in self.failed_jobs(one)[:MOST_LOGS]:
                if names is None or job.name in names or self._watch.tests:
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
    def failed_jobs(one: Showing) -> list[Job]:
        """The attempt's failed jobs that have a log, those that decide first."""
        jobs = (job for namesakes in (one.jobs or {}).values() for job in namesakes)
        failed = [job for job in jobs if job.fault and job.fault.ending in WITH_A_LOG]
        return [job.job for job in sorted(failed, key=lambda job: job.allowed)]

    def _tells_something(self, row: StoredRun) -> bool:
        deciding = self._collector.window.verdict.run
        if not row.result:  # it is live, though an earlier attempt may have ended
            return bool(deciding and deciding.id == row.run.id)
        return bool(row.result.state) or (row.opened and row.result.detail != "outdated")

    def _take(self, rows: Iterable[StoredRun]) -> None:
        """Loads these runs' jobs and what has been read about them."""
        rows, loaded = list(rows), self._collector.window.with_jobs
        bare = self._store.jobs.with_attempts([row.run for row in rows])
        opened = {row.run.id for row in rows if row.opened} - set(loaded)
        filled = self._store.jobs.with_jobs([run for run in bare if run.id in opened], self._names)
        self._runs |= {run.id: loaded.get(run.id, run) for run in (*bare, *filled)}
        ids = [row.run.id for row in rows]
        self._logs |= self._store.diagnoses.of_runs(ids)
        if self._watch.tests:
            self._junit |= self._store.diagnoses.test_reports(ids, digest(self._watch.tests))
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
            self._take(self._store.runs.by_id(self._watch.name, [run_id]).values())
        return True

    def _read_log(self, run_id: int, job: Job, detail: Detail | None) -> bool:
        now, before = self._collector.window.facts.now, self._logs.get(job.id)
        wanted = job.id not in self._tried and needs_reading(before, self._rules, now)
        if read := wanted and (not detail or self._allows(detail)):
            self._tried.add(job.id)
            run = self._runs[run_id]
            self._logs[job.id] = read_and_store_log(
                self._api, self._store, self._watch, run, job, self._rules, now, before
            )
            self._made.pop(run_id, None)
        report = self._logs.get(job.id)
        self.retries_due_later |= bool(report and report.download.again_at)
        return read

    def _read_junit(self, run: Run, detail: Detail) -> bool:
        options, now, read = self._watch.tests, self._collector.window.facts.now, False
        attempts = _attempts(run)
        for attempt, following in zip(attempts, [*attempts[1:], None], strict=True):
            before, key = self.junit(attempt), (run.id, attempt.attempt)
            due = key not in self._tried and (not before or before.download.is_due(now))
            if options and due and attempt.jobs is not None and self._allows(detail):
                jobs = [as_it_ran(job, run) for job in attempt.jobs]
                until = following.started_at if following else None
                found = read_junit(
                    self._api, attempt, jobs, self._logs, options, now, before, until
                )
                self._store.diagnoses.put_test_reports(*key, digest(options), found)
                self._junit[key], read = found, True
                self._tried.add(key)
                self._made.pop(run.id, None)
            self.retries_due_later |= bool(
                key in self._junit and self._junit[key].download.again_at
            )
        return read

    def _has_its_logs(self, run_id: int) -> bool:
        """Reports are laid over the failed jobs' logs once, so they wait for those."""
        jobs = (job for one in self.of(run_id) for job in self.failed_jobs(one)[:MOST_LOGS])
        return all(job.id in self._logs and not self._logs[job.id].download.awaited for job in jobs)

    def _allows(self, detail: Detail) -> bool:
        return self._budget.allows(detail, self._api.credential.quota)


def _attempts(run: Run) -> list[Run]:
    """The run's finished attempts, oldest first."""
    return [attempt for attempt in (*run.earlier[::-1], run) if attempt.finished]
