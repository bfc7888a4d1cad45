"""Estimates the requests of a replay, from the listings and the jobs of one red run a watch."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise
from math import ceil

from bot.core.globs import matches
from bot.core.runs import FAILED, RECENT_RUNS, Run
from bot.github.errors import Rejected, Unanswered
from bot.replay.records import Cost
from bot.replay.source import available
from bot.replay.subjects import Subject

FOR_A_BREAKAGE = 10  # its commits and their files, and the logs on either side of it


def estimate(subjects: Sequence[Subject]) -> Cost:
    runs = [_followed(subject, subject.attempts) for subject in subjects]
    quotas = {subject.history.api.credential.quota for subject in subjects}
    left = [count for quota in quotas if (count := available(quota)) is not None]
    return Cost(
        runs=sum(len({run.id for run in of_one}) for of_one in runs),
        requests=sum(map(_requests, subjects, runs)),
        available=sum(left) if left else None,
    )


def _followed(subject: Subject, runs: Sequence[Run]) -> list[Run]:
    """The runs that will probably count. Only a pass knows, as it depends on the file's past."""
    seen = {run.event for run in runs}
    events = subject.watch.events or [one for one in ("schedule", "push") if one in seen][:1]
    return [run for run in runs if run.event in (events or seen)]


def _requests(subject: Subject, attempts: Sequence[Run]) -> int:
    history, watch = subject.history, subject.watch
    listed = (one.run for one in history.listed() if history.is_watched(one.run))
    before = islice((run for run in listed if run.updated_at < subject.begins), RECENT_RUNS)
    runs = [*attempts, *_followed(subject, list(before))]  # a first pass reads the recent past
    if not runs:
        return 0
    red = [run for run in runs if run.conclusion in FAILED]
    sample, jobs, uploads = (red or runs)[0], [], []
    wanted = [*(watch.tests.artifacts if watch.tests else ())]
    wanted += [glob for source in watch.metrics if (glob := source.artifact)]
    with suppress(Rejected, Unanswered):
        jobs, uploads = history.jobs(sample), history.artifacts(sample) if wanted else []
    each = max(1, ceil(len(jobs) / 100)) + bool(wanted)
    each += sum(matches(one["name"], wanted) for one in uploads)
    each += len(jobs) if any(not source.artifact for source in watch.metrics) else 0
    failed = sum(job["conclusion"] in (*FAILED, "cancelled") for job in jobs)
    breakages = sum(new in red and old not in red for new, old in pairwise(runs))
    return len(runs) * each + len(red) * failed + breakages * FOR_A_BREAKAGE
