"""Reads workflow runs, their attempts and their jobs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bot.core.errors import BadInput
from bot.core.redact import clean
from bot.core.runs import FAILED, RECENT_RUNS, Job, Run, Step, as_it_ran
from bot.github import logs
from bot.github.api import Api, Page
from bot.github.errors import NotFound, Rejected, Unanswered
from bot.github.repos import moment

MAX_EARLIER_ATTEMPTS = 50  # GitHub allows no more re-runs
MAX_ANNOTATED_ATTEMPTS = 4  # of those, the newest
MAX_ANNOTATED_JOBS = 20
MAX_ANNOTATIONS = 30

_NO_CAUSE = "The operation was canceled."
_SHUTDOWN = "The runner has received a shutdown signal"


def pages(api: Api, workflow_id: int, **filters: str) -> Iterator[Page[list[Run]]]:
    """A workflow's runs, newest first. Filtered, they come from an index that can be stale."""
    url = api.url(f"/actions/workflows/{workflow_id}/runs", per_page=RECENT_RUNS, **filters)
    return api.pages(url, parse_runs, list[Run])


def past(api: Api, workflow_id: int, **filters: str) -> Iterator[Page[list[Run]]]:
    """A workflow's runs in the largest pages, uncached, for reading its history once."""
    url = api.url(f"/actions/workflows/{workflow_id}/runs", per_page=100, **filters)
    return api.pages(url, parse_runs)


def by_the_hundred(api: Api, workflow_id: int, **filters: str) -> Iterator[Page[list[Run]]]:
    """The same pages, revalidated by ETag, for a listing that is read again and again."""
    url = api.url(f"/actions/workflows/{workflow_id}/runs", per_page=100, **filters)
    return api.pages(url, parse_runs, list[Run])


def newest(api: Api, workflow_id: int) -> list[Run]:
    return next(pages(api, workflow_id)).value


def scheduled(api: Api) -> list[Run]:
    """The newest runs that a schedule started, of every workflow."""
    return api.get(api.url("/actions/runs", event="schedule", per_page=100), parse_runs, list[Run])


def unfinished(api: Api, workflow_id: int) -> list[Run]:
    """The unfinished runs of every workflow, since a concurrency group spans them all.

    The filtered listings reach far back but can be stale, so unfiltered ones are laid over them.
    """
    seen = []
    for status in ("in_progress", "queued", "pending", "waiting"):
        seen += api.all(
            api.url("/actions/runs", status=status, per_page=100), parse_runs, list[Run]
        )
    seen += api.get(api.url("/actions/runs", per_page=100), parse_runs, list[Run])
    seen += newest(api, workflow_id)
    latest = {run.id: run for run in sorted(seen, key=lambda run: run.progress)}
    return [run for run in latest.values() if not run.finished]


def run(api: Api, run_id: int) -> Run | None:
    try:
        return api.get(api.url(f"/actions/runs/{run_id}"), _run, Run)
    except NotFound:
        return None


def named_run(api: Api, run_id: int) -> Run:
    """A run that a person asked for. Raises BadInput if there is none."""
    if not (found := run(api, run_id)):
        raise BadInput(f"{api.repo} has no run {run_id}; it may have been deleted")
    return found


def attempt(api: Api, run_id: int, number: int) -> Run:
    return api.get(api.url(f"/actions/runs/{run_id}/attempts/{number}"), _run)


def job_name(api: Api, run_id: int, job_id: int) -> str:
    """The name of a job that a person asked for. Raises BadInput if the run has no such job."""
    try:
        found = api.get(api.url(f"/actions/jobs/{job_id}"), lambda d: (d["run_id"], _job(d).name))
    except NotFound:
        found = None
    if not found or found[0] != run_id:
        raise BadInput(f"the run {run_id} of {api.repo} has no job {job_id}")
    return found[1]


def with_earlier_attempts(api: Api, latest: Run) -> Run:
    """The run with the attempts before its latest, each with its jobs.

    Where the latest has a result of its own, the others are details. If they cannot be read, the
    run comes back without them, as `provisional`.
    """
    numbers = range(latest.attempt - 1, 0, -1)[:MAX_EARLIER_ATTEMPTS]
    known = {attempt.attempt: attempt for attempt in latest.earlier}

    def read(number: int) -> Run:
        is_recent = latest.attempt - number <= MAX_ANNOTATED_ATTEMPTS
        return with_jobs(api, attempt(api, latest.id, number), annotated=is_recent)

    try:
        return replace(latest, earlier=tuple(known.get(n) or read(n) for n in numbers))
    except (Rejected, Unanswered) as error:
        if latest.conclusion not in ("success", *FAILED):
            raise
        return replace(latest, provisional=not isinstance(error, NotFound))


def with_jobs(api: Api, attempt: Run, *, annotated: bool = True) -> Run:
    """The attempt with its jobs, and the annotations that say why some of them ended."""
    url = api.url(f"/actions/runs/{attempt.id}/attempts/{attempt.attempt}/jobs", per_page=100)
    listed = api.all(
        url,
        lambda data: [_job(item) for item in data["jobs"]],
        None if attempt.finished else list[Job],  # a finished run's jobs are stored with it
    )
    jobs = {job.id: job for job in listed}
    # The longest come first: a timeout or a day in the queue matters more than its side effects.
    unexplained = sorted(
        filter(_needs_annotations, jobs.values()),
        key=lambda job: job.created_at - (job.completed_at or job.created_at),
    )
    for job in unexplained[:MAX_ANNOTATED_JOBS] if attempt.finished and annotated else ():
        try:
            jobs[job.id] = replace(job, annotations=annotations(api, job.id))
        except Rejected:  # a fine-grained personal token cannot be given Checks
            break
        except Unanswered:  # the guesses serve until they can be read
            attempt = replace(attempt, provisional=True)
            break
    return replace(attempt, jobs=tuple(_with_shutdowns(api, list(jobs.values()))))


def with_jobs_as_they_ran(api: Api, run: Run) -> Run:
    """The run with each job taken from the attempt that ran it, which is where its log is."""
    whole = with_jobs(api, with_earlier_attempts(api, run))
    return replace(whole, jobs=tuple(as_it_ran(job, whole) for job in whole.jobs or ()))


def annotations(api: Api, job_id: int) -> tuple[str, ...]:
    url = api.url(f"/check-runs/{job_id}/annotations", per_page=100)
    try:
        found = api.all(url, lambda items: [(i["annotation_level"], i["message"]) for i in items])
    except NotFound:
        return ()
    found.sort(key=lambda item: item[0] != "failure")  # a compiler's warnings can be many
    return tuple(clean(message or "")[:200] for _, message in found[:MAX_ANNOTATIONS])


def _with_shutdowns(api: Api, jobs: list[Job]) -> list[Job]:
    """Marks the jobs whose runner was shut down, which it may say in the log alone."""
    cancelled = [job for job in jobs if job.conclusion == "cancelled" and job.annotations]
    if any(job.annotations != (_NO_CAUSE,) for job in cancelled):
        return jobs
    lost = [job for job in cancelled[:3] if logs.contains(api, job.id, _SHUTDOWN.encode())]
    return [replace(job, annotations=(_SHUTDOWN,)) if job in lost else job for job in jobs]


def _needs_annotations(job: Job) -> bool:
    if job.conclusion == "failure":
        return not any(step.conclusion in FAILED for step in job.steps)
    return job.conclusion in ("cancelled", "timed_out")


def parse_runs(data: Any) -> list[Run]:
    return [_run(item) for item in data["workflow_runs"]]


def _run(data: Any) -> Run:
    # Seen as `.github/workflows/x.yml`, with `@ref` behind it, and with `owner/repo/` before it.
    path = re.sub(r"^.*?(?=\.github/)|@.*$", "", data["path"])
    actor = (data.get("actor") or {}).get("login", "")
    source = data.get("head_repository") or {}
    from_fork = source.get("id") != data["repository"]["id"]
    return Run(
        id=data["id"],
        workflow_id=data["workflow_id"],
        number=data["run_number"],
        attempt=data.get("run_attempt") or 1,
        event=data["event"],
        branch=data.get("head_branch") or "",
        sha=data["head_sha"],
        status=data["status"] or "queued",
        conclusion=data["conclusion"],
        url=data["html_url"],
        created_at=moment(data["created_at"]),
        started_at=moment(data.get("run_started_at") or data["created_at"]),
        updated_at=moment(data["updated_at"]),
        path=path,
        actor=actor,
        triggering_actor=(data.get("triggering_actor") or {}).get("login", actor),
        from_fork=from_fork,
        fork_owner=source.get("full_name", "").partition("/")[0] if from_fork else "",
        named_by_path=data.get("name") == path,
    )


def _job(data: Any) -> Job:
    created = data.get("created_at") or data["started_at"]
    return Job(
        id=data["id"],
        name=clean(data["name"]),
        status=data["status"],
        conclusion=data["conclusion"],
        url=data.get("html_url") or "",
        created_at=moment(created),
        started_at=moment(data.get("started_at") or created),
        completed_at=moment(data["completed_at"]) if data.get("completed_at") else None,
        runner=clean(data.get("runner_name") or ""),
        labels=tuple(map(clean, data.get("labels") or ())),
        steps=tuple(
            Step(clean(step["name"])[:300], step.get("conclusion"))
            for step in data.get("steps") or ()
        ),
    )
