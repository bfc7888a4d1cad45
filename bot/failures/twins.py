"""Recognises a failure under a new name: in a renamed job, a moved file or another shard."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from operator import eq

from bot.failures.errors import error_signature, same_error
from bot.failures.occurrences import Occurrence
from bot.failures.records import UNEXPLAINED, Mark
from bot.failures.results import AttemptResults
from bot.failures.trail import Trail
from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.tests.names import file_name, last_title, own_name, steady_form

Address = tuple[str, str]  # a job's name and a key
Sameness = Callable[[str, str, Occurrence], Hashable]  # what twins must have in common
MOST_CANDIDATES = 50  # for one new name; thousands of tests may differ in a parameter alone

# A small number or a letter that stands by itself. `MI300`, `py310` and `3.10` have none.
_SHARD_INDEX = re.compile(
    r"(?i)(?:(?<![\w.])|(?<=_)|(?<=shard|group|split|chunk|batch|slice)|(?<=part))\d{1,2}(?![\w.])"
    r"|(?:(?<=shard.|group.|split.|chunk.)|(?<=part.))[a-z]\b"
)


@lru_cache(maxsize=4096)
def without_shard_index(job: str) -> str:
    return _SHARD_INDEX.sub("#", job)


@dataclass(frozen=True)
class Twins:
    """Pairs the failures that appear in one attempt with those that vanish in it."""

    attempts: Sequence[AttemptResults]  # oldest first
    position: int  # of the attempt
    lifetimes: Mapping[str, range]  # the positions from each job's first attempt to its last

    def pairs(
        self, missing: Sequence[Trail], fresh: Mapping[Address, Occurrence]
    ) -> Iterator[tuple[Trail, Address]]:
        """Each trail that the attempt does not name, with the new failure that is its twin."""
        left = dict(fresh)
        rules: list[tuple[Sameness, Callable[..., bool]]] = [
            (lambda job, key, _: (job, steady_form(key)), self._is_named_anew_with_its_error),
            (lambda job, key, _: (job, steady_form(key)), self._is_named_anew),
            (lambda job, key, _: steady_form(key), self._has_moved),
            (lambda job, key, found: (job, own_name(found.test or key)), self._has_moved),
            (lambda job, key, found: own_name(found.test or key), self._has_moved),
            (lambda job, key, found: (job, *_function(found.test or key)), self._is_respelled),
            (lambda job, key, _: job, self._is_diagnosed_anew),
        ]
        trails = dict.fromkeys(sorted(missing, key=lambda trail: not trail.is_open))
        for shared, is_twin in rules:
            alike: dict[Hashable, dict[Trail, None]] = defaultdict(dict)
            for trail in trails if left else ():
                alike[shared(trail.job, trail.key, trail.last)][trail] = None
            for address, found in list(left.items()):
                candidates = alike[shared(*address, found)]
                some = islice(candidates, MOST_CANDIDATES)
                if fitting := [trail for trail in some if is_twin(trail, *address, found)]:
                    best = max(fitting, key=lambda trail: _likeness(trail, *address, found))
                    del left[address], trails[best], candidates[best]
                    yield best, address

    def _is_named_anew_with_its_error(
        self, trail: Trail, job: str, key: str, found: Occurrence
    ) -> bool:
        same = same_error(trail.last.error, found.error)
        return same and self._is_named_anew(trail, job, key, found)

    def _is_named_anew(self, trail: Trail, job: str, key: str, found: Occurrence) -> bool:
        """Whether it is a test whose name has a part that differs in each run."""
        results = self.attempts[self.position].job(job)
        if not trail.varies:  # its name has stayed for a while
            return trail.is_test and bool(results and results.lacks(trail.key))
        return not (results and results.names_as_passed(trail.key))

    def _has_moved(self, trail: Trail, job: str, key: str, found: Occurrence) -> bool:
        """Whether a failure has left its place, and come with its error to a new one."""
        if UNEXPLAINED in (key, trail.key):
            return False
        if not same_error(trail.last.error, found.error):
            return False
        if trail.name_repeats and trail.key.partition("[")[2] != key.partition("[")[2]:
            return False  # its parameters only look as if they varied
        if self.is_renamed(trail.job, job):
            return trail.is_open or self._went_with_its_job(trail, job, key)
        if not trail.is_test or not trail.failed_in:
            return False
        now, old = self.attempts[self.position], self.attempts[self.position].job(trail.job)
        new = trail.failed_in.job(job)  # the new place, as it was then
        if not old or old.names_as_passed(trail.key) or (new and new.names_as_passed(key)):
            return False
        if old.lacks(trail.key):
            return trail.job == job or not new or new.lacks(key) or _are_shards(trail.job, job)
        # Its job names no passed tests, so the names of the two jobs have to tell.
        unnamed = trail.mark_in(now) is Mark.PASSED and not self._is_a_namesake(trail, found)
        return trail.is_open and unnamed and (trail.job == job or _are_shards(trail.job, job))

    def _is_respelled(self, trail: Trail, job: str, key: str, found: Occurrence) -> bool:
        """Whether a test has only another class or other parameters. Both runs must list all."""
        then = trail.failed_in.job(job) if trail.failed_in else None
        now = self.attempts[self.position].job(job)
        if not (trail.is_open and file_name(found.test or "") and then and now):
            return False
        if not all(one.tests and one.tests.results.complete for one in (then, now)):
            return False
        return (
            now.lacks(trail.key) and then.lacks(key) and same_error(trail.last.error, found.error)
        )

    def _went_with_its_job(self, trail: Trail, job: str, key: str) -> bool:
        """Whether one that had passed is this failure, in the job that replaced its own at once."""
        there = self.attempts[self.position].job(job)
        is_the_same = steady_form(key) == steady_form(trail.key) or bool(
            there and there.lacks(trail.key)
        )
        return (
            is_the_same
            and self.lifetimes[job].start == self.lifetimes.get(trail.job, range(0)).stop
        )

    def _is_a_namesake(self, trail: Trail, found: Occurrence) -> bool:
        """Whether it is another file's test of the same name, as `test_forward` often is.

        Its file was renamed instead if a second test has moved, or if pytest's dots show the old
        file gone. With no dots, it takes a telling error that has lasted for two runs.
        """
        was, now = (one.test or "" for one in (trail.last, found))
        if file_name(was) == file_name(now) or self._failures_by_file[file_name(now)] > 1:
            return False
        if trail.last.symptom.whole_file:
            there = self.attempts[self.position].job(trail.job)
            return not (there and there.tests) or there.tests.ran_all_beside(was)
        has_lasted = len({one.at.id for one in trail.seen[-2:] if one.found}) == 2
        return not (has_lasted and has_specific_words(trail.last.symptom.cause))

    @cached_property
    def _failures_by_file(self) -> Counter[str]:
        failures = self.attempts[self.position].failures().items()
        return Counter(file_name(name) for name in {one.test or "" for _, one in failures})

    def is_renamed(self, old: str, new: str) -> bool:
        """Whether one job is never seen again, and the other was never seen before."""
        was, now = self.lifetimes.get(old, range(0)), self.lifetimes.get(new, range(0))
        in_time = old != new and was.stop <= now.start <= self.position
        return in_time and self.attempts[self.position].lacks_job(old)

    def _is_diagnosed_anew(self, trail: Trail, job: str, key: str, found: Occurrence) -> bool:
        """Whether a cause has another line or signature only by new rules, or on another host."""
        old, new = trail.last, found
        if trail.is_test or not key.startswith("cause:") or UNEXPLAINED in (key, trail.key):
            return False
        if trail.is_open and new.repeats(old):
            return True
        if not (trail.is_open and old.job and new.job and old.is_stale != new.is_stale):
            return False
        was, now = old.symptom.cause, new.symptom.cause
        in_the_other = was in new.job.diagnosis.excerpt or now in old.job.diagnosis.excerpt
        today = (now, *(one.text for one in new.job.diagnosis.other_causes))
        return in_the_other or error_signature(was) in map(error_signature, today)


def _function(test: str) -> tuple[str, str]:
    return file_name(test), last_title(test)


def _are_shards(one: str, other: str) -> bool:
    return without_shard_index(one) == without_shard_index(other)


def _likeness(trail: Trail, job: str, key: str, found: Occurrence) -> tuple[float, ...]:
    ending = _shared_start(trail.key[::-1], key[::-1])
    same = same_error(trail.last.error, found.error)
    beginning = _shared_start(trail.key, key)
    return same, trail.is_open, ending, _similarity(trail.job, job), beginning


def _shared_start(one: str, other: str) -> int:
    """How many characters at the start of two names are the same."""
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


@lru_cache(maxsize=4096)
def _similarity(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
