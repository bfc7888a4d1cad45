"""Keeps the crashes of a job's different steps apart.

A crash, a hang or a vague error reads the same wherever it happens, so only its step says which
failure it is. The first step to have one keeps the cause's own key, and so does a step of a job
that lacks that step. Any other gets a key of its own. A renamed step inherits the key that it had.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.failures.job_results import JobResults
from bot.failures.records import UNEXPLAINED, Failure, key_in_step, without_step
from bot.failures.results import AttemptResults


@dataclass
class _Step:
    """One step that has had a cause, under all its names."""

    names: set[str] = field(default_factory=set)
    siblings: set[str] = field(default_factory=set)  # the other steps of its jobs
    failed_too: set[str] = field(default_factory=set)  # those that failed with it the last time

    def may_be(self, name: str, steps: set[str]) -> bool:
        """Whether that step, in a job with these steps, is this one or has failed behind it."""
        is_renamed = self.names.isdisjoint(steps) and name not in self.siblings
        return is_renamed or name in self.failed_too


Known = dict[str, dict[str, _Step]]  # by a cause's own key, and then by the key in each step


def with_steps_apart(
    attempts: Sequence[AttemptResults], stored: Sequence[Failure]
) -> Iterator[AttemptResults]:
    """The attempts, oldest first, with each such cause under the key of its step."""
    known = _remembered(stored, attempts[0].at.number)
    for attempt in attempts:
        jobs = {name: [_keyed(j, known) for j in its] for name, its in (attempt.jobs or {}).items()}
        yield replace(attempt, jobs=jobs) if jobs else attempt


def _remembered(stored: Sequence[Failure], start: int) -> Known:
    """The steps that must keep their keys: two that share a cause, or one that crashed long ago.

    A lone recent crash is left out, since an older log may yet show that another step was first.
    """
    causes = [leg for one in stored for leg in one.legs if leg.key.startswith(UNEXPLAINED)]
    settled = {without_step(leg.key) for leg in causes if leg.own_step or leg.first.number < start}
    known: Known = defaultdict(dict)
    for leg in causes:
        if (plain := without_step(leg.key)) in settled:
            known[plain].setdefault(leg.key, _Step()).names.add(leg.symptom.step)
    return known


def _keyed(job: JobResults, known: Known) -> JobResults:
    name, keys = job.symptom.step if job.fault else "", {}
    for plain in job.vague_causes if name else ():
        steps, names = known[plain], {one.name for one in job.job.steps}
        own = (key for key, step in steps.items() if name in step.names)
        latest_first = reversed(steps.items())
        heirs = (key for key, step in latest_first if step.may_be(name, names))
        key = next(own, "") or next(heirs, key_in_step(plain, name) if steps else plain)
        step = steps[key] = steps.pop(key, _Step())
        step.names.add(name)
        step.siblings |= names
        step.failed_too = set(job.failed_steps)
        if key != plain:
            keys[plain] = key
    return replace(job, step_keys=keys) if keys else job
