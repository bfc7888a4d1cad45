"""Finds the work that only some of a workflow's runs do, such as a job for the daily schedule.

Other runs say nothing of such work, so its silence has to be noticed by itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from bot.core.runs import Job, Run
from bot.health.jobs import decides, spec_of
from bot.health.snapshot import Snapshot
from bot.workflow import Schedule

CHOSEN = "(chosen jobs)"  # the key of the jobs that the watch's `jobs` names; no job can have it


@dataclass(frozen=True)
class OccasionalWork:
    key: str  # a job's key in the workflow file, or CHOSEN
    schedules: tuple[Schedule, ...]  # it is due once each of these has had a slot


def occasional_work(snapshot: Snapshot) -> Iterator[OccasionalWork]:
    """The jobs whose `if:` names a schedule, and the watch's own choice of jobs."""
    watch, several = snapshot.watch, len(snapshot.schedules) > 1
    if watch.jobs and (several or watch.expect_every):
        yield OccasionalWork(CHOSEN, snapshot.schedules if several else ())
    for spec in snapshot.file.jobs.values() if snapshot.file and several and not watch.jobs else ():
        own = tuple(one for one in snapshot.schedules if one.cron in spec.only_on)
        if own and not spec.on_demand:
            yield OccasionalWork(spec.key, own)


def last_done(run: Run, before: dict[str, datetime], snapshot: Snapshot) -> dict[str, datetime]:
    """When each piece of occasional work was last done, up to and with this run.

    A run whose jobs are unknown is taken to have done it, so that no alarm rests on a guess.
    """

    def skipped(key: str) -> bool:
        if run.jobs is None or not run.finished or run.conclusion not in ("success", "skipped"):
            return False
        if key == CHOSEN:
            return all(j.conclusion == "skipped" for j in run.jobs if decides(snapshot.watch, j))
        jobs = [j for j in run.jobs if (spec := spec_of(j, snapshot.file)) and spec.key == key]
        return bool(jobs) and all(map(is_missed, jobs))

    def is_missed(job: Job) -> bool:
        return job.conclusion == "skipped" and decides(snapshot.watch, job)

    return {
        work.key: before[work.key] if work.key in before and skipped(work.key) else run.created_at
        for work in occasional_work(snapshot)
    }


def is_off_schedule(job: Job, snapshot: Snapshot) -> bool:
    """Whether a job was skipped that is meant for only some of the workflow's schedules."""
    if job.conclusion != "skipped" or len(snapshot.schedules) < 2:
        return False
    spec = spec_of(job, snapshot.file)
    return bool(spec and any(one.cron in spec.only_on for one in snapshot.schedules))
