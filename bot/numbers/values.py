"""Reads the values of one run from its logs, artifacts and jobs, and stores them as points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, cast

from bot.config.metrics import MetricSource
from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import Artifact, Job, Run
from bot.database.connection import Database
from bot.github import artifacts
from bot.github.api import Api
from bot.github.errors import NotFound
from bot.logs.collect import read_job
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import JobReport
from bot.logs.store import LogStore
from bot.numbers import readers as numbers
from bot.numbers.records import Found, Measured, Reading, Series, series_id, source_key
from bot.numbers.store import NumberStore

MOST_SERIES = 50_000  # of one watch
MOST_ARTIFACTS = 300  # of one run; a matrix has at most 256 legs


def read_run(
    api: Api, run: Run, sources: Sequence[MetricSource], rules: Rules, now: datetime
) -> Iterator[Found]:
    """Every value of a run whose jobs are loaded. Nothing is stored. Raises GitHubError."""
    for job in run.jobs or ():
        yield from durations(job, sources)
        if log_sources(job, sources):
            report, found = _read_log(api, job, sources, rules, now, None)
            yield from found or _unreadable(job, sources, report)
    for artifact in matching_artifacts(api, run, sources):
        yield from read_artifact(api, run, artifact, sources)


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
    report, found = _read_log(api, job, watch.metrics, rules, now, before)
    LogStore(database).put(run.id, job.id, report)
    for one in found:
        store_found(NumberStore(database), watch.name, run, one)
    return report


def log_sources(job: Job, sources: Sequence[MetricSource]) -> list[MetricSource]:
    """The sources whose numbers are in this job's log."""
    ran = job.started and job.status == "completed" and job.conclusion != "skipped"
    return [one for one in sources if ran and not one.duration and _is_about(one, job)]


def artifact_sources(artifact: Artifact, sources: Sequence[MetricSource]) -> list[MetricSource]:
    return [one for one in sources if one.artifact and matches(artifact.name, [one.artifact])]


def durations(job: Job, sources: Sequence[MetricSource]) -> list[Found]:
    timed = (one for one in sources if one.duration and _is_about(one, job))
    return [_of_job(job, source, numbers.read_duration(job, source)) for source in timed]


def matching_artifacts(api: Api, run: Run, sources: Sequence[MetricSource]) -> list[Artifact]:
    """The run's artifacts that any source names. With no such source it costs no request."""
    globs = [one.artifact for one in sources if one.artifact]
    listed = artifacts.latest(artifacts.of_run(api, run.id)) if globs else []
    return [one for one in listed if matches(one.name, globs)][:MOST_ARTIFACTS]


def read_artifact(
    api: Api, run: Run, artifact: Artifact, sources: Sequence[MetricSource]
) -> list[Found]:
    """Downloads an artifact once for all the sources that name it. Raises GitHubError."""
    ours = artifact_sources(artifact, sources)
    marks = [str(run.id), run.sha, run.sha[:7], str(run.number)]
    try:
        with artifacts.download(api, artifact) as file:
            readings = [
                numbers.read_artifact(cast(BinaryIO, file), artifact.name, source, marks)
                for source in ours
            ]
    except artifacts.TooLarge as error:
        readings = [Reading(problems=(str(error),))] * len(ours)
    except NotFound:
        gone = f"the artifact {artifact.name} has expired or was deleted"
        readings = [Reading(problems=(gone,))] * len(ours)
    place = numbers.stable_name(artifact.name, marks) or "artifact"
    return [Found(s, artifact.id, place, r) for s, r in zip(ours, readings, strict=True)]


def values_by_series(found: Found, known: dict[str, Series]) -> dict[Series, float]:
    """Each value with its series, in the unit that the series has had so far.

    A value whose unit measures something else is left out.
    """
    source, values = source_key(found.source), {}
    for value in found.reading.values:
        id_ = series_id(found.place, numbers.series_key(value.name))
        one = known.get(id_) or Series(id_, source, found.place, value.name, value.unit)
        if converted := numbers.in_unit(value, one.unit):
            values[replace(one, source=source, better=value.better)] = converted.value
    return values


def store_found(store: NumberStore, watch: str, run: Run, found: Found) -> None:
    """Stores the values as points, and notes that this part of the run has been read."""
    values, problems = found.reading.values, found.reading.problems
    ids = [series_id(found.place, numbers.series_key(value.name)) for value in values]
    known = store.series(watch, ids)
    points = values_by_series(found, known)
    if len(points) < len(values):
        problems += (f"{len(values) - len(points)} values changed to a unit of another kind",)
    if len(known) < len(ids) and store.count_series(watch) + len(ids) - len(known) > MOST_SERIES:
        points = {one: value for one, value in points.items() if one.id in known}
        problems += (f"a watch keeps at most {MOST_SERIES} series; choose some with `only`",)
    store.put_values(watch, run, points)
    read = Measured(len(points), problems, run.attempt)
    store.put_reading(watch, run, source_key(found.source), found.part, read)


def _read_log(
    api: Api,
    job: Job,
    sources: Sequence[MetricSource],
    rules: Rules,
    now: datetime,
    before: JobReport | None,
) -> tuple[JobReport, list[Found]]:
    """The log's report, and its values unless the download is to be tried again."""
    readers = [(source, numbers.LogNumbers(source)) for source in log_sources(job, sources)]
    report = read_job(api, job, rules, now, before, [reader.add for _, reader in readers])
    if report.download.again_at:
        return report, []
    found = [_of_job(job, s, reader.reading(f"the log of {job.name}")) for s, reader in readers]
    if (report.log.unread or report.last_read) and not any(one.reading.values for one in found):
        return report, _unreadable(job, sources, report)
    return report, found


def _unreadable(job: Job, sources: Sequence[MetricSource], report: JobReport) -> list[Found]:
    why = report.log.unread or "expired"
    reading = Reading(problems=(f"the log of {job.name} could not be read ({why})",))
    return [_of_job(job, source, reading) for source in log_sources(job, sources)]


def _of_job(job: Job, source: MetricSource, reading: Reading) -> Found:
    return Found(source, job.id, numbers.stable_name(job.name) or job.name, reading)


def _is_about(source: MetricSource, job: Job) -> bool:
    return bool(source.job and matches(job.name, [source.job]))
