"""Reads a job's log into a report. No log may hold up an issue, so none of this raises for one."""

import logging
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta

from bot.core.runs import Job
from bot.github import logs
from bot.github.api import Api
from bot.github.errors import Forbidden, GitHubError, NotFound, Rejected, StorageBlocked, Unanswered
from bot.logs.diagnosis.rules import Rules
from bot.logs.green_errors import GreenErrors
from bot.logs.read import read_log
from bot.logs.records import LogReport
from bot.logs.reports import Download, JobReport, KeptTests
from bot.logs.tests.log import LogTests
from bot.logs.uploads_and_retries import UploadsAndRetries

SECONDS_PER_LOG = 45
UPLOAD_TIME = timedelta(minutes=15)  # a log can be absent for a while after its job has ended
FIRST_PAUSE, LONGEST_PAUSE = timedelta(minutes=30), timedelta(days=1)
MOST_TRIES_AT_A_SLOW_LOG = 4

log = logging.getLogger(__name__)


def needs_reading(report: JobReport | None, rules: Rules, now: datetime) -> bool:
    """Whether a log is unread, is due for another try, or was read by other rules."""
    if not report or report.download.again_at:
        return not report or report.download.is_due(now)
    return report.rules != rules.fingerprint and not report.last_read


def read_job(
    api: Api,
    job: Job,
    rules: Rules,
    now: datetime,
    before: JobReport | None = None,
    readers: Iterable[Callable[[bytes], None]] = (),
) -> JobReport:
    """Downloads and reads the job's log. `before` is what an earlier try gave."""
    step = None if job.conclusion == "success" else job.failed_step or ""
    tests, tries = LogTests(), before.download if before else Download()
    noted, green = UploadsAndRetries(), GreenErrors()
    try:
        with closing(logs.stream(api, job.id)) as chunks:
            read = read_log(
                chunks,
                rules,
                failed_step=step,
                runner=job.runner,
                seconds=SECONDS_PER_LOG,
                readers=[*readers, noted.add, *([green.add] if step is None else [])],
                tests=tests,
            )
    except (Rejected, Unanswered) as error:
        download = after_failure(error, tries, job.completed_at or now, now)
        if before and (before.log.diagnosis.cause or not before.log.unread):  # better than nothing
            return replace(before, download=download, last_read=not download.again_at)
        return JobReport(LogReport(unread=_why(error)), rules=rules.fingerprint, download=download)
    if step is None:
        read = replace(read, complaints=green.kept())
    results = tests.results()
    if results and read.unread:
        results = replace(results, complete=False)
    cut_short = read.unread in ("time", "broken") and tries.failed_tries < MOST_TRIES_AT_A_SLOW_LOG
    download = _try_again(tries, now) if cut_short else Download()
    kept = KeptTests.of(results) if results else None
    return JobReport(
        read, kept, rules.fingerprint, False, download, tuple(noted.uploads), noted.retries
    )


def after_failure(
    error: GitHubError, before: Download, made_at: datetime, now: datetime
) -> Download:
    """When to try a failed download again, if at all."""
    young = now - made_at < UPLOAD_TIME
    if isinstance(error, NotFound):
        return replace(before, again_at=now) if young and error.status != 410 else Download()
    host = error.host if isinstance(error, StorageBlocked) else ""
    if host and host != before.blocked_host:
        log.warning("%s", error)
    again = replace(before, again_at=now) if young else _try_again(before, now)
    return replace(again, blocked_host=host)


def _try_again(before: Download, now: datetime) -> Download:
    pause = min(FIRST_PAUSE * 2 ** min(before.failed_tries, 10), LONGEST_PAUSE)
    return Download(before.failed_tries + 1, now + pause)


def _why(error: GitHubError) -> str:
    if isinstance(error, NotFound):
        return "expired" if error.status == 410 else "missing"
    return "forbidden" if isinstance(error, Forbidden) else "unavailable"
