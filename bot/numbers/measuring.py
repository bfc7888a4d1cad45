"""Reads the numbers of one run into the store, and notes what is still to be read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache

from bot.config.metrics import MetricSource
from bot.core.runs import Job, Run
from bot.github.budget import Detail
from bot.github.errors import Rejected, Unanswered
from bot.logs.collect import UPLOAD_TIME, after_failure
from bot.logs.reports import Download
from bot.logs.store import LogStore
from bot.numbers import values
from bot.numbers.evidence import RunEvidence
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import source_key, source_name
from bot.numbers.store import WHOLE_RUN, NumberStore

MOST_PROBLEMS = 5  # kept for one source in one run
RELIST_AFTER = (timedelta(hours=1), timedelta(hours=6), timedelta(days=1))


@dataclass(frozen=True)
class _Progress:
    """How far the jobs or the artifacts of a run's latest attempt have been read."""

    present: set[int] = field(default_factory=set)  # their ids
    again: Download = field(default_factory=Download)
    excused: set[str] = field(default_factory=set)  # as in ReadingRecord
    lists_all: bool = False  # whatever the run made is among them
    jobs: Sequence[Job] = ()  # of a red run whose artifacts are read


class RunMeasurer:
    """Serves one look at one watch. What it has read once, it does not download again."""

    def __init__(self, evidence: RunEvidence) -> None:
        self._evidence, self._store = evidence, NumberStore(evidence.database)
        self._watch, self._now = evidence.watch, evidence.now

    def measure(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> None:
        """Reads these sources in a run, and stores a record for each. Raises Postponed."""
        of_jobs = [one for one in sources if one.job]
        of_artifacts = [one for one in sources if one.artifact]
        for some, read in ((of_jobs, self._read_jobs), (of_artifacts, self._read_artifacts)):
            if some:
                progress = read(run, some, tries, detail)
                for source in some:
                    self._conclude(run, source, progress)

    def _read_jobs(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> _Progress:
        """Reads logs and durations."""
        jobs = self._evidence.jobs(run, detail)
        if jobs is None:
            return _Progress(again=self._after(Unanswered("no jobs"), tries, run))
        done, again = self._store.part_records(self._watch.name, run), Download()
        reports = LogStore(self._evidence.database).of_runs([run.id])
        namings = values.job_namings(run, jobs)
        for job in jobs:
            for placed in values.durations(job, namings[job.id], self._watch.metrics):
                values.store_reading(self._store, self._watch.name, run, placed)
            if any(
                (source_key(one), job.id) not in done for one in values.log_sources(job, sources)
            ):
                report = self._evidence.read_log(run, job, reports.get(job.id), detail)
                again = report.download if report.download.again_at else again
        excused = {namings[job.id].stable for job in jobs if job.conclusion != "success"}
        return _Progress({job.id for job in jobs}, again, excused, run.conclusion == "success")

    def _read_artifacts(
        self, run: Run, sources: Sequence[MetricSource], tries: Download, detail: Detail
    ) -> _Progress:
        self._evidence.spend(detail)
        api, again = self._evidence.api, Download()
        done = self._store.part_records(self._watch.name, run)
        known = cache(lambda: self._store.series(self._watch.name).values())
        try:
            listed = values.list_artifacts(api, run, sources, known)
        except (Rejected, Unanswered) as error:
            return _Progress(again=self._after(error, tries, run))
        for artifact, naming in listed:
            naming_it = values.artifact_sources(artifact, sources)
            if all((source_key(one), artifact.id) in done for one in naming_it):
                continue
            self._evidence.spend(detail)
            try:
                read = values.read_artifact(api, run, artifact, naming, self._watch.metrics, known)
                for placed in read:
                    values.store_reading(self._store, self._watch.name, run, placed)
            except (Rejected, Unanswered) as error:
                again = self._after(error, tries, run)
        lists_all = len(listed) < values.MOST_ARTIFACTS
        present = {artifact.id for artifact, _ in listed}
        if run.conclusion == "success":
            return _Progress(present, again, lists_all=lists_all)
        jobs = self._evidence.jobs(run, detail) or ()
        has_a_fault = any(job.conclusion != "success" for job in jobs)
        return _Progress(present, again, lists_all=lists_all and has_a_fault, jobs=jobs)

    def _conclude(self, run: Run, source: MetricSource, progress: _Progress) -> None:
        """Sums up the records of a source's jobs or artifacts in one for the whole run."""
        key, again, name = source_key(source), progress.again, self._watch.name
        records = self._store.part_records(name, run)
        parts = [
            one for (of, part), one in records.items() if of == key and part in progress.present
        ]
        problems = list(dict.fromkeys(problem for one in parts for problem in one.problems))
        if again.again_at:
            host = f"; allow {again.blocked_host}" if again.blocked_host else ""
            problems.insert(0, f"{source_name(source)} could not be fetched{host}")
        elif not parts:
            problems.append(f"{source_name(source)} is not in run {run.number}")
        read = {place for one in parts for place in one.read}
        earlier = records.get((key, WHOLE_RUN))
        age = self._now - run.updated_at if source.artifact else timedelta()
        if earlier and earlier.attempt == run.attempt and earlier.is_complete:
            age = earlier.age
        whole = ReadingRecord(
            count=sum(one.count for one in parts),
            problems=tuple(problems[:MOST_PROBLEMS]),
            attempt=run.attempt,
            download=again,
            relist_at=self._relist_at(run, key, read) if source.artifact else None,
            read=tuple(sorted(read)),
            excused=tuple(sorted({*progress.excused, *(p for one in parts for p in one.excused)})),
            is_complete=progress.lists_all and not again.again_at,
            age=age,
            green_jobs=tuple(job.name for job in progress.jobs if job.conclusion == "success"),
            other_jobs=tuple(job.name for job in progress.jobs if job.conclusion != "success"),
        )
        if earlier and replace(earlier, relist_at=whole.relist_at) == whole:
            self._store.put_relisting(name, run, key, whole)
        else:
            self._store.put_record(name, run, key, WHOLE_RUN, whole)

    def _relist_at(self, run: Run, key: str, read: set[str]) -> datetime | None:
        """When to list a run's artifacts again: once soon, and later too while one is lacking."""
        usual = self._store.places_before(self._watch.name, key, run.number)
        is_lacking = not read or not usual <= read
        times = (
            run.updated_at + age for age in (UPLOAD_TIME, *(RELIST_AFTER if is_lacking else ()))
        )
        return next((time for time in times if time > self._now), None)

    def _after(self, error: Rejected | Unanswered, tries: Download, run: Run) -> Download:
        return after_failure(error, tries, run.updated_at, self._now)
