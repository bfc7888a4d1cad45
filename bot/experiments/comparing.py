"""What a change's runs break or leave out, beside runs without the change. This is pure.

The base is the measure. Where it did not get as far as a job or a test, the last good run is.
"""

from collections.abc import Sequence

from bot.core.runs import Job
from bot.failures.errors import same_error
from bot.failures.job_results import JobResults
from bot.failures.occurrences import Occurrence
from bot.failures.records import FAILING, Mark, Symptom
from bot.failures.results import AttemptResults
from bot.failures.second_faults import with_second_faults

LEAST_SHARE_OF_TESTS = 0.9  # a few tests may well skip with another version of a package

Failures = dict[tuple[str, str], Occurrence]  # by job and key


def newly_failing(
    changed: Sequence[AttemptResults], before: Sequence[AttemptResults], sought: str | None = None
) -> Failures:
    """The failures of a change's runs that are not seen `before`: on the base, or else earlier.

    What passed in another of its runs has failed by chance, unless it has the `sought` key.
    """
    found, base = {}, before[:1]
    changed = with_second_faults([*base, *changed], (), 0)[len(base) :]
    for (job, key), one in (item for run in changed for item in run.failures().items()):
        then = base[0].job(job) if base else None
        was_printed = then and (
            then.printed({key: one.symptom}) or then.victims.get(key) == one.error
        )
        if one.mark is not Mark.FAILED or one.allowed or was_printed:
            continue
        marks = (run.mark(job, key, one.symptom, allowed=False) for run in before)
        is_old = next((mark for mark in marks if mark is not Mark.NOT_RUN), None) in FAILING
        again = (run.mark(job, key, one.symptom, allowed=False) for run in changed)
        if not is_old and (key == sought or Mark.PASSED not in again):
            found[job, key] = one
    return found


def without_the_unknown(
    broken: Failures, changed: Sequence[AttemptResults], before: Sequence[AttemptResults]
) -> tuple[Failures, list[str]]:
    """The failures that are known to be new, and the red jobs whose lost logs leave that open."""

    def may_be_old(name: str, key: str, symptom: Symptom) -> bool:
        for run in before:
            job, mark = run.job(name), run.mark(name, key, symptom, allowed=False)
            if job and _lacks_its_log(job) and (job.tests or mark is not Mark.NOT_RUN):
                return mark in (Mark.UNREAD, Mark.UNKNOWN, Mark.NOT_RUN)
            if mark is not Mark.NOT_RUN:
                break
        return False

    def is_unread(name: str) -> bool:
        jobs = (run.job(name) for run in changed)
        return all(job and _lacks_its_log(job) and not job.tests and job.unread for job in jobs)

    new = {place: one for place, one in broken.items() if not may_be_old(*place, one.symptom)}
    unknown = (name for name, key in broken if (name, key) not in new)
    return new, list(dict.fromkeys((*unknown, *filter(is_unread, changed[0].jobs or ()))))


def failing_otherwise(run: AttemptResults, base: AttemptResults) -> Failures:
    """The tests that fail on the base as well, but there with another error."""
    known = base.failures()
    return {
        place: one
        for place, one in run.failures().items()
        if one.mark is Mark.FAILED and not one.allowed and place in known
        if not all(_has_the_error(known[place], rank.error) for rank in one.of_each_rank)
    }


def held_up(run: AttemptResults, before: Sequence[AttemptResults]) -> list[str]:
    """The jobs that a red run has not taken to their end, even if the base got no further.

    Only a job that was green `before` tells how many tests there are to run.
    """

    def is_held_up(name: str) -> bool:
        job, earlier = run.job(name), (one for other in before if (one := other.job(name)))
        if run.lacks_job(name) or (job and job.allowed):
            return False
        expected = _expected([one for one in earlier if one.job.conclusion == "success"])
        return bool(job and job.fault and not _ran_through(job)) or _has_too_few(job, expected)

    names = dict.fromkeys(name for one in (run, *before) for name in one.jobs or ())
    return [] if run.green else list(filter(is_held_up, names))


def left_out(changed: Sequence[AttemptResults], before: Sequence[AttemptResults]) -> list[str]:
    """The jobs that each of a change's runs cut short, or in which it ran far fewer tests."""
    names = dict.fromkeys(name for run in before for name in run.jobs or ())
    return [name for name in names if all(_falls_short(name, run, before) for run in changed)]


def skipped(changed: Sequence[AttemptResults], before: Sequence[AttemptResults]) -> list[str]:
    """The jobs that ran without a change, and in none of its runs. Nothing is known of those."""
    names = dict.fromkeys(job.job.name for run in before for job in run.all_jobs() if _ran(job))
    ran = {job.job.name for run in changed for job in run.all_jobs() if _ran(job)}
    return [name for name in names if name not in ran and not before[0].lacks_job(name)]


def skipped_steps(
    changed: Sequence[AttemptResults], before: Sequence[AttemptResults]
) -> dict[str, list[str]]:
    """By job, the steps that a green job ran without a change, and skipped in each run with it.

    Red jobs are no measure, as some steps run only after a failure and others only before one.
    """

    def green(name: str, runs: Sequence[AttemptResults]) -> list[Job]:
        jobs = (one.job for run in runs if (one := run.job(name)))
        return [job for job in jobs if job.conclusion == "success"]

    def of_job(name: str) -> list[str]:
        steps = [step for job in green(name, changed) for step in job.steps]
        unrun = {one.name for one in steps} - {s.name for s in steps if s.conclusion != "skipped"}
        had = (step for job in green(name, before)[:1] for step in job.steps)
        return [one.name for one in had if one.conclusion == "success" and one.name in unrun]

    return {name: found for name in changed[0].jobs or () if (found := of_job(name))}


def was_interrupted(job: JobResults | None) -> bool:
    """Whether it was cancelled or got no runner, so that another run may fare better."""
    return bool(job and job.job.conclusion == "cancelled" and not job.fault)


def _has_the_error(found: Occurrence, error: str) -> bool:
    return any(same_error(rank.error, error) for rank in found.of_each_rank)


def _falls_short(name: str, run: AttemptResults, before: Sequence[AttemptResults]) -> bool:
    job, on_base = run.job(name), before[0].job(name)
    whole = [one for other in before if (one := other.job(name)) and _ran_through(one)]
    is_gone = before[0].lacks_job(name) or (run.lacks_job(name) and before[-1].lacks_job(name))
    if not whole or is_gone or (job and job.allowed):
        return False
    is_red = any(one.fault and not one.allowed for one in run.all_jobs())
    if is_red and not _ran_through(on_base) and not _ran_through(job):
        return False  # another failure stops it, with the change and without
    # A job with no tests may be skipped by design, like one that reports a red run.
    return was_interrupted(job) or _has_too_few(job, _expected(whole))


def _expected(jobs: Sequence[JobResults]) -> int:
    return min((one.tests.results.passed_count for one in jobs if one.tests), default=0)


def _has_too_few(job: JobResults | None, expected: int) -> bool:
    results = job.tests.results if job and job.tests else None
    ran = results.passed_count + results.failed_count if results else 0
    return ran < LEAST_SHARE_OF_TESTS * expected


def _lacks_its_log(job: JobResults) -> bool:
    return bool(job.fault and not job.allowed and job.report and job.report.log.unread)


def _ran(job: JobResults) -> bool:
    return bool(job.fault) or job.job.conclusion in ("success", "failure")


def _ran_through(job: JobResults | None) -> bool:
    if not job or job.job.conclusion != "failure":
        return bool(job and job.job.conclusion == "success")
    return bool(job.tests and job.tests.results.complete)
