"""What the failed jobs have in common, in this run and over the last few."""

import re
from collections import defaultdict
from collections.abc import Sequence

from bot.core.runs import FAILED, Job, Run
from bot.failures.evidence import FailurePattern
from bot.failures.flakiness import RETURNS
from bot.failures.records import Failure, Leg
from bot.health.jobs import family, needs, spec_of
from bot.health.records import Verdict
from bot.health.runs_to_read import shown_runs
from bot.workflow import WorkflowFile, matrix_values


def find_pattern(
    failed: Sequence[Job], verdict: Verdict, file: WorkflowFile | None, failures: Sequence[Failure]
) -> FailurePattern:
    if not failed or not verdict.run:
        return FailurePattern()
    jobs, past = verdict.run.jobs or (), past_results(verdict)
    legs = (leg for failure in failures for leg in failure.legs)
    back = [leg for leg in legs if _has_just_come_back(leg)]
    return FailurePattern(
        matrix=_matrix(failed, jobs),
        runner=_runner([one for job in failed for one in past[job.name]]),
        skipped=_skipped(failed, jobs, verdict.last_green, file),
        flipping_jobs=tuple(dict.fromkeys(leg.job for leg in back if not leg.is_test)),
        flipping_tests=tuple(dict.fromkeys(filter(None, (leg.symptom.test for leg in back)))),
    )


def past_results(verdict: Verdict) -> defaultdict[str, list[Job]]:
    """Each time that a job really ran to an end in the shown runs, by its name, oldest first."""
    attempts = (attempt for run in shown_runs(verdict) for attempt in (*run.earlier[::-1], run))
    ran: dict[object, Job] = {}
    for attempt in attempts:
        for job in attempt.jobs or ():
            if job.conclusion in ("success", *FAILED):
                # A partial re-run lists the other jobs again, with their old start.
                ran.setdefault((job.name, attempt.id, job.started_at), job)
    by_name = defaultdict(list)
    for job in ran.values():
        by_name[job.name].append(job)
    return by_name


def _has_just_come_back(leg: Leg) -> bool:
    """Whether it may be flaky, though it has not come back often enough to be called so."""
    is_back = leg.status == "new" and leg.returned and not leg.was_flaky and not leg.allowed
    is_back = is_back and not leg.job_was_red  # or else the job has not passed in between
    return is_back and sum(bool(one.fixed_in) for one in leg.spells) < RETURNS


def _failed(job: Job) -> bool:
    return job.conclusion in FAILED


def _matrix(failed: Sequence[Job], jobs: Sequence[Job]) -> tuple[str, ...]:
    families = set(map(family, failed))
    passing = [job for job in jobs if job.conclusion == "success" and family(job) in families]
    if not passing:
        return ()
    return tuple(
        value
        for value in dict.fromkeys(matrix_values(failed[0].name))
        if all(value in matrix_values(job.name) for job in failed)
        and not any(value in matrix_values(job.name) for job in passing)
    )


def _runner(past: Sequence[Job]) -> str:
    """The runner of all the failures, if the same jobs passed on others meanwhile."""
    failures = [job for job in past if _failed(job)]
    runners = {job.runner for job in failures}
    names = [job.name for job in failures]
    if len(runners) != 1 or len(set(names)) == len(names):
        return ""
    began = min(job.started_at for job in failures)
    passed_on = {job.runner for job in past if not _failed(job) and job.started_at > began}
    return runners.pop() if passed_on and passed_on.isdisjoint(runners) else ""


def _skipped(
    failed: Sequence[Job], jobs: Sequence[Job], green: Run | None, file: WorkflowFile | None
) -> tuple[str, ...]:
    green_jobs = green.jobs if green and green.jobs else ()
    always = {job.name for job in green_jobs if job.conclusion == "skipped"}
    found = []
    # One leg stands for its whole matrix, since only `needs` matters here.
    legs = {spec.key if (spec := spec_of(job, file)) else None: job for job in failed}
    for job in jobs:
        if job.conclusion == "skipped" and job.name not in always:
            links = {needs(file, job, other) for other in legs.values()}
            if True in links or (None in links and green_jobs):
                # A matrix that was never expanded keeps its expressions in its name.
                found.append(re.sub(r"\s*\([^()]*\$\{\{[^()]*\)", "", job.name))
    return tuple(dict.fromkeys(found))
