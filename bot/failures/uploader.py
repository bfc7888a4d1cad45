"""Finds the job that uploaded a test report. GitHub does not say which did."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from bot.core.runs import Artifact, Job, Run
from bot.health.jobs import family_of
from bot.logs.reports import JobReport
from bot.logs.tests.records import TestResults, same_test

_SLACK = timedelta(minutes=1)
# Words that the name of any report may have, and that so point to no job.
_OF_ANY_REPORT = re.compile(r"tests?|results?|reports?|junit|xunit|xml|artifacts?|logs?|outputs?")
# Words of a job that passes on what other jobs have found.
_OF_A_REPORTER = re.compile(r"publish|report|results?|summary|summari[sz]e|upload|collect|notify")
_OF_A_TEST_STEP = re.compile(r"(?i)test|\bcheck|\bspec|\btox\b|\blit\b")
BEFORE_ANY_TEST = ("compile", "link", "dependency", "lint", "config")  # kinds of cause


def uploader(
    artifact: Artifact,
    results: TestResults,
    attempt: Run,
    jobs: Sequence[Job],
    logs: Mapping[int, JobReport],
) -> Job | None:
    """The job that most likely made the artifact, or None if that job has run again since."""
    failed = {same_test(test.name) for test in results.failed}
    words, made = _telling_words(artifact.name), artifact.created_at or attempt.updated_at
    is_of_an_earlier_attempt = attempt.attempt > 1 and made < attempt.started_at - _SLACK
    subject = _words(" ".join(sorted(failed or results.passed)[:100]).replace(".", " "))
    red = {family_of(job.name) for job in jobs if job.conclusion not in ("success", "skipped")}

    def likeness(job: Job) -> tuple[int, ...]:
        """The signs that speak for the job, the surest first."""
        log, own = logs.get(job.id), _telling_words(job.name)
        tests = log.tests if log else None
        logged = {same_test(test.name) for test in tests.results.failed} if tests else set()
        is_reporter = any(map(_OF_A_REPORTER.fullmatch, _words(job.name))) and not logged
        return (
            bool(log and artifact.id in log.uploads),
            is_of_an_earlier_attempt or job.started_at - _SLACK <= made,
            not is_reporter,
            bool(own) and own <= words,
            not failed or family_of(job.name) in red,
            len(words & own),
            not failed.isdisjoint(logged),
            not logged or not failed,  # a log that names other tests has another report
            any(_OF_A_TEST_STEP.search(name) for name in _telling_steps(job, bool(failed))),
            bool(failed) == (job.conclusion != "success"),
            len(own & subject),
            not log or log.log.diagnosis.kind not in BEFORE_ANY_TEST,
            made <= (job.completed_at or made) + _SLACK,
        )

    job = max((job for job in jobs if job.started), key=likeness, default=None)
    return None if job and is_of_an_earlier_attempt and made < job.started_at - _SLACK else job


def _telling_steps(job: Job, has_failures: bool) -> list[str]:
    """The names of the steps that may have written a report."""
    if has_failures and job.failed_step:
        return [job.failed_step]
    return [step.name for step in job.steps if step.conclusion != "skipped"]


def _telling_words(name: str) -> set[str]:
    return {word for word in _words(name) if not _OF_ANY_REPORT.fullmatch(word)}


def _words(name: str) -> set[str]:
    """The parts of a name. `py3.10` and `py310` have the same."""
    return set(re.findall(r"[a-z]+|\d+", name.casefold().replace(".", "")))
