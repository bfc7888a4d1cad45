"""What a decision can be about, and which of those things a person's glob means."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from bot.core.globs import matches
from bot.decisions.records import BINDING_WIDTH
from bot.failures.ids import short_digest
from bot.failures.lookup import names_that_fit, nearest_names
from bot.failures.occurrences import is_vague
from bot.failures.records import Failure, Leg, key_in_step, without_step
from bot.health.records import Wait
from bot.render.markdown import shortened
from bot.render.reasons import Mistake

NAME_WIDTH = 6  # the start of a binding, which names the leg; the rest names its error
_WAITING = "waiting for a runner"


@dataclass(frozen=True)
class Subject:
    """One leg of a failure with its present error, or else a job's wait for a runner."""

    job: str
    failure: Failure | None = None
    leg: Leg | None = None

    @property
    def bindings(self) -> list[str]:
        """What a decision keeps of it: a digest of its job, its test or cause, and its error.

        One that was renamed has a digest for its first names and for today's.
        """
        if not (leg := self.leg) or not self.failure:
            return [_binding(self.job, _WAITING, _WAITING)]
        keys = {self.failure.key: None}
        # Only the failure's key tells apart tests whose names differ in what may vary.
        if leg.is_test and not leg.name_varies:
            keys[leg.key] = None
        # Which step's crash has the plain key depends on how far back the bot can see.
        if is_vague(leg.symptom) and not leg.erratic:
            keys[key_in_step(without_step(leg.key), leg.symptom.step)] = None
        jobs = dict.fromkeys((leg.began_in or self.job, self.job))
        error = "varying" if leg.erratic else leg.error
        return [_binding(job, key, error) for job in jobs for key in keys]

    @property
    def test(self) -> str:
        return (self.leg.symptom.test or "") if self.leg else ""

    @property
    def cause(self) -> str:
        """The cause of a failed job that names no test."""
        return self.leg.symptom.cause if self.leg and not self.test else ""


def subjects_of(failures: Iterable[Failure], waits: Iterable[Wait] = ()) -> Iterator[Subject]:
    yield from (Subject(leg.job, one, leg) for one in failures for leg in one.legs)
    yield from map(Subject, dict.fromkeys(wait.job.name for wait in waits))


def meant_by(glob: str, subjects: Sequence[Subject]) -> list[Subject]:
    """The subjects that fit by their ids, or else by a whole name, or else by a part of one.

    Raises BadInput, with the nearest names.
    """
    ids, part = set(glob.casefold().replace(",", " ").split()), [f"*{glob}*"]
    tests = set(names_that_fit(glob, (one.test for one in subjects if one.test)))
    found = (
        [one for one in subjects if one.failure and one.failure.id in ids]
        or [one for one in subjects if matches(one.job, [glob]) or matches(one.test, [glob])]
        or [one for one in subjects if one.test in tests]
        or [one for one in subjects if matches(one.job, part)]
        or [one for one in subjects if matches(one.cause, part)]
    )
    if found:
        return found
    jobs = list(dict.fromkeys(one.job for one in subjects if one.job))
    names = nearest_names(glob, [*(one.test for one in subjects if one.test), *jobs])
    own = [name for name in names if name in jobs]
    raise Mistake("nothing_matches", typed=glob, jobs=own or jobs[:8], quoted=map(shortened, names))


@lru_cache(maxsize=20_000)
def _binding(job: str, key: str, error: str) -> str:
    name = short_digest(f"{job}\n{key}", NAME_WIDTH)
    return name + short_digest(f"{job}\n{key}\n{error}", BINDING_WIDTH - NAME_WIDTH)
