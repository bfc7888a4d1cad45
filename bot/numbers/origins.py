"""Works out what changed before each regression: its commits, suspects, packages and machine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache

from bot.changes.collect import CommitReader, with_commits
from bot.changes.drift import JobPair, with_drift
from bot.changes.records import Range, Symptoms
from bot.changes.suspects import CommitIndex
from bot.core.runs import Job, RunRef
from bot.github.budget import Detail
from bot.logs.records import Environment
from bot.numbers.evidence import Postponed, RunEvidence
from bot.numbers.readers.names import shared_words, stable_name
from bot.numbers.records import Regression

MOST_RANGES = 5  # the newest, whose commits and logs are read
MOST_WITH_SUSPECTS = 20  # regressions in one range, the worst
MOST_JOBS_COMPARED = 3  # in one range


def with_origins(
    found: Sequence[Regression], evidence: RunEvidence, commits: CommitReader, workflow: str
) -> tuple[list[Range], list[Regression]]:
    """The ranges of the newest regressions, and each regression with its job and suspects."""
    by_range = defaultdict(list)
    for fall in (fall for one in found for fall in one.falls):
        if fall.run_before:
            by_range[fall.run_before, fall.first].append(fall)
    ranges, suspects = [], {}
    for good, bad in sorted(by_range, key=lambda ends: -ends[1].number)[:MOST_RANGES]:
        falls = by_range[good, bad]
        between = with_drift(Range(good, bad), _job_pairs(good, bad, falls, evidence))
        if comparison := commits.compare(good.sha, bad.sha, Detail.PRESENT):
            line = commits.with_files(comparison, bad.sha, Detail.PRESENT)
            between = with_commits(between, comparison, line, {workflow})
            index = CommitIndex(line, commits.api.repo)
            for fall in falls[:MOST_WITH_SUSPECTS]:
                series = fall.series
                symptoms = Symptoms(jobs=(series.place,), workflow=workflow, series=series.name)
                ranked = commits.with_pull_requests(index.suspects(symptoms), Detail.PRESENT)
                suspects[id(fall)] = ranked
        ranges.append(between)
    jobs_of = cache(lambda run: _jobs_of(run, evidence))

    @cache
    def job_name(run: RunRef, place: str) -> str:
        job = measuring_job(place, jobs_of(run))
        return job.name if job else ""

    def completed(fall: Regression) -> Regression:
        job = job_name(fall.run_before or fall.first, fall.series.place)
        again = fall.again and completed(fall.again)
        return replace(fall, suspects=suspects.get(id(fall), ()), job=job, again=again)

    return ranges, [completed(one) for one in found]


def measuring_job(place: str, jobs: Sequence[Job]) -> Job | None:
    """The job behind a place. An artifact names no job, so for one it is the likeliest uploader."""
    ran = [job for job in jobs if job.started and job.conclusion != "skipped"]

    def likelihood(job: Job) -> tuple[bool, bool, int, bool, timedelta]:
        uploads = any("upload" in step.name.lower() for step in job.steps)
        shared = shared_words(place, job.name)
        return job.name == place, stable_name(job.name) == place, shared, uploads, job.duration

    return max(ran, key=likelihood, default=None) if place else None


def _jobs_of(run: RunRef, evidence: RunEvidence) -> list[Job]:
    try:
        stored = evidence.stored_run(run.id)
        return (stored and evidence.jobs(stored, Detail.PRESENT)) or []
    except Postponed:
        return []


def _job_pairs(
    good: RunRef, bad: RunRef, falls: Sequence[Regression], evidence: RunEvidence
) -> Iterator[JobPair]:
    """The jobs that measured the worst of these numbers, in both runs. Their logs are read."""
    good_jobs, bad_jobs = _jobs_of(good, evidence), _jobs_of(bad, evidence)
    places = dict.fromkeys(one.series.place for one in falls[:MOST_WITH_SUSPECTS])
    pairs = {
        (measuring_job(place, good_jobs), measuring_job(place, bad_jobs)): None for place in places
    }
    for old, new in list(pairs)[:MOST_JOBS_COMPARED]:
        if not (old and new) or stable_name(old.name) != stable_name(new.name):
            continue
        after = evidence.environment(bad.id, new)
        before = evidence.environment(good.id, old) if after else None
        reused = old.runner != new.runner and evidence.reuses_runners(old.name, good.number)
        yield JobPair(old, new, before, after or Environment(), reuses_runners=reused)
