"""What each job of a night does under the script, and what it and its tests are called then."""

import random
from dataclasses import dataclass, field, replace
from uuid import UUID

from benchmarks.failures.history import (
    BUILD,
    DOCS,
    OPS,
    SUITES,
    History,
    Night,
    Test,
    Trouble,
    family,
)

JOB_NAMES = {
    "unit": ("unit", "cpu-checks", "host-suite"),
    "ops": ("ops", "operators", "primitives"),
    "gpu": ("gpu", "device", "accelerator"),
}
FOLDERS = ("tests", "python/tests", "qa/suite")


@dataclass(frozen=True)
class Case:
    """A test that ran."""

    test: Test
    name: str
    trouble: Trouble | None


@dataclass(frozen=True)
class Work:
    """A job that ran."""

    name: str
    leg: str
    cause: Trouble | None = None  # In a job with tests, this is a fault of the machine.
    cases: list[Case] = field(default_factory=list)
    left_out: int = 0  # How many tests it never came to.

    @property
    def troubles(self) -> list[Trouble]:
        return [self.cause] if self.cause else [c.trouble for c in self.cases if c.trouble]

    @property
    def failed(self) -> bool:
        return any(trouble.undone_by != "retry" for trouble in self.troubles)

    @property
    def is_rerun(self) -> bool:
        return any(trouble.undone_by == "rerun" for trouble in self.troubles)

    def second_attempt(self) -> "Work":
        def left(trouble: Trouble | None) -> Trouble | None:
            return None if trouble and trouble.undone_by == "rerun" else trouble

        cases = [replace(case, trouble=left(case.trouble)) for case in self.cases]
        return replace(self, cause=left(self.cause), cases=cases)


def work_of(history: History, night: Night) -> list[Work]:
    """The first attempt of each job that ran."""
    work = [
        Work(leg, leg, _trouble(night, family(leg), leg)) for leg in (BUILD, DOCS, *night.wheels)
    ]
    if work[0].failed:
        return work
    for suite, legs in SUITES.items():
        tests = [test for test in history.tests if test.suite == suite]
        names = [_test_name(history, night, test) for test in tests]
        for leg in legs:
            cases = [
                Case(test, name, _trouble(night, test.function, leg))
                for test, name in zip(tests, names, strict=True)
            ]
            job = leg.replace(suite, job_name(history, night, suite))
            if leg == OPS:
                work += _shards(history, night, job, cases)
            elif leg != night.dead_leg:
                work.append(Work(job, leg, _trouble(night, suite, leg), cases))
    return work


def job_name(history: History, night: Night, suite: str) -> str:
    renames = sum(earlier.renamed == suite for earlier in history.until(night.number))
    return JOB_NAMES[suite][renames % len(JOB_NAMES[suite])]


def leg_of(job: str) -> str:
    """The leg that a job is, under any of its names."""
    suite = next((suite for suite, names in JOB_NAMES.items() if family(job) in names), None)
    return OPS if suite == OPS else job.replace(family(job), suite or family(job))


def _trouble(night: Night, subject: str, leg: str) -> Trouble | None:
    trouble = night.troubles.get((subject, leg))
    if trouble and trouble.undone_by == "rerun" and night.dead_leg:
        return replace(trouble, undone_by=None)  # A run that has not ended cannot be run again.
    return trouble


def _shards(history: History, night: Night, job: str, cases: list[Case]) -> list[Work]:
    shuffles = sum(earlier.reshuffled for earlier in history.until(night.number))
    cases = random.Random(shuffles).sample(cases, len(cases))
    shards = []
    for number, shard in enumerate((cases[::2], cases[1::2]), 1):
        first_failure = next((n for n, case in enumerate(shard) if case.trouble), len(shard))
        ran = shard[: first_failure + 1] if night.stops_early else shard
        shards.append(Work(f"{job} ({number})", OPS, None, ran, len(shard) - len(ran)))
    return shards


def _test_name(history: History, night: Night, test: Test) -> str:
    moves = sum(earlier.moved == test.suite for earlier in history.until(night.number))
    name = f"{FOLDERS[moves % len(FOLDERS)]}/test_{test.suite}.py::{test.function}"
    if not test.volatile:
        return name
    dice = random.Random(f"{night.number} {test.function}")
    parameter = test.volatile.format(
        night=night.number,
        letters="".join(dice.choices("abcdefghijklmnopqrstuvwxyz0123456789_", k=8)),
        digits=f"{dice.getrandbits(40):010x}",
        uuid=UUID(int=dice.getrandbits(128), version=4),
        port=dice.randint(32768, 60999),
        time=f"2026-03-{night.number % 28 + 1:02}T03:{dice.randrange(60):02}:17",
    )
    return f"{name}[{parameter}]"
