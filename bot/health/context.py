"""The template variables for runs and jobs."""

from markupsafe import Markup

from bot.core.runs import Job, Run, RunRef
from bot.render.templates import Data


def run_ref_data(at: RunRef | None) -> Data | None:
    if not at:
        return None
    return {"number": at.number, "url": Markup(at.url), "sha": at.sha, "at": at.at}


def run_data(run: Run | None) -> Data | None:
    if not run:
        return None
    return {
        "id": run.id,
        "number": run.number,
        "attempt": run.attempt,
        "url": Markup(run.url),
        "sha": run.sha,
        "branch": run.branch,
        "event": run.event,
        "started_at": run.started_at,
        "ended_at": run.updated_at if run.finished else None,
    }


def job_data(job: Job) -> Data:
    return {
        "name": job.name,
        "url": Markup(job.url),
        "step": job.failed_step,
        "runner": job.runner,
        "labels": job.labels,
    }
