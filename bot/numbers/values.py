"""Reads the values of one run from its logs, artifacts and jobs, and stores them as points."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, cast

from bot.config.metrics import MetricSource
from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import Artifact, Job, Run, as_it_ran
from bot.database.connection import Database
from bot.github import artifacts
from bot.github.api import Api
from bot.github.errors import NotFound
from bot.health.job_store import JobStore
from bot.health.store import RunStore
from bot.logs.collect import read_job
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport
from bot.logs.store import LogStore
from bot.numbers import readers
from bot.numbers.identity import candidate_ids, totals_by_series, values_by_series
from bot.numbers.readers.names import RunMarks, namings
from bot.numbers.readings import Naming, PlacedReading, Reading, ReadingRecord
from bot.numbers.records import Series, source_key
from bot.numbers.store import NumberStore

MOST_SERIES = 50_000  # of one watch
MOST_ARTIFACTS = 300  # of one run; a matrix has at most 256 legs

KnownSeries = Callable[[], Iterable[Series]]  # called only if a name holds the run's number
SourceReadings = list[tuple[MetricSource, Reading]]


def read_run(
    api: Api,
    run: Run,
    sources: Sequence[MetricSource],
    rules: Rules,
    now: datetime,
    known: KnownSeries = tuple,
) -> Iterator[PlacedReading]:
    """Every value of a run whose jobs are loaded. Nothing is stored. Raises GitHubError."""
    named = job_namings(run, run.jobs or ())
    for job in run.jobs or ():
        yield from durations(job, named[job.id], sources)
        if log_sources(job, sources):
            report, readings = _read_log(api, run, job, sources, rules, now, None)
            readings = readings or _unreadable(job, sources, report)
            yield from _of_job(job, named[job.id], sources, readings)
    for artifact, naming in list_artifacts(api, run, sources, known):
        yield from read_artifact(api, run, artifact, naming, sources, known)


def read_and_store_log(
    api: Api,
    database: Database,
    watch: Watch,
    run: Run,
    job: Job,
    rules: Rules,
    now: datetime,
    before: JobReport | None,
) -> JobReport:
    """Downloads a job's log once for its cause, its tests and its numbers, and stores them."""
    report, readings = _read_log(api, run, job, watch.metrics, rules, now, before)
    LogStore(database).put(run.id, job.id, report)
    latest = RunStore(database).by_id(watch.name, [run.id]).get(run.id) if readings else None
    if latest and latest.run.attempt == run.attempt:  # an earlier attempt replaces no point
        [whole] = JobStore(database).with_jobs(JobStore(database).with_attempts([latest.run]))
        jobs = {one.id: one for one in (as_it_ran(listed, whole) for listed in whole.jobs or ())}
        naming = job_namings(run, list((jobs | {job.id: job}).values()))[job.id]
        for placed in _of_job(job, naming, watch.metrics, readings):
            store_reading(NumberStore(database), watch.name, run, placed)
    return report


def job_namings(run: Run, jobs: Sequence[Job]) -> dict[int, Naming]:
    """The names of a run's jobs, by id. Their runners' labels tell jobs of one name apart."""
    kinds = Counter(name for name, _ in {(job.name, job.labels) for job in jobs})
    names = [
        f"{job.name} on {' '.join(job.labels)}" if kinds[job.name] > 1 else job.name for job in jobs
    ]
    named = namings(names, replace(RunMarks.of(run), words=()), last_inherits=True)
    return {job.id: naming for job, naming in zip(jobs, named, strict=True)}


def log_sources(job: Job, sources: Sequence[MetricSource]) -> list[MetricSource]:
    """The sources whose numbers are in this job's log."""
    ran = job.started and job.status == "completed" and job.conclusion != "skipped"
    return [one for one in _job_sources(job, sources) if ran and not one.duration]


def artifact_sources(artifact: Artifact, sources: Sequence[MetricSource]) -> list[MetricSource]:
    return [one for one in sources if one.artifact and matches(artifact.name, [one.artifact])]


def durations(job: Job, naming: Naming, sources: Sequence[MetricSource]) -> list[PlacedReading]:
    timed = (one for one in _job_sources(job, sources) if one.duration)
    return _of_job(job, naming, sources, [(one, readers.read_duration(job, one)) for one in timed])


def list_artifacts(
    api: Api, run: Run, sources: Sequence[MetricSource], known: KnownSeries
) -> list[tuple[Artifact, Naming]]:
    """The run's artifacts that any source names. With no such source it costs no request."""
    globs = [one.artifact for one in sources if one.artifact]
    listed = artifacts.latest(artifacts.of_run(api, run.id)) if globs else []
    marks = RunMarks.of(run, lambda: {one.place for one in known()})
    named = namings([one.name for one in listed], marks, last_inherits=True, nameless="artifact")
    pairs = zip(listed, named, strict=True)
    return [pair for pair in pairs if matches(pair[0].name, globs)][:MOST_ARTIFACTS]


def read_artifact(
    api: Api,
    run: Run,
    artifact: Artifact,
    naming: Naming,
    sources: Sequence[MetricSource],
    known: KnownSeries,
) -> list[PlacedReading]:
    """Downloads an artifact once for all the sources that name it. Raises GitHubError."""
    ours = tuple(artifact_sources(artifact, sources))
    marks = RunMarks.of(run, lambda: {one.file for one in known() if one.place == naming.shown})
    try:
        with artifacts.download(api, artifact) as file:
            readings = [
                readers.read_artifact(cast(BinaryIO, file), artifact.name, source, marks)
                for source in ours
            ]
    except artifacts.TooLarge as error:
        readings = [Reading(problems=(str(error),), is_whole=False)] * len(ours)
    except NotFound:
        gone = f"the artifact {artifact.name} has expired or was deleted"
        readings = [Reading(problems=(gone,), is_whole=False)] * len(ours)
    return [
        PlacedReading(source, artifact.id, naming, reading, ours)
        for source, reading in zip(ours, readings, strict=True)
    ]


def store_reading(store: NumberStore, watch: str, run: Run, placed: PlacedReading) -> None:
    """Stores the values as points, and notes that this part of the run has been read."""
    reading, place = placed.reading, (placed.naming.stable,)
    known = store.series(watch, candidate_ids(placed))
    points, problems = values_by_series(placed, known), reading.problems
    if any(one.id not in known for one in points):  # it may be stored under another `name`
        known |= store.series_at(watch, placed.naming.stable)
        points = values_by_series(placed, known)
    if unfit := len(reading.values) - len(points):
        problems += (f"{unfit} values changed to a unit of another kind",)
    if reading.totals:
        regressed = {one.series.id for one in store.get(watch).regressions}
        points |= totals_by_series(placed, known, regressed)
    new = sum(one.id not in known for one in points)
    if new and store.count_series(watch) + new > MOST_SERIES:
        points = {one: value for one, value in points.items() if one.id in known}
        problems += (f"a watch keeps at most {MOST_SERIES} series; choose some with `only`",)
    store.put_series(watch, [one for one in points if one != known.get(one.id)])
    store.put_points(watch, run, {one.id: value for one, value in points.items()})
    read, excused = (place, ()) if reading.is_whole else ((), place)
    record = ReadingRecord(len(points), problems, run.attempt, read=read, excused=excused)
    store.put_record(watch, run, source_key(placed.source), placed.part, record)


def _read_log(
    api: Api,
    run: Run,
    job: Job,
    sources: Sequence[MetricSource],
    rules: Rules,
    now: datetime,
    before: JobReport | None,
) -> tuple[JobReport, SourceReadings]:
    """The log's report, and its values unless the download is to be tried again."""
    marks = replace(RunMarks.of(run), words=())
    scans = [(source, readers.LogNumbers(source, marks)) for source in log_sources(job, sources)]
    report = read_job(api, job, rules, now, before, [scan.add for _, scan in scans])
    if report.download.again_at:
        return report, []
    readings = [(source, scan.reading(f"the log of {job.name}")) for source, scan in scans]
    if not (report.log.unread or report.last_read):
        return report, readings
    if not any(reading.values for _, reading in readings):
        return report, _unreadable(job, sources, report)
    return report, [(source, replace(reading, is_whole=False)) for source, reading in readings]


def _unreadable(job: Job, sources: Sequence[MetricSource], report: JobReport) -> SourceReadings:
    problem = f"the log of {job.name} could not be read ({report.log.unread or 'expired'})"
    reading = Reading(problems=(problem,), is_whole=False)
    return [(source, reading) for source in log_sources(job, sources)]


def _of_job(
    job: Job, naming: Naming, sources: Sequence[MetricSource], readings: SourceReadings
) -> list[PlacedReading]:
    ours = tuple(_job_sources(job, sources))
    return [PlacedReading(source, job.id, naming, reading, ours) for source, reading in readings]


def _job_sources(job: Job, sources: Sequence[MetricSource]) -> list[MetricSource]:
    return [one for one in sources if one.job and matches(job.name, [one.job])]
