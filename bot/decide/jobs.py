"""Which jobs decide, which depend on which, and which had to run."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from bot.model.runs import Job, Run
from bot.model.verdict import Casualty, Ending
from bot.model.watch import Watch
from bot.workflow import JobSpec, WorkflowFile

INTERRUPTIONS = (Ending.PERSON, Ending.SUPERSEDED)


def matches(name: str, globs: Iterable[str]) -> bool:
    """Only `*` and `?` are special: job names are full of brackets."""
    return any(fnmatchcase(name.casefold(), g.casefold().replace("[", "[[]")) for g in globs)


def decides(watch: Watch, job: Job) -> bool:
    return matches(job.name, watch.jobs or ["*"]) and not matches(job.name, watch.ignore_jobs)


def family(job: Job) -> str:
    """What the legs of one matrix have in common."""
    return job.name.partition(" (")[0]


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


def one_of_each(jobs: Iterable[Job], file: WorkflowFile | None) -> list[Job]:
    """One leg stands for its whole matrix where only `needs` matters; there can be 256."""
    specs = ((spec_of(job, file), job) for job in jobs)
    return list({spec.key if spec else None: job for spec, job in specs}.values())


def is_fault(hurt: Casualty) -> bool:
    return hurt.ending not in (*INTERRUPTIONS, Ending.FAIL_FAST)


def root_faults(hurt: Sequence[Casualty], file: WorkflowFile | None) -> list[Casualty]:
    """Without the jobs that fail because another did, such as an `if: always()` summary."""
    faults = [casualty for casualty in hurt if is_fault(casualty)]
    others = one_of_each([fault.job for fault in faults], file)
    return [c for c in faults if not any(needs(file, c.job, other) for other in others)]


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
