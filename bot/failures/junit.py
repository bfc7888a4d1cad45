"""Reads the JUnit reports among a run's artifacts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, cast

from bot.config.watch import TestOptions
from bot.core.globs import matches
from bot.core.runs import Artifact, Job, Run
from bot.failures.records import REPORTS_LISTED_WITHIN
from bot.failures.uploader import BEFORE_ANY_TEST, uploader
from bot.github import artifacts
from bot.github.api import Api
from bot.github.artifacts import TooLarge
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.logs.collect import UPLOAD_TIME, after_failure
from bot.logs.reports import PATIENT_TRIES, Download, JobReport, KeptTests, RunReports
from bot.logs.tests.junit import read_reports
from bot.logs.tests.records import TestResults, merge, prefer

MOST_ARTIFACTS = 300  # of one run; a matrix has at most 256 legs
READER_VERSION = 1  # raise it when a report would be read differently


def may_gain_reports(attempt: Run, at: datetime) -> bool:
    """Whether GitHub may list more artifacts than it did at that time."""
    return not attempt.finished or at - attempt.updated_at < REPORTS_LISTED_WITHIN


def is_due(attempt: Run, before: RunReports | None, now: datetime) -> bool:
    """Whether the attempt's reports are unread, or should be looked for again."""
    if not before or before.download.again_at:
        return not before or before.download.is_due(now)
    may_have_gained = bool(before.listed_at and may_gain_reports(attempt, before.listed_at))
    return may_have_gained or before.version != READER_VERSION


def read_junit(
    api: Api,
    attempt: Run,
    jobs: Sequence[Job],
    logs: Mapping[int, JobReport],
    options: TestOptions,
    now: datetime,
    before: RunReports | None,
    until: datetime | None = None,
    reporting: Collection[str] = (),
) -> RunReports:
    """The reports of one attempt, laid over what its logs say.

    `until` is when the next attempt began, and `reporting` has the jobs that usually upload one.
    """
    tries = before.download if before else Download()
    outdated = before if before and before.version != READER_VERSION else None
    try:
        listed = artifacts.latest(artifacts.of_run(api, attempt.id), until)
    except (Rejected, Unanswered) as error:
        download = after_failure(error, tries, attempt.updated_at, now)
        if outdated:
            return _standing(outdated, download)
        if before and before.listed_at:  # what was read stands
            return before
        return _standing(RunReports({}, ("The run's artifacts could not be listed.",)), download)
    wanted = [one for one in listed if matches(one.name, options.artifacts)]
    basis = (*(one.id for one in wanted), *(job.id for job in jobs if job.conclusion))
    if not before or outdated or before.basis != basis or tries.again_at:
        before = _download(api, attempt, wanted, jobs, logs, options, now, tries)
    if outdated and _has_less(before, outdated):
        return _standing(outdated, before.download)
    usual = (job for job in jobs if job.name in reporting)
    expected = [job.id for job in usual if _is_expected(job, logs.get(job.id), attempt, now)]
    lacking = tuple(job for job in expected if job not in before.by_job)
    return replace(before, basis=basis, listed_at=now, lacking=lacking, version=READER_VERSION)


def _has_less(again: RunReports, earlier: RunReports) -> bool:
    """Whether a second reading has missed reports that the first had."""
    is_partial = again.expired or bool(again.download.again_at)
    read = {job: one.results.sessions for job, one in again.by_job.items()}
    return any(
        is_partial or read.get(job, 0) < one.results.sessions for job, one in earlier.by_job.items()
    )


def _standing(reports: RunReports, download: Download) -> RunReports:
    """The reports as they are, until the next try or, if there is none, for good."""
    if not download.again_at:
        return replace(reports, download=download, version=READER_VERSION)
    if reports.by_job:  # then nothing need wait for that try
        download = replace(download, failed_tries=max(download.failed_tries, PATIENT_TRIES))
    return replace(reports, download=download)


def _download(
    api: Api,
    attempt: Run,
    wanted: Sequence[Artifact],
    jobs: Sequence[Job],
    logs: Mapping[int, JobReport],
    options: TestOptions,
    now: datetime,
    tries: Download,
) -> RunReports:
    problems = [] if wanted else [f"No artifact matches {', '.join(options.artifacts)}."]
    if len(wanted) > MOST_ARTIFACTS:
        problems.append(f"Only {MOST_ARTIFACTS} of {len(wanted)} artifacts were read.")
    by_job, expired, download = defaultdict(list), False, Download()
    for artifact in wanted[:MOST_ARTIFACTS]:
        try:
            with artifacts.download(api, artifact) as file:
                results, faults = read_reports(cast(BinaryIO, file), artifact.name, options.files)
        except (NotFound, TooLarge) as error:
            expired |= isinstance(error, NotFound)
            gone = f"The artifact {artifact.name} has expired or was deleted."
            results, faults = None, (gone if isinstance(error, NotFound) else str(error),)
        except (Rejected, Unanswered) as error:
            results, faults = None, (f"The artifact {artifact.name} could not be fetched.",)
            download = after_failure(error, tries, attempt.updated_at, now)
        problems += faults
        if results and (job := uploader(artifact, results, attempt, jobs, logs)):
            by_job[job.id].append(results)
    kept = {job: _over_the_log(parts, logs.get(job)) for job, parts in by_job.items()}
    return RunReports(kept, tuple(problems), download, expired)


def _is_expected(job: Job, log: JobReport | None, attempt: Run, now: datetime) -> bool:
    """Whether to wait for a report: the job has just failed, and its log does not say how."""
    ended = attempt.updated_at if attempt.finished else job.completed_at or now
    if job.conclusion != "failure" or not log or now - ended >= UPLOAD_TIME:
        return False
    names_tests = log.tests and log.tests.results.failed
    return not names_tests and log.log.diagnosis.kind not in BEFORE_ANY_TEST


def _over_the_log(parts: Sequence[TestResults], log: JobReport | None) -> KeptTests:
    logged = log.tests.results if log and log.tests else None
    results = prefer(merge(*parts), logged)
    assert results
    # The log may tell of sessions that wrote no report, whose passes then have no names here.
    passes = max(results.passed_count, logged.passed_count if logged else 0)
    return KeptTests.of(replace(results, passed_count=passes))
