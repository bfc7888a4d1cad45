"""Reads the numbers of a watch's recent runs into the store, as far as the budget allows."""

from collections.abc import Sequence

from bot.config.metrics import MetricSource
from bot.core.runs import Job, Run, as_it_ran
from bot.database.connection import Database
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.errors import Rejected, Unanswered
from bot.health.collect import RunCollector
from bot.health.job_store import JobStore
from bot.health.store import RunStore
from bot.logs.collect import UPLOAD_TIME, after_failure
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import Download
from bot.logs.store import LogStore
from bot.numbers import values
from bot.numbers.records import Measured, source_key, source_name
from bot.numbers.store import WHOLE_RUN, NumberStore

MOST_PROBLEMS = 5  # kept for one source in one run

# The ids of the latest attempt's jobs or artifacts, and when to try again, if anything has to be.
Progress = tuple[set[int], Download]


class Postponed(Exception):
    """The budget allows no more reading in this pass."""


class RunMeasurer:
    """Serves one look at one watch. What it has read once, it does not download again."""

    def __init__(
        self, api: Api, database: Database, rules: Rules, collector: RunCollector, budget: Budget
    ) -> None:
        self._api, self._database, self._rules = api, database, rules
        self._collector, self._budget = collector, budget
        self._watch, self._now = collector.recent.snapshot.watch, collector.recent.snapshot.now

    def measure(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> None:
        """Reads these sources in a run, and stores a record for each. Raises Postponed."""
        of_jobs = [one for one in sources if one.job]
        of_artifacts = [one for one in sources if one.artifact]
        for some, read in ((of_jobs, self._read_jobs), (of_artifacts, self._read_artifacts)):
            if some:
                self._conclude(run, some, *read(run, some, tries, detail))

    def _read_jobs(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> Progress:
        """Reads logs and durations."""
        jobs = self._jobs_of(run, detail)
        if jobs is None:
            return set(), after_failure(Unanswered("no jobs"), tries, run.updated_at, self._now)
        done, reports, again = (
            self._parts(run),
            LogStore(self._database).of_runs([run.id]),
            Download(),
        )
        for job in jobs:
            for found in values.durations(job, sources):
                values.store_found(NumberStore(self._database), self._watch.name, run, found)
            if all((source_key(one), job.id) in done for one in values.log_sources(job, sources)):
                continue
            report = reports.get(job.id)
            if not report or not report.download.again_at or report.download.is_due(self._now):
                self._spend(detail)
                report = values.read_and_store_log(
                    self._api, self._database, self._watch, run, job, self._rules, self._now, report
                )
            again = report.download if report.download.again_at else again
        return {job.id for job in jobs}, again

    def _jobs_of(self, run: Run, detail: Detail) -> list[Job] | None:
        """The run's jobs, or None if GitHub does not give them or they may yet change."""
        database, name = self._database, self._watch.name
        if not any(one.opened for one in RunStore(database).by_id(name, [run.id]).values()):
            self._spend(detail)
            self._collector.open([run], detail)
            self._collector.refresh()
            if not any(one.opened for one in RunStore(database).by_id(name, [run.id]).values()):
                return None
        [whole] = JobStore(database).with_jobs(JobStore(database).with_attempts([run]))
        return [as_it_ran(job, whole) for job in whole.jobs or ()]

    def _read_artifacts(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> Progress:
        self._spend(detail)
        done, again = self._parts(run), Download()
        try:
            listed = values.matching_artifacts(self._api, run, sources)
        except (Rejected, Unanswered) as error:
            return set(), after_failure(error, tries, run.updated_at, self._now)
        for artifact in listed:
            lacking = [one for one in sources if (source_key(one), artifact.id) not in done]
            if not values.artifact_sources(artifact, lacking):
                continue
            self._spend(detail)
            try:
                for found in values.read_artifact(self._api, run, artifact, lacking):
                    values.store_found(NumberStore(self._database), self._watch.name, run, found)
            except (Rejected, Unanswered) as error:
                again = after_failure(error, tries, run.updated_at, self._now)
        return {artifact.id for artifact in listed}, again

    def _conclude(
        self, run: Run, sources: Sequence[MetricSource], present: set[int], again: Download
    ) -> None:
        parts = self._parts(run)
        for source in sources:
            key = source_key(source)
            read = [one for (of, part), one in parts.items() if of == key and part in present]
            problems = list(dict.fromkeys(problem for one in read for problem in one.problems))
            if again.again_at:
                host = f"; allow {again.blocked_host}" if again.blocked_host else ""
                problems.insert(0, f"{source_name(source)} could not be fetched{host}")
            elif not read:
                problems.append(f"{source_name(source)} is not in run {run.number}")
            count = sum(one.count for one in read)
            listed_by = run.updated_at + UPLOAD_TIME
            relist_at = (
                listed_by if source.artifact and not read and self._now < listed_by else None
            )
            whole = Measured(count, tuple(problems[:MOST_PROBLEMS]), run.attempt, again, relist_at)
            NumberStore(self._database).put_reading(self._watch.name, run, key, WHOLE_RUN, whole)

    def _parts(self, run: Run) -> dict[tuple[str, int], Measured]:
        stored = NumberStore(self._database).readings(self._watch.name, run.number, run.number)
        return {(source, part): one for (id_, source, part), one in stored.items() if id_ == run.id}

    def _spend(self, detail: Detail) -> None:
        if not self._budget.allows(detail, self._api.credential.quota):
            raise Postponed
