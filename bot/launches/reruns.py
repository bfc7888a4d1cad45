"""Which jobs of a run a person means to run again."""

from bot.core.globs import matches
from bot.core.runs import Job, Run
from bot.render.reasons import Mistake, Refusal
from bot.workflow import WorkflowFile


def jobs_to_rerun(run: Run, glob: str, file: WorkflowFile | None) -> list[Job]:
    """The matching jobs, to be run one after another. Empty if they are just all that failed.

    GitHub runs a job's dependents with it, so those are left out. Raises BadInput or Refused.
    """
    jobs = run.jobs or ()
    matching = [job for job in jobs if job.name == glob]
    if not (matching := matching or [job for job in jobs if matches(job.name, [glob])]):
        raise Mistake("no_such_job", run=run.number, typed=glob, jobs=[job.name for job in jobs])
    if len(matching) == 1:
        return matching
    failed = [job for job in jobs if job.conclusion not in ("success", "skipped")]
    if not (chosen := [job for job in matching if job in failed]):
        raise Refusal("jobs_passed", count=len(matching), typed=glob)
    if len(chosen) == len(failed) > 1:
        return []
    specs = {job.id: spec for job in chosen if file and (spec := file.job_for(job.name))}
    keys = {spec.key for spec in specs.values()}
    following = {id for id, spec in specs.items() if file and keys & file.upstream(spec.key)}
    return [job for job in chosen if job.id not in following]
