"""The moments at which a pass could find something changed. They wake it, and decide nothing.

A live bot looks every few minutes, and nearly all of those passes write nothing. A moment too many
costs time, and one too few delays a write until the next.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from bot.core.runs import Run
from bot.failures.records import REPORTS_LISTED_WITHIN
from bot.github.errors import Rejected, Unanswered
from bot.github.repos import moment
from bot.health.silence import grace, next_due
from bot.health.snapshot import Snapshot, counts
from bot.issues.assessment import Assessment
from bot.issues.records import Issue
from bot.logs.collect import UPLOAD_TIME
from bot.numbers.measuring import RELIST_AFTER
from bot.replay.rewind import Json
from bot.replay.runs import RunHistory

TICK = timedelta(minutes=1)
LONGEST_PAUSE = timedelta(days=1)
AMONG_JOBS = timedelta(minutes=15)  # so that a long run's hundreds of jobs do not get a pass each
SECOND_LOOKS = (UPLOAD_TIME, REPORTS_LISTED_WITHIN, *RELIST_AFTER)  # after a run's end


def first_after(now: datetime, moments: Iterable[datetime]) -> datetime:
    """The first tick after `now` that follows one of these moments."""
    return _next(min(one for one in moments if one >= now), TICK)


def moments(
    seen: Assessment, issue: Issue | None, attempts: Sequence[Run], history: RunHistory
) -> Iterator[datetime]:
    """The moments that matter after a pass has `seen` this, and has left its issue so.

    `attempts` are those of the whole replay, as GitHub has them today.
    """
    snapshot, verdict, now = seen.snapshot, seen.verdict, seen.snapshot.now
    yield now + LONGEST_PAUSE
    if due := next_due(snapshot, verdict):
        yield from (due.at + snapshot.watch.grace, due.at + grace(snapshot))
    if snapshot.delay_elsewhere:  # which is known better with each late run that comes
        yield now + timedelta(hours=1)
    if issue and issue.is_open and (pause := snapshot.watch.remind_after):
        last = issue.marker.reminders if issue.marker else None
        yield last.at + pause * 2 ** min(last.count, 10) if last else issue.created_at + pause
    for run in attempts:
        if run.updated_at + max(SECOND_LOOKS) < now and run.finished:
            continue
        if counts(run, snapshot):
            yield from (run.started_at, run.updated_at)
            with suppress(Rejected, Unanswered):  # the pass will meet that too, and tell of it
                yield from _within(run, seen, history) if run.started_at <= now else ()


def _within(run: Run, seen: Assessment, history: RunHistory) -> Iterator[datetime]:
    """The moments of an attempt that has begun."""
    snapshot, watch = seen.snapshot, seen.snapshot.watch
    if not run.finished or run.updated_at > snapshot.now:
        overdue = run.started_at + watch.queued_limit
        limits = (overdue, run.started_at + watch.running_limit)
        yield from limits
        if snapshot.now >= overdue:  # only from then on does a pass read a live run's jobs
            yield from _of_jobs(history.jobs(run), snapshot)
        return
    late = []
    if watch.tests or any(source.artifact for source in watch.metrics):
        uploads = (moment(one["created_at"]) for one in history.artifacts(run) if one["created_at"])
        late = [at for at in uploads if at > run.updated_at]
    yield from late
    if late or seen.evidence.unfinished or seen.numbers.unfinished or seen.numbers.unjudged:
        yield from (run.updated_at + pause for pause in SECOND_LOOKS)


def _of_jobs(jobs: Sequence[Json], snapshot: Snapshot) -> Iterator[datetime]:
    """When a live run's jobs start and end, and when one could have waited too long."""
    waits = [_wait(job) for job in jobs]
    ends = {moment(job["completed_at"]) for job in jobs if job.get("completed_at")}
    starts = {until for _, until in waits if until}
    yield from (_next(at + TICK, AMONG_JOBS) - TICK for at in starts | ends)
    # A wait begins with the job, or at the end of a job or a run that was ahead of it.
    for ready in ends | {since for since, _ in waits} | {r.updated_at for r in snapshot.runs[:3]}:
        overdue = ready + snapshot.watch.queued_limit
        if any(since <= ready and (not until or overdue < until) for since, until in waits):
            yield overdue


def _wait(job: Json) -> tuple[datetime, datetime | None]:
    """From when and until when a job had no runner."""
    got_a_runner = job.get("runner_name") or job.get("steps")
    until = job["started_at"] if got_a_runner else job.get("completed_at")
    return moment(job.get("created_at") or job["started_at"]), moment(until) if until else None


def _next(at: datetime, step: timedelta) -> datetime:
    return at + step - timedelta(seconds=at.timestamp()) % step
