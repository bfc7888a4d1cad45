"""Which jobs decide, which depend on which, and which had to run."""

from collections.abc import Iterable, Sequence

from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import Job, Run
from bot.health.records import Ending, JobEnding
from bot.workflow import JobSpec, WorkflowFile, matrix_values

INTERRUPTIONS = (Ending.PERSON, Ending.SUPERSEDED, Ending.WORKFLOW)


def decides(watch: Watch, job: Job) -> bool:
    chosen = not watch.jobs or matches(job.name, watch.jobs)
    return chosen and not (watch.ignore_jobs and matches(job.name, watch.ignore_jobs))


def family_of(name: str) -> str:
    """What the names of the legs of one matrix have in common."""
    return name.partition(" (")[0]


def family(job: Job) -> str:
    return family_of(job.name)


def has_left_the_file(name: str, file: WorkflowFile | None, present: Iterable[str]) -> bool:
    """Whether the file shows that a job will not run again. `present` are a later run's jobs."""
    if not file:
        return False
    if not (spec := file.job_for(name)):  # unless the file does not show its siblings either
        return all(family_of(other) != family_of(name) for other in present)
    shown = set(matrix_values(name))
    by_default_name = bool(shown) and name.startswith(f"{spec.name} (")
    return by_default_name and any(shown.isdisjoint(values) for values in spec.matrix.values())


def passed_jobs(run: Run) -> dict[str, Job]:
    return {job.name: job for job in run.jobs or () if job.conclusion == "success"}


def spec_of(job: Job, file: WorkflowFile | None) -> JobSpec | None:
    return file.job_for(job.name) if file else None


def needs(file: WorkflowFile | None, job: Job, other: Job) -> bool | None:
    """Whether `job` waits for `other`. None where the file does not show it."""
    later, earlier = spec_of(job, file), spec_of(other, file)
    if not file or not later or not earlier or (later == earlier and later.calls):
        return None
    return earlier.key in file.upstream(later.key)


def upstream_of(jobs: Iterable[Job], file: WorkflowFile | None) -> set[str]:
    """The keys of the workflow's jobs that any of these waits for."""
    keys = {spec.key for job in jobs if (spec := spec_of(job, file))}
    return set().union(*(file.upstream(key) for key in keys)) if file else set()


def is_fault(ended: JobEnding) -> bool:
    """Whether something went wrong with the job itself, as against its being called off."""
    return ended.ending not in (*INTERRUPTIONS, Ending.FAIL_FAST)


def root_faults(endings: Sequence[JobEnding], file: WorkflowFile | None) -> list[JobEnding]:
    """The faults, less the jobs that fail because another did, like an `if: always()` summary."""
    faults = [ended for ended in endings if is_fault(ended)]
    failed = {spec.key for fault in faults if (spec := spec_of(fault.job, file))}
    return [fault for fault in faults if failed.isdisjoint(upstream_of([fault.job], file))]


def not_run(watch: Watch, jobs: Sequence[Job]) -> tuple[str, ...]:
    """What `must_run` asks for that did not run and pass."""
    lacking = []
    for wanted in watch.must_run:
        chosen = [job for job in jobs if matches(job.name, [wanted.job])]
        if wanted.step is None:
            results = [(job.name, job.conclusion) for job in chosen]
        else:
            results = [
                (f"{job.name}: {step.name}", step.conclusion)
                for job in chosen
                for step in job.steps
                if matches(step.name, [wanted.step])
            ]
            if wanted.job != "*":
                results += [(j.name, j.conclusion) for j in chosen if j.conclusion == "skipped"]
        lacking += [name for name, conclusion in results if conclusion != "success"]
        if not results:
            lacking.append(f"{wanted.job}: {wanted.step}" if wanted.step else wanted.job)
    return tuple(dict.fromkeys(lacking))
