"""What a trial's run says of the failure or number that is sought, whatever its colour."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import median

from bot.core.runs import Run
from bot.experiments.records import Answer
from bot.experiments.targets import Target
from bot.failures.errors import error_signature, same_error
from bot.failures.records import Leg, Mark
from bot.failures.results import AttemptResults
from bot.numbers.detector import Criteria
from bot.workflow import stands_for

_STEPS_TO_TELL_JITTER = 8
# How test runners say that a test which they were told to run does not exist.
_NO_SUCH_TEST = re.compile(
    r"ERROR: (?:file or directory )?not found: |\bno tests (?:were )?(?:found|to run)\b", re.I
)


def answer_by_tests(target: Target, results: AttemptResults, *, flaky: bool) -> Answer | None:
    """The answer, or None until the log is read.

    `ABSENT` says only that this run lacks the test; see `was_there`.
    """
    leg = target.subject
    assert isinstance(leg, Leg)
    mark, found = results.trial_of(leg)
    if mark is Mark.ABSENT:  # it may have been in another shard then
        others = (name for name in results.jobs or () if name not in target.jobs)
        moved = (results.trial_of(replace(leg, job=name, began_in=None)) for name in others)
        mark, found = next((one for one in moved if one[1] and leg.is_test), (mark, found))
    if mark is Mark.FAILED or (mark is Mark.RETRIED and flaky):
        return _by_its_errors(leg, [one.error for one in found.of_each_rank] if found else [""])
    if mark in (Mark.PASSED, Mark.RETRIED):
        return Answer.GOOD
    if mark is Mark.UNREAD:
        return None
    if mark is Mark.ABSENT or _was_not_found(leg, results):
        return Answer.ABSENT
    faults = [job.diagnosis.transient for job in results.all_jobs() if job.fault]
    # After a lost runner or a broken download, the same commit may well answer next time.
    return Answer.LOST if faults and all(faults) else Answer.NO_ANSWER


def was_there(target: Target, trial: AttemptResults, last_good: AttemptResults) -> bool:
    """Whether the last good run had what the trial lacks.

    Then it was taken out for a while, and the trial says nothing of its commit.
    """
    leg = target.subject
    assert isinstance(leg, Leg)
    names = [name for name in (leg.job, leg.began_in) if name]
    jobs = [job for name in names if (job := last_good.job(name))]
    if not any(map(trial.job, names)):
        return bool(jobs)
    return any(job.names_as_passed(leg.key) or leg.key in job.failures for job in jobs)


def was_taken_away(target: Target, trial: AttemptResults, reverted: Sequence[str]) -> bool:
    """Whether what a trial lacks is gone with the `reverted` files, as against being skipped."""
    leg = target.subject
    assert isinstance(leg, Leg)
    job = trial.job(leg.job)
    if not (job and leg.is_test):
        return not job
    skipped_before = leg.symptom.counts[1] if leg.symptom.counts else 0
    if job.tests and (
        job.tests.names_as_skipped(leg.key) or job.tests.results.skipped_count > skipped_before
    ):
        return False
    words = re.findall(r"[\w-]+", " ".join((leg.symptom.test or "", *leg.symptom.files)))
    return any(PurePosixPath(path).name.partition(".")[0] in words for path in reverted)


def was_passed_over(target: Target, run: Run) -> bool:
    """Whether a green run has skipped the target's job or step, so that an `if:` is the reason."""
    step = target.subject.symptom.step if isinstance(target.subject, Leg) else None
    jobs = [job for job in run.jobs or () if stands_for(job.name, target.job)]
    steps = (one for job in jobs for one in job.steps if one.name == step)
    ends = (*(job.conclusion for job in jobs), *(one.conclusion for one in steps))
    return run.conclusion == "success" and "skipped" in ends


def has_worsened(value: float, base: float, history: Sequence[float], criteria: Criteria) -> bool:
    """Whether a value is worse than the base's by more than the tolerance and its jitter."""
    if criteria.is_past_limit(value) and not criteria.is_past_limit(base):
        return True
    steps = [abs(after - before) for before, after in pairwise(history)]
    jitter = 3 * median(steps) if len(steps) >= _STEPS_TO_TELL_JITTER else 0
    margin = max(criteria.tolerance * abs(base), jitter)
    return criteria.is_worse(value, base) and abs(value - base) > margin


def _by_its_errors(leg: Leg, errors: Sequence[str]) -> Answer:
    """A test that was failing already is bad only with its new error, and good with the old."""
    today = error_signature(leg.symptom.cause, leg.symptom.hosts)
    if not leg.error_changed or any(same_error(error, today) for error in errors):
        return Answer.BAD
    earlier = (error_signature(one.cause, one.hosts) for one in leg.spells)
    had_it = any(same_error(error, old) for old in earlier for error in errors)
    return Answer.GOOD if had_it else Answer.NO_ANSWER


def _was_not_found(leg: Leg, results: AttemptResults) -> bool:
    """Whether an input told the job to run just that test, and it failed for the lack of it."""
    job = results.job(leg.job)
    if not (job and leg.is_test and job.symptom.step == leg.symptom.step):
        return False
    said = f"{job.symptom.cause}\n{job.diagnosis.excerpt}"
    return not job.diagnosis.failed_tests and bool(_NO_SUCH_TEST.search(said))
