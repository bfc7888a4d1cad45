"""Gathers a brief from the database alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from bot.briefs.records import Brief, LoggedJob
from bot.changes.records import Range
from bot.config.watch import Watch
from bot.core.runs import Job, RunRef, Step, as_it_ran
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.experiments.store import ExperimentStore
from bot.failures.listing import WatchFailure
from bot.failures.lookup import find_failure, names_that_fit
from bot.failures.records import Failure, Leg, listed
from bot.failures.store import EvidenceStore
from bot.health.job_store import JobStore
from bot.health.status import Status
from bot.health.store import RunStore
from bot.logs.store import LogStore
from bot.render.reasons import Mistake
from bot.render.templates import Data


def stored_brief(
    database: Database,
    watch: Watch,
    status: Status,
    now: datetime,
    test: str | None = None,
    job: str | None = None,
) -> Brief:
    """The brief of the failure that these words mean. Raises Refused or BadInput."""
    evidence = EvidenceStore(database).get(watch.name)
    failures = {one.id: one for one in listed(evidence.failures, now)}
    meant = find_failure(replace(evidence, failures=_in_job(list(failures.values()), job)), test)
    return brief_of(database, watch, status, failures[meant.id], meant.lead, evidence.all_ranges)


def brief_of(
    database: Database,
    watch: Watch,
    status: Status,
    failure: Failure,
    leg: Leg,
    ranges: Sequence[Range],
) -> Brief:
    """The brief of a failure, as one of its legs shows it. `ranges` are the watch's."""
    legs = (leg, *(one for one in failure.legs if one != leg))
    began_in = leg.job if leg.began_in is None else leg.began_in
    ends = (leg.last_good, leg.first)
    return Brief(
        watch,
        failure.id,
        leg,
        WatchFailure(watch.name, replace(failure, legs=legs), status.issue_url).as_json(),
        latest=_logged(database, watch, leg, leg.latest, leg.job),
        first=_logged(database, watch, leg, leg.first, began_in),
        good=_logged(database, watch, leg, leg.last_good, began_in),
        changes=next((one for one in ranges if (one.good, one.bad) == ends), None),
        experiments=tuple(_experiments(database, status, failure)),
        issue_url=status.issue_url,
    )


def _in_job(failures: list[Failure], typed: str | None) -> tuple[Failure, ...]:
    """The failures with only their legs in the jobs that are meant."""
    if not typed or not failures:
        return tuple(failures)
    jobs = list(dict.fromkeys(leg.job for one in failures for leg in one.legs))
    if not (meant := names_that_fit(typed, jobs)):
        raise Mistake("no_failed_job", typed=typed, jobs=jobs)
    kept = ((one, tuple(leg for leg in one.legs if leg.job in meant)) for one in failures)
    return tuple(replace(one, legs=legs) for one, legs in kept if legs)


def _logged(database: Database, watch: Watch, leg: Leg, at: RunRef | None, name: str) -> LoggedJob:
    """The leg's job in that attempt. Of jobs that share a name, the one that showed it is taken."""
    if not at or not (stored := RunStore(database).by_id(watch.name, [at.id]).get(at.id)):
        return LoggedJob()
    jobs = JobStore(database)
    [run] = jobs.with_jobs(jobs.with_attempts([stored.run]))
    attempts = (one for one in (run, *run.earlier) if one.attempt == at.attempt)
    found = [as_it_ran(job, run) for one in attempts for job in one.jobs or ()]
    showed_it = [job for job in found if job.url == leg.symptom.job_url]
    named = [job for job in found if job.name == name]
    if not (found := showed_it or named or _in_a_live_run(leg, at)):
        return LoggedJob()
    report = LogStore(database).of_runs([at.id]).get(found[0].id)
    return LoggedJob(found[0], report.log if report else None)


def _in_a_live_run(leg: Leg, at: RunRef) -> list[Job]:
    """A run's jobs are stored once it has ended. Until then, the leg tells enough of its own."""
    url, step = leg.symptom.job_url, Step(leg.symptom.step, "failure")
    if at != leg.latest or not (its_id := url.rpartition("/job/")[2]).isdecimal():
        return []
    return [Job(int(its_id), leg.job, "completed", "failure", url, at.at, at.at, steps=(step,))]


def _experiments(database: Database, status: Status, failure: Failure) -> Iterator[Data]:
    """What earlier bisects showed of it, and the watch's latest experiment if that is about it."""
    if not (last := ExperimentStore(database).get(status.name)):
        return
    for one in last.earlier.results:
        if one.sought.digest == digest(failure.key):
            yield {
                "kind": "bisect",
                "job": one.sought.job,
                "first_run": one.began_in,
                "state": "found" if one.culprit else "environment",
                "culprit": one.culprit.sha if one.culprit else None,
            }
    if last.sought.digest == digest(failure.key):
        row = status.as_json().get("bisect" if last.kind == "bisect" else "fix") or {}
        about = {"kind": last.kind, "job": last.sought.job, "first_run": last.began_in}
        yield about | {"state": last.state.value} | (row if row.get("state") == last.state else {})
