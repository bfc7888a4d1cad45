"""Reads the JUnit reports among a run's artifacts, and finds the job that each belongs to."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import BinaryIO, cast

from bot.config.watch import TestOptions
from bot.core.globs import matches
from bot.core.runs import Artifact, Job, Run
from bot.github import artifacts
from bot.github.api import Api
from bot.github.artifacts import TooLarge
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.logs.collect import after_failure
from bot.logs.reports import Download, JobReport, KeptTests, RunReports
from bot.logs.tests.junit import read_reports
from bot.logs.tests.records import TestResults, merge, prefer, same_test

MOST_ARTIFACTS = 300  # of one run; a matrix has at most 256 legs
_SLACK = timedelta(minutes=1)


def read_junit(
    api: Api,
    attempt: Run,
    jobs: Sequence[Job],
    logs: Mapping[int, JobReport],
    options: TestOptions,
    now: datetime,
    before: RunReports | None,
    until: datetime | None = None,
) -> RunReports:
    """The reports of one attempt, laid over what its logs say. `until` is when the next began."""
    tries, download = before.download if before else Download(), Download()
    try:
        listed = artifacts.latest(artifacts.of_run(api, attempt.id), until)
    except (Rejected, Unanswered) as error:
        problem = "The run's artifacts could not be listed."
        return RunReports({}, (problem,), after_failure(error, tries, attempt.updated_at, now))
    wanted = [one for one in listed if matches(one.name, options.artifacts)]
    problems = [] if wanted else [f"No artifact matches {', '.join(options.artifacts)}."]
    if len(wanted) > MOST_ARTIFACTS:
        problems.append(f"Only {MOST_ARTIFACTS} of {len(wanted)} artifacts were read.")
    by_job, expired = defaultdict(list), False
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
        if results and (job := _uploader(artifact, results, jobs, logs)):
            by_job[job.id].append(results)
    kept = {job: _over_the_log(parts, logs.get(job)) for job, parts in by_job.items()}
    return RunReports(kept, tuple(problems), download, expired)


def _uploader(
    artifact: Artifact, results: TestResults, jobs: Sequence[Job], logs: Mapping[int, JobReport]
) -> Job | None:
    """The job that most likely made the artifact, which names none.

    None if that job has run again since, so that the artifact is out of date.
    """
    failed, words = {same_test(test.name) for test in results.failed}, _words(artifact.name)

    def likeness(job: Job) -> tuple[int, bool, bool, bool]:
        tests = logs[job.id].tests if job.id in logs else None
        logged = {same_test(test.name) for test in tests.results.failed} if tests else set()
        made = artifact.created_at or job.started_at
        return (
            len(words & _words(job.name)),
            not failed.isdisjoint(logged),
            bool(failed) == (job.conclusion != "success"),
            job.started_at - _SLACK <= made <= (job.completed_at or made) + _SLACK,
        )

    job = max((job for job in jobs if job.started), key=likeness, default=None)
    stale = job and artifact.created_at and artifact.created_at < job.started_at - _SLACK
    return None if stale else job


def _words(name: str) -> set[str]:
    """The parts of a name. `py3.10` and `py310` have the same."""
    return set(re.findall(r"[a-z]+|\d+", name.casefold().replace(".", "")))


def _over_the_log(parts: Sequence[TestResults], log: JobReport | None) -> KeptTests:
    logged = log.tests.results if log and log.tests else None
    results = prefer(merge(*parts), logged)
    assert results
    # The log may tell of sessions that wrote no report, whose passes then have no names here.
    passes = max(results.passed_count, logged.passed_count if logged else 0)
    return KeptTests.of(replace(results, passed_count=passes))
