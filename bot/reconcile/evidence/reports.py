"""Reads jobs' logs into reports, each once. No log may hold up an issue."""

import time
from contextlib import closing
from datetime import timedelta

from bot.diagnosis import read_log
from bot.github import logs
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound, Rejected, Unanswered
from bot.model.diagnosis import LogReport
from bot.model.runs import Job, Run
from bot.reconcile.bot import Bot

SECONDS_PER_LOG = 45
SECONDS_PER_PASS = 120
KEEP = timedelta(days=45)
UPLOAD_TIME = timedelta(minutes=15)  # a log can be absent for a while after its job has ended
TRY_AGAIN_AFTER = timedelta(minutes=30)


class Reports:
    """The logs of one pass, which share its time."""

    def __init__(self, bot: Bot, api: Api, *, stored: bool = True) -> None:
        self._bot, self._api, self._stored = bot, api, stored
        self._seconds_left = float(SECONDS_PER_PASS)
        self._seen: dict[int, LogReport] = {}

    def of(self, job: Job, run: Run | None = None) -> LogReport:
        job = _as_it_ran(job, run) if run else job
        if job.id not in self._seen:
            self._seen[job.id] = self._recalled(job)
        return self._seen[job.id]

    def _recalled(self, job: Job) -> LogReport:
        cache, now = self._bot.store.cache, self._bot.clock.now()
        key = f"log:{self._api.transport.api_url}:{job.id}"
        # A failure is kept under a key that lapses, so that it is tried again now and then.
        failure_key = f"{key}:{now.timestamp() // TRY_AGAIN_AFTER.total_seconds():.0f}"
        if self._stored and (
            known := cache.get(key, LogReport, KEEP) or cache.get(failure_key, LogReport)
        ):
            return known
        if self._seconds_left <= 0:
            return LogReport(unread="time")
        report = self._read(job)
        young = now - (job.completed_at or now) < UPLOAD_TIME
        if not self._stored or (young and report.unread in ("missing", "unavailable")):
            return report
        if report.unread in ("unavailable", "forbidden"):
            cache.put(failure_key, LogReport, report, TRY_AGAIN_AFTER)
        else:
            cache.put(key, LogReport, report, KEEP)
        return report

    def _read(self, job: Job) -> LogReport:
        step = None if job.conclusion == "success" else job.failed_step or ""
        began = time.monotonic()
        try:
            with closing(logs.stream(self._api, job.id)) as chunks:
                return read_log(chunks, self._bot.rules, failed_step=step, seconds=SECONDS_PER_LOG)
        except NotFound as error:
            return LogReport(unread="expired" if error.status == 410 else "missing")
        except Forbidden:
            return LogReport(unread="forbidden")
        except (Unanswered, Rejected):
            return LogReport(unread="unavailable")
        finally:
            self._seconds_left -= time.monotonic() - began


def _as_it_ran(job: Job, run: Run) -> Job:
    """A partial re-run lists the other jobs under new ids, but their logs stay with the old."""
    if job.started_at >= run.started_at:
        return job
    earlier = (other for attempt in reversed(run.earlier) for other in attempt.jobs or ())
    return next((o for o in earlier if (o.name, o.started_at) == (job.name, job.started_at)), job)
