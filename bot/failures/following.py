"""Follows each leg through the attempts in hand, and adds what is remembered of older ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.runs import RunRef
from bot.failures.errors import error_signature
from bot.failures.occurrences import Occurrence
from bot.failures.read_job import ReadJob
from bot.failures.records import UNEXPLAINED, Failure, Leg, Mark, Symptom
from bot.failures.results import AttemptResults
from bot.failures.trail import Observation, Trail
from bot.failures.twins import Address, Twins, without_shard_index
from bot.health.jobs import family_of
from bot.logs.tests.names import steady_form


def follow(attempts: Sequence[AttemptResults], stored: Sequence[Failure]) -> list[Trail]:
    """The trail of each leg. `attempts` are oldest first, and `stored` is the last account."""
    follower, start = _Follower(attempts), attempts[0].at.number
    for failure in stored:
        for leg in failure.legs:
            if leg.is_open and leg.latest.number < start and leg.key != UNEXPLAINED:
                follower.resume(failure, leg)
    by_last_failure = {
        (leg.latest.place, job, leg.key): (failure, leg)
        for failure in stored
        for leg in failure.legs
        for job in (leg.began_in or leg.job, leg.job)
    }
    causes = {at[:2]: one for at, one in by_last_failure.items() if not one[1].is_test}
    wanted = {place for place, _, _ in by_last_failure}
    for position, attempt in enumerate(attempts):
        failed = follower.take(position)
        for trail in failed if attempt.at.place in wanted else ():
            known = by_last_failure.get((attempt.at.place, trail.job, trail.key))
            # Other rules give a cause another key, so it is known by its job and its run.
            if not known and not trail.is_test:
                known = causes.get((attempt.at.place, trail.job))
                if known and (trail.job, known[1].key) in attempt.failures():
                    continue  # that cause is still there, so this is a second one
            if known and not trail.stored and (known[1].is_open or known[1].key == trail.key):
                trail.stored = known[1]
                follower.keep_name(trail, known[0])
    for trail in follower.trails:
        if trail.stored and trail.key != UNEXPLAINED:
            older = [one for one in _remembered(trail.stored) if one.at.number < start]
            trail.seen[:0], trail.remembered = sorted(older, key=lambda o: o.at.place), len(older)
        if any(one.found and one.found.others for one in trail.seen):
            trail.lead_with_the_newest_errors()
    return follower.trails


class _Follower:
    def __init__(self, attempts: Sequence[AttemptResults]) -> None:
        self._attempts = attempts
        self.trails: list[Trail] = []
        self._by_failure: dict[str, list[Trail]] = defaultdict(list)
        self._numbered: dict[tuple[str, str], int] = {}  # by job and form, the last number given
        self._lifetimes: dict[str, range] = {}
        for position, attempt in enumerate(attempts):
            for name in attempt.jobs or ():
                first = self._lifetimes.get(name, range(position, 0)).start
                self._lifetimes[name] = range(first, position + 1)
        self._siblings, self._ending_at = defaultdict(list), defaultdict(list)
        for name, lifetime in self._lifetimes.items():
            self._ending_at[lifetime.stop].append(name)
            self._siblings[family_of(without_shard_index(name))].append(name)

    def resume(self, failure: Failure, leg: Leg) -> None:
        """Starts a trail for a leg that last failed before the attempts in hand."""
        self._add(Trail(failure.key, leg.job, leg.key, _occurrence(leg.symptom, leg), stored=leg))

    def keep_name(self, trail: Trail, stored: Failure) -> None:
        """Leaves a test in the failure that it was in, whose first name may be out of sight."""
        name = steady_form(stored.key)
        if trail.is_test and name != trail.failure and not self._by_failure.get(name):
            for one in (legs := self._by_failure.pop(trail.failure)):
                one.failure = name
            self._by_failure[name] = legs

    def take(self, position: int) -> list[Trail]:
        """Adds one attempt to every trail. Returns the trails that failed in it."""
        attempt, failed, missing = self._attempts[position], [], []
        fresh = attempt.failures()
        for trail in self.trails:
            if found := fresh.pop((trail.job, trail.key), None) or _ignored(trail, attempt):
                trail.add(attempt, trail.job, trail.key, found)
                failed.append(trail)
            else:
                missing.append(trail)
        twins = Twins(self._attempts, position, self._lifetimes)
        moved = dict(twins.pairs(missing, fresh)) if fresh and missing else {}
        taken = set(moved.values())
        renamed = {t.job: job for t, (job, _) in moved.items() if twins.is_renamed(t.job, job)}
        for trail in missing:
            trail.job = renamed.get(trail.job, trail.job)  # it goes where its neighbours went
            address = moved.get(trail, (trail.job, trail.key))
            if address in fresh and (trail in moved or address not in taken):
                if trail in moved and not trail.is_open:
                    self._note_passes_under_its_new_name(trail, *address)
                trail.add(attempt, *address, fresh.pop(address))
                failed.append(trail)
            else:
                trail.note(attempt.at, self._mark(trail, attempt, trail.failed_in))
        known = {trail.key: trail.failure for trail in self.trails} if fresh else {}
        return failed + [self._begin(position, *one, known) for one in fresh.items()]

    def _note_passes_under_its_new_name(self, trail: Trail, job: str, key: str) -> None:
        """A test that moved while it was passing seemed to be absent since."""
        for position in reversed(range(len(trail.seen))):
            seen, there = trail.seen[position], self._attempts[position].job(job)
            if seen.found:
                return
            if (
                seen.mark is Mark.ABSENT
                and there
                and there.mark(key, trail.last.symptom) is Mark.PASSED
            ):
                trail.seen[position] = Observation(seen.at, Mark.PASSED, job)

    def _begin(
        self, position: int, address: Address, found: Occurrence, known: dict[str, str]
    ) -> Trail:
        """Starts a trail, and fills in what the earlier attempts showed."""
        (job, key), attempt = address, self._attempts[position]
        if key == UNEXPLAINED or key not in known:
            known[key] = self._name(job, key)
        trail = Trail(known[key], job, key, found)
        hidden_from = self._first_that_may_hide_tests(position, job)
        for n, earlier in enumerate(self._attempts[:position]):
            then = earlier.job(job)
            if then and ((found.test and n >= hidden_from) or _once_showed(then, found)):
                failed = replace(found, mark=Mark.FAILED, error="")
                trail.seen.append(Observation(earlier.at, Mark.FAILED, job, failed))
                continue
            mark = self._mark(trail, earlier, attempt)
            is_renamed = mark is Mark.ABSENT and self._passed_in_a_former_job(trail, n)
            trail.note(earlier.at, Mark.PASSED if is_renamed else mark)
        trail.add(attempt, job, key, found)
        return self._add(trail)

    def _first_that_may_hide_tests(self, position: int, job: str) -> int:
        """Where the attempts begin, just before this one, in which any test may have failed.

        The first tests that can be read after an upgrade are taken to have failed in those too.
        """
        now = self._attempts[position].job(job)
        runners = now.runners if now else set()
        while position:
            then = self._attempts[position - 1].job(job)
            if then and not then.may_hide_failed_tests(runners):
                break
            position -= 1
        return position

    def _passed_in_a_former_job(self, trail: Trail, position: int) -> bool:
        """Whether the test passed in a job that was last seen just before its own job came.

        If that job ended with the test failing, the new one has only inherited the failure.
        """
        born = self._lifetimes.get(trail.job, range(0)).start
        former = (
            (self._attempts[position].job(name), self._attempts[born - 1].job(name))
            for name in self._ending_at.get(born, ())
        )
        return any(
            then and last and then.names_as_passed(trail.key) and trail.key not in last.failures
            for then, last in former
        )

    def _name(self, job: str, key: str) -> str:
        """The key of a new failure. Tests that differ only in what varies are numbered."""
        if key.startswith("cause:"):
            return key + job if key == UNEXPLAINED else key
        form = steady_form(key)
        while True:
            number = self._numbered[job, form] = self._numbered.get((job, form), 0) + 1
            name = f"{form} #{number}" if number > 1 else form
            if all(one.varies and one.job != job for one in self._by_failure.get(name, ())):
                return name

    def _add(self, trail: Trail) -> Trail:
        self.trails.append(trail)
        self._by_failure[trail.failure].append(trail)
        return trail

    def _mark(
        self, trail: Trail, attempt: AttemptResults, failed_in: AttemptResults | None
    ) -> Mark:
        """What the attempt shows of the leg. A test that its job lacks may be in another shard."""
        mark = trail.mark_in(attempt)
        if mark is not Mark.ABSENT or not trail.is_test or not failed_in:
            return mark
        own = attempt.job(trail.job)
        if own and not own.lacks(trail.key):  # it was skipped
            return mark
        for name in self._siblings.get(family_of(without_shard_index(trail.job)), ()):
            there, then = attempt.job(name), failed_in.job(name)
            shards = without_shard_index(name) == without_shard_index(trail.job)
            if shards and there and there.tests and there.tests.may_leave_out(trail.key):
                return Mark.NOT_RUN if trail.key in there.failures else Mark.PASSED
            has_moved = then and (then.lacks(trail.key) or (shards and not then.tests))
            if there and has_moved and there.names_as_passed(trail.key):
                return Mark.PASSED
        return mark


def _once_showed(job: ReadJob, found: Occurrence) -> bool:
    """Whether what earlier rules kept of a job has a test, or a second fault, that they missed."""
    if found.test:
        return job.once_named(found.test)
    tests = found.job and found.job.tests
    of_ranks = found.job and found.job.report and found.job.report.log.of_other_ranks
    is_second = bool(of_ranks or (tests and tests.results.failed))
    return is_second and job.once_quoted(found.symptom.cause)


def _ignored(trail: Trail, attempt: AttemptResults) -> Occurrence | None:
    """A test that goes on failing in a job that has turned green. Few green logs are read."""
    job = attempt.job(trail.job) if trail.is_open else None
    return job.ignored_failures.get(trail.key) if job else None


def _remembered(leg: Leg) -> Iterator[Observation]:
    """The turning points of a stored leg."""
    job = leg.job if leg.began_in is None else leg.began_in

    def failed(runs: tuple[RunRef, ...], symptom: Symptom) -> Iterator[Observation]:
        symptom = leg.symptom if symptom.cause == leg.symptom.cause else symptom
        found = _occurrence(symptom, leg)
        return (Observation(at, Mark.FAILED, job, found) for at in dict.fromkeys(runs))

    for spell in leg.spells:
        then = Symptom(leg.symptom.test, spell.cause, hosts=spell.hosts)
        yield from failed((spell.first, spell.latest), then)
        if spell.fixed_in:
            yield Observation(spell.fixed_in, Mark.PASSED, job)
    # Runs that have yet to be read may lie between an undated leg and its last good run.
    if leg.last_good and leg.dated and not leg.error_changed:
        yield Observation(leg.last_good, Mark.ABSENT if leg.is_new_test else Mark.PASSED, job)
    yield from failed((leg.first, leg.latest), leg.symptom)
    if leg.fixed_in:
        yield Observation(leg.fixed_in, Mark.PASSED, job)


def _occurrence(symptom: Symptom, leg: Leg) -> Occurrence:
    # 0.3 kept only the latest error, so the older runs of its legs may have had any.
    error = error_signature(symptom.cause, symptom.hosts) if symptom.test and leg.error else ""
    return Occurrence(Mark.FAILED, error, leg.allowed, None, symptom)
