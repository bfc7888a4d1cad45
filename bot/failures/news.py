"""Which failures an issue has yet to tell of. Its marker holds enough to know without a database.

The marker names the last run whose failures have all been told, and holds a short digest of each
leg that was trouble then, and of each failure that was told as flaky.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from bot.config.watch import Watch
from bot.core.globs import matches
from bot.failures.evidence import Evidence
from bot.failures.ids import short_digest
from bot.failures.records import UNEXPLAINED, Failure, Leg, Told
from bot.logs.tests.records import same_test

MOST_REMEMBERED = 1000  # digests of legs in a marker
MOST_FLAKY_REMEMBERED = 500
_WIDTH = 6  # characters in a digest

Part = tuple[Failure, Leg]


@dataclass(frozen=True)
class FailureNews:
    """Holds a watch's failures against what its issue has told."""

    evidence: Evidence
    told: Told
    deciding: tuple[int, int]  # the number and attempt of the deciding run
    may_wait: bool = False  # the newest run is recent, so its news may wait until all is read
    has_told_a_cause: bool = False

    @cached_property
    def broken(self) -> list[Part]:
        """The legs that are trouble, and that the issue has not told of."""
        if self._waits_for_logs:
            return []
        return [part for part in self._untold if self._is_sure(*part)]

    @property
    def unmentioned(self) -> list[Part]:
        """The untold legs, also those that would get no comment of their own."""
        waits = self.may_wait and self.evidence.unfinished
        untold = (part for part in self.calling_for_an_issue if self._is_untold(*part))
        return self.broken or [
            (failure, leg)
            for failure, leg in untold
            if leg.first_is_certain and (not waits or leg.first.place < self.deciding)
        ]

    @cached_property
    def flaky(self) -> list[Part]:
        """The flaky failures that have just failed, and that the issue has never called flaky."""
        return [] if self._waits_for_logs or self._waits_for_commits else self._untold_flakes

    @property
    def calling_for_an_issue(self) -> list[Part]:
        return [part for part in self._troubles if not part[1].quarantine]

    @property
    def only_told_flakes(self) -> bool:
        """Whether the run is red for flaky failures alone, and there is no news of them."""
        ran = [part for part in self.calling_for_an_issue if part[1].ran]
        if self.evidence.unfinished and self.may_wait and self._told_as_flaky:
            # Until the past has been read again, a flaky failure looks like any other.
            unread = [part for part in ran if self._may_be_a_told_flake(*part)]
            return len(unread) == len(ran) and bool(unread or self._flaking) and not self.flaky
        return not ran and bool(self._flaking) and not self.flaky

    @property
    def is_only_flaky(self) -> bool:
        """Whether nothing fails but flaky failures."""
        return bool(self._flaking) and not self.calling_for_an_issue

    @property
    def found_late(self) -> list[Part]:
        """The legs of a run that was told of before all its logs were read. They get no comment."""
        told = self.told
        if not told.rules or told.complete or len(told.digests) >= MOST_REMEMBERED * _WIDTH:
            return []
        return [p for p in self._troubles if p[1].news_in <= told.through and not self._is_told(*p)]

    def noted(self, *, afresh: bool) -> Told:
        """The marker's record once this has been told. `afresh`: the whole issue is news now."""
        evidence, told = self.evidence, self.told
        waiting = set() if afresh else self._waiting()
        parts = [part for part in self._troubles if id(part[1]) not in waiting]
        # A leg that was told stays so while it fails, even if it passes for flaky for a night.
        parts += [part for part in self._flaking if self._is_told(*part)]
        digests = self._digests_to_keep(parts)
        too_many = len(digests) > MOST_REMEMBERED
        is_held = waiting or evidence.awaited or self._waits_for_commits
        through = self.deciding if afresh or not is_held else told.through
        if too_many:  # the digests cannot tell what is old, so the run has to
            fresh = (leg.news_in for _, leg in (parts if afresh or self.broken else ()))
            through = max(through, told.through, *fresh)
        lacks_logs = evidence.awaited and (through > told.through or not told.complete)
        excused = [_digests(*part)[0] for part in self._flaking if not self._is_told(*part)]
        return Told(
            through=through,
            digests="".join(sorted(digests[:MOST_REMEMBERED])),
            complete=not (too_many or lacks_logs),
            rules=evidence.rules,
            seen=max(evidence.newest, self.deciding),
            excused="".join(sorted(excused[:MOST_FLAKY_REMEMBERED])),
            flaky=self._flaky_digests_with(self._flaking if afresh else self.flaky),
            reopened_by_a_flake=told.reopened_by_a_flake and not self._troubles,
            inherited=told.upgraded_after,
        )

    def after_a_green_run(self) -> Told:
        """The record without the legs that have passed, so that one which returns is news."""
        left = self._digests - self._settled_digests()
        if not self.evidence.unfinished:
            left &= {digest for part in self._troubles for digest in _digests(*part)}
        flaky = self._flaky_digests_with(())
        return replace(self.told, digests="".join(sorted(left)), excused="", flaky=flaky)

    def _waiting(self) -> set[int]:
        """The identities of the untold legs that may yet be told, when more has been read."""
        held = self._waits_for_logs or (self.evidence.awaited and self.may_wait and not self.broken)
        untold = {id(leg) for _, leg in self._untold if held or not leg.dated}
        return untold - {id(leg) for _, leg in self.broken}

    def _digests_to_keep(self, told: Iterable[Part]) -> list[str]:
        digests = [digest for part in told for digest in _digests(*part)]
        if self.evidence.unfinished:  # what a lost database has not refilled must not be forgotten
            digests += sorted(self._digests - self._settled_digests())
        return list(dict.fromkeys(digests))

    def _flaky_digests_with(self, told: Iterable[Part]) -> str:
        digests = self._told_as_flaky | {_flaky_digest(*part): None for part in told}
        return "".join(list(digests)[-MOST_FLAKY_REMEMBERED:])

    @cached_property
    def _troubles(self) -> list[Part]:
        return [part for part in parts_of(self.evidence.failures) if part[1].is_trouble]

    @cached_property
    def _flaking(self) -> list[Part]:
        flaky = (
            one for one in self.evidence.failures if len(one.legs) > 1 or one.status == "flaky"
        )
        return [part for part in parts_of(flaky) if part[1].is_flaking]

    @cached_property
    def _untold_flakes(self) -> list[Part]:
        return [
            (failure, leg)
            for failure, leg in self._flaking
            if leg.latest.place > self.told.through
            and not leg.quarantine
            and _flaky_digest(failure, leg) not in self._told_as_flaky
        ]

    @cached_property
    def _untold(self) -> list[Part]:
        heard = (part for part in self.calling_for_an_issue if not part[1].is_echo)
        return [part for part in heard if self._is_untold(*part)]

    @cached_property
    def _waits_for_logs(self) -> bool:
        """One run makes one comment, even when the quota is short."""
        return self.may_wait and any(one.unread == "later" for one in self.evidence.findings)

    @property
    def _waits_for_commits(self) -> bool:
        return self.may_wait and self.evidence.flakes_in_doubt and bool(self._untold_flakes)

    def _is_untold(self, failure: Failure, leg: Leg) -> bool:
        told, seen = self.told, self.told.seen
        if not seen:  # 0.3 wrote the marker. What it overlooked is old by now, and it had flakes
            is_fresh = told.through < leg.news_in <= self.deciding
            back = leg.last_good and leg.last_good.place > told.through
            return is_fresh and bool(back or leg.was_flaky or not self._is_told(failure, leg))
        if leg.news_in > told.through:
            came_back_unseen = leg.last_good and leg.last_good.place > seen
            return bool(came_back_unseen) or not self._is_told(failure, leg)
        if self._excused and _digests(failure, leg)[0] in self._excused:
            return not self.evidence.unfinished  # what made it flaky is no longer recent
        # A report of the last run that was told has been listed late.
        comparable = told.complete and told.rules == self.evidence.rules and leg.is_test
        is_late = comparable and leg.news_in == told.through and leg.first_is_certain
        return is_late and not self._is_told(failure, leg)

    def _is_sure(self, failure: Failure, leg: Leg) -> bool:
        """Whether an untold leg is surely no old one whose past has not been read."""
        evidence = self.evidence
        if leg.key == UNEXPLAINED:  # wait for the log, which will make a better comment
            return not evidence.awaited and leg.last_good is not None and leg.first_is_certain
        in_doubt = not leg.dated or (
            evidence.unfinished and self._may_be_a_told_flake(failure, leg)
        )
        if in_doubt and self.may_wait:
            return False
        if leg.first_is_certain or (leg.dated and not self.has_told_a_cause):
            return True
        return self.told.complete and (leg.is_test or self.told.rules == evidence.rules)

    def _may_be_a_told_flake(self, failure: Failure, leg: Leg) -> bool:
        unread = leg.key == UNEXPLAINED and self.evidence.awaited
        named = _flaky_digest(failure, leg) in self._told_as_flaky
        return unread or (named and "?" in leg.marks and not leg.was_flaky)

    def _is_told(self, failure: Failure, leg: Leg) -> bool:
        return _digests(failure, leg)[-1] in self._digests and bool(
            self.told.seen or leg.is_trouble
        )

    def _settled_digests(self) -> set[str]:
        """Those of the legs that are known to be no trouble."""
        settled = (part for part in parts_of(self.evidence.failures) if not part[1].is_open)
        return {digest for part in settled for digest in _digests(*part)}

    @cached_property
    def _digests(self) -> set[str]:
        return set(_split(self.told.digests))

    @cached_property
    def _excused(self) -> set[str]:
        return set(_split(self.told.excused))

    @cached_property
    def _told_as_flaky(self) -> dict[str, None]:
        """The digests, the latest last. What was flaky under 0.3 is taken to have been told."""
        digests = dict.fromkeys(_split(self.told.flaky))
        if not self.told.seen:
            flaky = (part for part in parts_of(self.evidence.failures) if part[1].status == "flaky")
            digests |= {_flaky_digest(*p): None for p in flaky if p[1].news_in <= self.told.through}
        return digests


def parts_of(failures: Iterable[Failure]) -> Iterator[Part]:
    return ((failure, leg) for failure in failures for leg in failure.legs)


def owners_of(parts: Sequence[Part], watch: Watch) -> tuple[str, ...]:
    """The logins and teams that the config names for these legs' tests and jobs."""
    names = {name for _, leg in parts for name in (leg.job, leg.symptom.test) if name}
    # A JUnit report spells `tests/moe/test_a.py` as `tests.moe.test_a`, and so does the key.
    keys = {leg.key for _, leg in parts if leg.is_test}
    owned = (
        glob
        for glob in watch.owners
        if any(matches(name, [glob]) for name in names)
        or any(matches(key, [same_test(glob)]) for key in keys)
    )
    return tuple(dict.fromkeys(owner for glob in owned for owner in watch.owners[glob]))


def _digests(failure: Failure, leg: Leg) -> tuple[str, ...]:
    """The leg's digest and, if its error has changed, that of its latest spell."""
    name = f"{leg.job if leg.began_in is None else leg.began_in}\n{failure.key}"
    if leg.error_changed:
        return _digest(name), _digest(f"{name}\n{leg.first.number}")
    return (_digest(name),)


def _flaky_digest(failure: Failure, leg: Leg) -> str:
    return _digest(f"{failure.id}\n{'' if leg.erratic else leg.error}")


@lru_cache(maxsize=20_000)
def _digest(text: str) -> str:
    return short_digest(text, _WIDTH)


def _split(digests: str) -> Sequence[str]:
    return [digests[start : start + _WIDTH] for start in range(0, len(digests), _WIDTH)]
